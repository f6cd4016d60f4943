#include "trace_options.h"

#include <fmt/core.h>

#include "base/strings.h"
#include "common_options.h"
#include "events/catalogue.h"
#include "events/syntax.h"
#include "kernel/selection.h"
#include "trace/names/words.h"

namespace readlat::cli {
namespace {

using trace::Limits;
using trace::Request;

std::string not_empty(std::string_view name) {
  if (name.empty()) throw usage_error("a name is empty");
  return std::string(name);
}

void add_syscall_names(const std::string& names, std::vector<std::string>& list) {
  // A regular expression can hold a comma, but only between braces.
  const char separator = names.find('{') == std::string::npos ? ',' : '\0';
  for (const auto name : split(names, separator)) list.push_back(not_empty(trim(name)));
}

void add_target_options(Parser& parser, Request& request) {
  parser.group("What to time (each is repeatable)");
  parser.option(
      "--func", "NAME",
      fmt::format("a kernel function, or FILE:SYMBOL in a program; FILE is a path, a short name "
                  "such as libc, or empty for the traced program. A glob such as 'vfs_*' times "
                  "every function that it matches (at most {} targets in a run)",
                  Limits::kMaxTargets),
      [&](const std::string& name) { request.functions.push_back(not_empty(name)); });
  parser.option("--syscall", "NAME,...", "system calls, by name, number or a glob such as '*'",
                [&](const std::string& names) { add_syscall_names(names, request.syscalls); });
  parser.option("--not-syscall", "NAME,...",
                "leave out these system calls; with no other target, time all the others",
                [&](const std::string& names) { add_syscall_names(names, request.not_syscalls); });
  parser.flag("-r,--regexp",
              "read the names of functions and system calls as POSIX extended regular expressions, "
              "which match anywhere in a name",
              request.regex);
  parser.option("--span", "A,B",
                "the time from one probe point to another; both are in one thread. A point is a "
                "tracepoint, usdt:FILE:NAME, func:TARGET, return:TARGET or syscall:NAME",
                [&](const std::string& span) { request.spans.push_back(trace::parse_span(span)); });
  parser.option(
      "--span-id", "EXPR[,EXPR]",
      "pair a span's start with the end at which EXPR has the same value, in any thread; a second "
      "EXPR is read at the end. The value is a number, a pointer, or a string of up to 255 bytes",
      [&](const std::string& list) {
        const auto ids = split_list(list);
        const std::vector<std::string> given(ids.begin(), ids.end());
        if (!request.span_ids.empty() && request.span_ids != given)
          throw usage_error("all spans of a run have one id",
                            "Trace the others in a run of their own.");
        request.span_ids = given;
      });
  parser.flag("--across-processes",
              "with --span-id, let one process end a span that another started; by default each "
              "process has ids of its own",
              request.across_processes);
  parser.flag("--disk", "disk requests, from their issue to their completion", request.disk);
  parser.option("--device", "NAME,...",
                "like --disk, but only for these disks or partitions; write nvme0n1, /dev/sda1 or "
                "MAJOR:MINOR (at most 64)",
                [&](const std::string& names) {
                  request.disk = true;
                  for (const auto name : split(names, ','))
                    request.devices.push_back(not_empty(trim(name)));
                });
  parser.flag(
      "--queued",
      "like --disk, and add the target disk_queue: the time from a request's creation to its issue",
      [&] { request.disk = request.queued = true; });
  parser.flag("--runq",
              "waits for a CPU; each lasts from a thread's wake-up or preemption until it runs",
              request.runq);
  parser.flag("--reads",
              "every way of reading a file; that is read and its variants, splice, sendfile, "
              "copy_file_range, faults on mapped files, and io_uring",
              request.reads);
  parser.flag("--writes", "every way of writing a file; flushes such as fsync are included",
              request.writes);
}

void add_file_options(Parser& parser, trace::FileFilter& files) {
  parser.group("Which calls");
  parser.option("--file", "GLOB",
                "keep only the calls on files whose path matches; a GLOB without a slash matches a "
                "name in any folder, and one that ends in a slash all below that folder; "
                "repeatable, up to 255 characters in all",
                [&](const std::string& glob) { files.globs.push_back(not_empty(glob)); });
  parser.option(
      "--filetype", "TYPE,...",
      "keep only the calls on these types of file: " + join_words(trace::file_type_names(), "or"),
      [&](const std::string& names) {
        for (const auto name : split(names, ',')) {
          files.types.push_back(
              static_cast<file_type>(1 + parse_choice(name, trace::file_type_names())));
        }
      });
  parser.option("--fs", "TYPE,...",
                fmt::format("keep only the calls on these types of file system, as "
                            "/proc/filesystems names them (at most {})",
                            +MAX_FS_TYPES),
                [&](const std::string& names) {
                  for (const auto name : split(names, ','))
                    files.systems.push_back(not_empty(trim(name)));
                });
}

template <class Limit>
void add_limit(Parser& parser, const char* name, const char* what, Limit& limit, unsigned usual,
               unsigned max) {
  parser.option(name, "N", fmt::format("{} (default {}, at most {})", what, usual, max),
                [&limit, max](const std::string& text) {
                  limit = static_cast<unsigned>(parse_number(text, 1, max));
                });
}

void add_method_options(Parser& parser, Request& request) {
  parser.group("How to probe");
  parser.option("--backend", "NAME",
                "how to probe kernel functions: auto, fentry or kprobe. The default, auto, chooses "
                "for this kernel; a backend that you name is never replaced by another",
                [&](const std::string& name) {
                  using enum trace::Backend;
                  const std::optional<trace::Backend> choices[] = {{}, kFentry, kKprobe};
                  request.backend = choices[parse_choice(name, {"auto", "fentry", "kprobe"})];
                });
  parser.flag("-k,--kprobes", "the same as --backend kprobe",
              [&] { request.backend = trace::Backend::kKprobe; });
  parser.option("--returns", "HOW",
                "how to see a user function return: auto, instructions or trampoline. The kernel's "
                "trampoline is faster, but can crash a program that throws exceptions or switches "
                "stacks; probes on the return instructions are safe. The default, auto, takes the "
                "trampoline where it is safe",
                [&](const std::string& name) {
                  request.returns = static_cast<userfunc::Returns>(
                      parse_choice(name, {"auto", "instructions", "trampoline"}));
                });
  parser.flag("--everywhere",
              "probe a shared library in every process, so that COMMAND's descendants are traced "
              "too; this slows every program that uses the library",
              request.everywhere);
  parser.flag("--strict",
              "never time a system call as a substitute for a kernel function; exit with status 1 "
              "if over 1% of the calls are lost, or a chosen process was not probed",
              request.strict);
  add_limit(parser, "--max-keys",
            "the most rows to keep; further keys are summed in rows marked (other), unless they "
            "are busy or slow",
            request.limits.keys, Limits::kKeys, Limits::kMaxKeys);
  add_limit(parser, "--max-threads",
            "the most threads, goroutines or span ids that can be in a call at once; further calls "
            "count as lost",
            request.limits.threads, request.limits.threads, Limits::kMaxThreads);
  parser.option(
      "--max-depth", "N",
      fmt::format("the most traced calls that can be nested in one thread; deeper ones count as "
                  "lost (default {}, with --explain {}, at most {})",
                  Limits::kDepth, Limits::kDepthWithExplain, +MAX_DEPTH),
      [&](const std::string& text) { request.limits.depth = parse_number(text, 1, MAX_DEPTH); });
  add_symbol_options(parser);
  add_load_options(parser, request.load.btf_path, request.load.verbose);
}

void remark_on_backend(Parser& parser) {
  const auto named = parser.values("--backend");
  if (parser.given("--kprobes") && !named.empty() && to_lower(trim(named.back())) != "kprobe") {
    parser.remark(
        fmt::format("-k contradicts --backend {}, and the last one counts", trim(named.back())));
  }
}

}  // namespace

void add_request_options(Parser& parser, Request& request) {
  parser.after_parse([&parser] { remark_on_backend(parser); });
  add_target_options(parser, request);
  parser.group("Whom to trace (by default, COMMAND, or else the whole machine)");
  add_task_options(parser, request.tasks);
  add_comm_option(parser, request.tasks);
  add_cgroup_option(parser, request.tasks, "-c,--cgroup", FILTER_MAX_CGROUPS);
  add_file_options(parser, request.files);
  parser.option(
      "--where", "CONDITION",
      fmt::format("keep only the calls for which a condition holds, such as 'ret < 0'; repeatable, "
                  "and all must hold. Together, --by, --where and --show can read {} values",
                  +MAX_VALUES),
      [&](const std::string& text) { request.where.push_back(text); });
  add_method_options(parser, request);
  parser.group("Report");
  parser.option("--by", "KEY,...",
                "a row for each comm, pid, file, argument and so on; the keys are: " +
                    join_words(trace::key_names(), "or") +
                    ". Up to 4 keys can be an EXPR: an expression such as arg0, args.NAME or ret, "
                    "which readlat list args shows",
                [&](const std::string& names) {
                  for (const auto name : split_list(names)) request.add_key(name);
                });
}

void add_event_option(Parser& parser, Request& request, const std::string& help) {
  const auto text =
      fmt::format("{}; readlat list events shows them (at most {})", help, +MAX_COUNTERS);
  parser.option("-e,--event", "EVENT,...", text, [&](const std::string& list) {
    for (const auto& group : events::parse_event_list(list)) {
      for (const auto& pattern : group) {
        for (const auto& name : events::Catalogue::expand(pattern)) {
          if (std::ranges::count(request.events, name) == 0) request.events.push_back(name);
        }
      }
    }
  });
}

}  // namespace readlat::cli
