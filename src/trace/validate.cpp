#include "trace/validate.h"

#include <fmt/core.h>

#include <array>

#include "base/file.h"
#include "base/shell_word.h"
#include "base/strings.h"
#include "events/catalogue.h"
#include "kernel/selection.h"
#include "trace/sources/steps.h"
#include "trace/spec/file_settings.h"
#include "trace/spec/values.h"

namespace readlat::trace {
namespace {

using Notices = std::vector<std::string>;

void check_events(const std::vector<std::string>& names) {
  if (names.empty()) return;
  if (names.size() > MAX_COUNTERS) {
    throw usage_error(
        fmt::format("-e names {} events, and the limit is {}", names.size(), +MAX_COUNTERS));
  }
  const events::Catalogue catalogue;
  for (const auto& name : names) {
    if (catalogue.resolve(name).reach != events::Reach::kUncore) continue;
    throw usage_error(name + " is counted outside the cores, so it belongs to no call",
                      "Count it with readlat stat -a -e " + shell_word(name));
  }
}

void check_measurements(const Request& request, const Plan& plan) {
  if (plan.has(SPAN_IDS) && (request.explain || !request.events.empty())) {
    throw usage_error(
        fmt::format("{} follows one thread, and a span with --span-id belongs to none",
                    request.explain ? "--explain" : "-e"),
        "If both ends are in one thread, leave out --span-id. Otherwise take the work in each "
        "thread by itself, with --func or a span.");
  }
  if (std::ranges::any_of(plan.sites, runs_in_thread)) return;
  if (request.runq && request.explain) {
    throw usage_error("--explain divides a call's time, and a wait for a CPU has only one part",
                      "Leave out --explain: --runq names who had the CPU by itself.");
  }
  if (request.runq && !request.events.empty()) {
    throw usage_error("-e counts events while a thread runs, and --runq times it while it does not",
                      "Leave out -e, or add the calls to count them in, with --syscall or --func.");
  }
  if (request.explain) {
    throw usage_error("--explain follows threads, and a disk request has none",
                      "Explain the calls that wait for the disk: readlat --reads --explain.");
  }
  if (!request.events.empty()) {
    throw usage_error("-e counts events in a thread, and a disk request has none",
                      "Count them in the calls that wait for the disk, with --reads or --writes.");
  }
}

/// A key or a filter that no target can answer would give one empty row, or none.
void check_file_options(const Request& request, const Plan& plan, Notices& notices) {
  std::vector<std::string> fileless;
  for (const site& place : plan.sites) {
    const auto& target = plan.targets.at(place.target);
    const bool is_listed = std::ranges::count(fileless, target.label.name) > 0;
    if (place.io.file_source == FILE_NONE && !target.in_family && !is_listed)
      fileless.push_back(target.label.name);
  }
  const auto none_has = [&](auto source) {
    return std::ranges::all_of(plan.sites,
                               [source](const site& place) { return place.io.*source == 0; });
  };
  const auto& name = plan.targets.front().label.name;
  if ((request.keys_need(FILES) || !request.files.empty()) &&
      none_has(&io_arguments::file_source)) {
    throw usage_error(
        name + " has no file to go by",
        "Files are known for kernel functions that take a struct file or a kiocb, and "
        "for system calls that take a descriptor. One that takes a path has only that, for --by "
        "file and --file.");
  }
  if (request.keys_need(SIZES) && none_has(&io_arguments::size_source)) {
    throw usage_error(name + " has no size to go by",
                      "Sizes are known for reads, writes and --disk.");
  }
  if (!request.files.empty() && !fileless.empty()) {
    notices.push_back("the filter on files leaves out what has none: " + name_some(fileless));
  }
}

/// Not an error, since the file system's module may yet be loaded.
void note_unknown_file_systems(const Request& request, Notices& notices) {
  if (request.files.systems.empty()) return;
  const auto known = try_read_file("/proc/filesystems");
  for (const auto& type : request.files.systems) {
    if (!known || known->find('\t' + type + '\n') != std::string::npos) continue;
    notices.push_back(fmt::format(
        "--fs: the kernel has no file system '{}' now; /proc/filesystems lists them", type));
  }
}

void remark_on_idle_options(const Request& request, const Plan& plan, Notices& notices) {
  const auto remark_if = [&notices](bool idle, const char* text) {
    if (idle) notices.emplace_back(text);
  };
  const auto has_point = [&request](bool in_user) {
    return std::ranges::any_of(request.spans, [in_user](const Span& span) {
      return std::ranges::any_of(std::array{span.start, span.end}, [in_user](const Point& point) {
        return point.kind == Point::Kind::kFunction &&
               userfunc::is_user_spec(point.name) == in_user;
      });
    });
  };
  const bool in_kernel = plan.has_site(SITE_KERNEL) || has_point(false);
  const bool in_program = plan.has_site(SITE_USER) || has_point(true);
  remark_if(request.regex && request.functions.empty() && request.syscalls.empty() && !in_kernel &&
                !in_program,
            "--regexp has no effect without --func or --syscall");
  remark_if(request.limits.keys && request.by.empty(), "--max-keys has no effect without --by");
  remark_if(request.everywhere && !request.tasks.follows_command(),
            "--everywhere has no effect unless a command is what is traced");
  remark_if(request.backend && !in_kernel,
            "--backend and -k have no effect without a kernel function");
  remark_if(request.returns != userfunc::Returns::kAuto && !in_program,
            "--returns has no effect without a user function");
  remark_if(request.everywhere && request.tasks.follows_command() && !plan.has_uprobes(),
            "--everywhere has no effect without a user function");
  remark_if(request.limits.depth && !plan.calls_can_nest(),
            "--max-depth has no effect, since these calls do not nest");
  remark_if(
      request.keyed_by(BY_ERRNO) &&
          std::ranges::all_of(plan.sites, [](const site& place) { return place.result_size == 0; }),
      "--by errno has no effect, since no target's result is known to be an errno");
}

}  // namespace

void validate(const Request& request, const char* no_target) {
  if (!request.has_targets() && request.not_syscalls.empty())
    throw usage_error("there is nothing to time", no_target);
  if (request.max_keys() < 1 || request.max_keys() > Limits::kMaxKeys)
    throw usage_error(fmt::format("max_keys must be from 1 to {}", Limits::kMaxKeys));
  check_syscall_names(request);
  kernel::check_limits(request.tasks);
  kernel::check_count("--fs", request.files.systems.size(), MAX_FS_TYPES);
  make_file_settings({.files = {.globs = request.files.globs}});
  check_events(request.events);
  if (request.keys_need(DISKS) && !request.disk)
    throw usage_error("only disk requests have a device", "Add --disk, or use --by fs.");
  parse_values(request);
  if (!parse_span_ids(request).empty() && request.spans.empty())
    throw usage_error("--span-id pairs the ends of a span", "Add --span A,B.");
  if (request.across_processes && request.span_ids.empty())
    throw usage_error("--across-processes is for spans with an id", "Add --span-id.");
  if (key_words(request.key_mask()) > KEY_WORDS)
    throw usage_error(
        fmt::format("--by: the limit is {} keys, of which comm takes two", +KEY_WORDS));
  if (!request.show.empty() && !request.wants_calls())
    throw usage_error("--show adds a column to single calls",
                      "Add --slowest N, --slower-than TIME or --explain, or use --by.");
  if (request.delays && request.explain)
    throw usage_error("top finds the causes by itself", "Leave out --explain.");
  if (request.keyed_by(BY_LOCK) && !request.explain)
    throw usage_error("only a run with --explain knows locks", "Use readlat --by lock --explain.");
}

Notices validate(const Request& request, const Plan& plan) {
  Notices notices;
  check_file_options(request, plan, notices);
  check_measurements(request, plan);
  note_unknown_file_systems(request, notices);
  remark_on_idle_options(request, plan, notices);
  return notices;
}

}  // namespace readlat::trace
