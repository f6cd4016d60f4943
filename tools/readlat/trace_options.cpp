#include "trace_options.h"

#include <fmt/core.h>

#include "base/strings.h"
#include "common_options.h"
#include "events/catalogue.h"
#include "events/syntax.h"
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
  parser.option("--func", "NAME",
                "a kernel function, or FILE:SYMBOL in user space; a glob for a family",
                [&](const std::string& name) { request.functions.push_back(not_empty(name)); });
  parser.option("--syscall", "NAME,...", "a system call, or a glob such as '*'",
                [&](const std::string& names) { add_syscall_names(names, request.syscalls); });
  parser.option("--not-syscall", "NAME,...",
                "leave out these system calls; by itself, time all the others",
                [&](const std::string& names) { add_syscall_names(names, request.not_syscalls); });
  parser.flag("-r,--regexp", "read those names as regular expressions", request.regex);
  parser.option("--span", "A,B",
                "from point A to point B in one thread. A point is a tracepoint, usdt:FILE:NAME, "
                "func:TARGET, return:TARGET or syscall:NAME",
                [&](const std::string& span) { request.spans.push_back(trace::parse_span(span)); });
  parser.option("--span-id", "EXPR[,EXPR]",
                "pair the two by a value instead, in any thread; the second EXPR is for B",
                [&](const std::string& list) {
                  const auto ids = split_list(list);
                  const std::vector<std::string> given(ids.begin(), ids.end());
                  if (!request.span_ids.empty() && request.span_ids != given)
                    throw usage_error("all spans of a run have one id",
                                      "Trace the others in a run of their own.");
                  request.span_ids = given;
                });
  parser.flag("--across-processes", "an id means the same in every process",
              request.across_processes);
  parser.flag("--disk", "block requests, from issue to completion", request.disk);
  parser.option("--device", "NAME,...",
                "--disk for only these disks or partitions, such as nvme0n1 or /dev/sda1",
                [&](const std::string& names) {
                  request.disk = true;
                  for (const auto name : split(names, ','))
                    request.devices.push_back(not_empty(trim(name)));
                });
  parser.flag("--queued", "--disk, and a row disk_queue for the time before the issue",
              [&] { request.disk = request.queued = true; });
  parser.flag("--runq", "the wait for a CPU, from a wake-up or a preemption until the thread runs",
              request.runq);
  parser.flag("--reads", "every path by which file data is read", request.reads);
  parser.flag("--writes", "every path by which it is written", request.writes);
}

void add_file_options(Parser& parser, trace::FileFilter& files) {
  parser.group("Which files");
  parser.option("--file", "GLOB", "only these paths; without a slash, these names; repeatable",
                [&](const std::string& glob) { files.globs.push_back(not_empty(glob)); });
  parser.option("--filetype", "TYPE,...", join_words(trace::file_type_names(), "or"),
                [&](const std::string& names) {
                  for (const auto name : split(names, ',')) {
                    files.types.push_back(
                        static_cast<file_type>(1 + parse_choice(name, trace::file_type_names())));
                  }
                });
  parser.option("--fs", "TYPE,...", "only on file systems of this type, such as ext4",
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
  parser.group("How");
  parser.option("--backend", "NAME", "auto, fentry or kprobe; a named one is never replaced",
                [&](const std::string& name) {
                  using enum trace::Backend;
                  const std::optional<trace::Backend> choices[] = {{}, kFentry, kKprobe};
                  request.backend = choices[parse_choice(name, {"auto", "fentry", "kprobe"})];
                });
  parser.flag("-k,--kprobes", "the same as --backend kprobe",
              [&] { request.backend = trace::Backend::kKprobe; });
  parser.option("--returns", "HOW", "auto, instructions or trampoline, for user functions",
                [&](const std::string& name) {
                  request.returns = static_cast<userfunc::Returns>(
                      parse_choice(name, {"auto", "instructions", "trampoline"}));
                });
  parser.flag("--everywhere",
              "probe a shared library in every process, to reach COMMAND's descendants",
              request.everywhere);
  parser.flag("--strict", "measure no substitute, and fail if over 1% of the calls are lost",
              request.strict);
  add_limit(parser, "--max-keys", "the most keys with rows of their own; the rest go to (other)",
            request.limits.keys, Limits::kKeys, Limits::kMaxKeys);
  add_limit(parser, "--max-threads", "threads, goroutines or ids in a call at once",
            request.limits.threads, request.limits.threads, Limits::kMaxThreads);
  parser.option(
      "--max-depth", "N",
      fmt::format("nested calls in a thread (default {}, with --explain {}, at most {})",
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
  parser.group("Whom (by default, everyone but readlat)");
  add_task_options(parser, request.tasks);
  add_comm_option(parser, request.tasks);
  add_cgroup_option(parser, request.tasks, "-c,--cgroup");
  add_file_options(parser, request.files);
  parser.group("Which calls");
  parser.option("--where", "CONDITION", "only if EXPR OP VALUE holds, as in 'ret < 0'; repeatable",
                [&](const std::string& text) { request.where.push_back(text); });
  add_method_options(parser, request);
  parser.group("Report");
  parser.option("--by", "KEY,...",
                join_words(trace::key_names(), "or") + "; also an EXPR, like args.NAME",
                [&](const std::string& names) {
                  for (const auto name : split_list(names)) request.add_key(name);
                });
}

void add_event_option(Parser& parser, Request& request, const std::string& help) {
  parser.option("-e,--event", "EVENT,...", help, [&](const std::string& list) {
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
