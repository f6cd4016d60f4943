#include "common_options.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "base/cgroup.h"
#include "base/error.h"
#include "base/strings.h"
#include "containers/choice.h"
#include "kernel/object.h"
#include "kernel/selection.h"
#include "symbols/debuginfod.h"

namespace readlat::cli {
namespace {

void remark_on_tasks(Parser& parser, const TaskFilter& tasks) {
  if (tasks.pids.empty()) {
    parser.remark_no_effect({"--children"}, tasks.follows_command()
                                                ? "with a command, whose descendants always count"
                                                : "without -p");
  }
  if (tasks.command.empty()) parser.remark_no_effect({"--all"}, "without a command");
}

void remark_on_names(Parser& parser, const TaskFilter& tasks) {
  for (const auto& name : tasks.comms) {
    if (name.empty()) parser.remark("--comm is empty, so it matches only threads without a name");
    if (std::ranges::count(tasks.not_comms, name) > 0)
      parser.remark(fmt::format("--not-comm leaves out '{}', although --comm names it", name));
  }
}

bool is_bare_number(std::string_view text) {
  return trim(text).find_first_not_of("0123456789.") == std::string_view::npos;
}

void remark_on_interval(Parser& parser, const Timing& timing) {
  if (!timing.interval) return;
  constexpr std::chrono::seconds kUnlikelyInSeconds(100);
  if (timing.duration && *timing.interval > *timing.duration) {
    parser.remark("the interval is longer than -d, so there will be only one");
  } else if (*timing.interval >= kUnlikelyInSeconds) {
    remark_on_bare_number(parser, "--interval", "For milliseconds, write {}ms.");
  }
}

void remark_on_file_name(Parser& parser, const OutputOptions& output,
                         const std::vector<std::string>& formats) {
  const auto is_ending = [&](const auto& ending) {
    return to_lower(output.path).ends_with(ending);
  };
  for (const auto& name : formats) {
    if (name == output.format->name) continue;
    if (std::ranges::none_of(render::format_named(name).endings, is_ending)) continue;
    parser.remark(fmt::format("{} will hold {}, whatever its name. For {}, give --format {}.",
                              output.path, output.format->name, name, name));
  }
}

void add_container_option(Parser& parser, TaskFilter& tasks, const std::string& help) {
  parser.option("--container", "NAME", help,
                [&tasks](const std::string& name) { tasks.container_names.push_back(name); });
  parser.after_parse([&tasks] {
    if (tasks.container_names.empty()) return;
    tasks.containers =
        std::make_shared<containers::Choice>(containers::Watch::shared(), tasks.container_names);
    // A daemon starts a container's processes, so they are not the descendants of `docker run`.
    tasks.all |= tasks.follows_command();
  });
}

/// Reads ids that commas or white space divide, as pidof and pgrep print them.
Parser::Handler add_ids_to(std::vector<pid_t>& ids) {
  return [&ids](std::string list) {
    constexpr uint64_t kLargestPid = 4 * 1024 * 1024 - 1;
    std::ranges::replace_if(list, [](unsigned char c) { return std::isspace(c) != 0; }, ',');
    if (list.find_first_not_of(',') == std::string::npos)
      throw usage_error("there is no id", "pidof and pgrep print nothing when no process matches.");
    for (const auto text : split(list, ',')) {
      if (text.empty()) continue;
      const auto id = static_cast<pid_t>(parse_number(text, 1, kLargestPid));
      if (std::ranges::find(ids, id) == ids.end()) ids.push_back(id);
    }
  };
}

}  // namespace

void remark_on_bare_number(Parser& parser, const std::string& name, std::string_view advice) {
  const auto values = parser.values(name);
  if (values.empty() || !is_bare_number(values.back())) return;
  const auto number = trim(values.back());
  parser.remark(fmt::format("{} {} means {} s. {}", name, number, number,
                            fmt::format(fmt::runtime(advice), number)));
}

void remark_on_text_options(Parser& parser, const OutputOptions& output) {
  if (output.format->name != "text")
    parser.remark_no_effect({"--charts"}, "with --format " + output.format->name);
  if (output.format->has(render::kForPeople)) return;
  parser.remark_no_effect({"--timestamp", "--microseconds", "--milliseconds", "--top"},
                          "with --format " + output.format->name);
}

void add_task_options(Parser& parser, TaskFilter& tasks) {
  parser.id_option("-p,--pid", "PID,...",
                   "trace these processes, with all their threads; the run ends when they all "
                   "have. It takes what pidof and pgrep print",
                   add_ids_to(tasks.pids));
  parser.flag(
      "--children",
      "with -p, also trace their descendants; that covers those that exist and those started later",
      tasks.children);
  parser.id_option("-t,--tid", "TID,...", "trace these threads", add_ids_to(tasks.tids));
  parser.option("-C,--cpu", "CPUS",
                "keep only what happens on these CPUs, such as 0,2-3; a call belongs to the CPU "
                "that it began on; repeatable",
                [&tasks](const auto& list) {
                  const auto earlier = tasks.cpus.empty() ? "" : format_cpu_list(tasks.cpus) + ",";
                  tasks.cpus = parse_cpu_list(earlier + list);
                });
  parser.flag("-a,--all",
              "trace the whole machine while COMMAND runs; without this, only COMMAND and its "
              "descendants are traced",
              tasks.all);
  parser.rest(tasks.command);
  parser.after_parse([&parser, &tasks] { remark_on_tasks(parser, tasks); });
}

void add_comm_option(Parser& parser, TaskFilter& tasks) {
  parser.option("--comm", "NAME",
                fmt::format("keep only the threads with this name; the kernel stores 15 bytes of a "
                            "name; repeatable, up to {} times",
                            +FILTER_MAX_COMMS),
                [&tasks](const std::string& name) { tasks.comms.push_back(name); });
  parser.option("--not-comm", "NAME",
                fmt::format("leave out the threads with this name; repeatable, up to {} times",
                            +FILTER_MAX_COMMS),
                [&tasks](const std::string& name) { tasks.not_comms.push_back(name); });
  parser.after_parse([&parser, &tasks] { remark_on_names(parser, tasks); });
}

void add_lookup_options(Parser& parser, TaskFilter& tasks) {
  parser.id_option("-p,--pid", "PID,...", "look for FILE in these processes",
                   add_ids_to(tasks.pids));
  add_container_option(parser, tasks, "look for FILE in this container");
  parser.after_parse([&tasks] {
    if (tasks.containers) tasks.containers->settle(false);
  });
}

void add_cgroup_option(Parser& parser, TaskFilter& tasks, const std::string& names,
                       std::optional<size_t> most) {
  parser.option(
      names, "PATH",
      fmt::format("keep only this cgroup and its descendants; PATH is a folder under the cgroup v2 "
                  "mount, or what follows 0:: in /proc/PID/cgroup; repeatable{}",
                  most ? fmt::format(", up to {} times", *most) : ""),
      [&tasks](const std::string& path) { tasks.cgroups.push_back(find_cgroup(path)); });
  add_container_option(parser, tasks,
                       "keep only this container or pod; NAME is its name, a glob, or the start of "
                       "its id; repeatable");
}

void add_duration_option(Parser& parser, Timing& timing, const std::string& otherwise) {
  parser.option(
      "-d,--duration", "TIME",
      "stop after this long, such as 10, 500ms or 2m; a TIME without a unit is in seconds. " +
          otherwise,
      [&timing](const std::string& text) { timing.duration = parse_duration(text); });
}

void add_interval_option(Parser& parser, Timing& timing) {
  parser.option(
      "-i,--interval", "TIME",
      "also print a report this often; the intervals add up to the final report (at least 1ms)",
      [&timing](const auto& text) {
        timing.interval = parse_duration(text, std::chrono::milliseconds(1));
      });
  parser.after_parse([&parser, &timing] { remark_on_interval(parser, timing); });
}

void add_threshold_option(Parser& parser, const std::string& help,
                          std::optional<Duration>& threshold, const Timing& timing) {
  parser.option("--slower-than", "TIME", help, [&threshold](const std::string& time) {
    threshold = parse_duration(time, Duration(0));
  });
  parser.after_parse([&parser, &threshold, &timing] {
    if (threshold >= std::chrono::seconds(1))
      remark_on_bare_number(parser, "--slower-than", "For less, write {0}ms or {0}us.");
    if (threshold && timing.duration && *threshold >= *timing.duration)
      parser.remark("no call can reach --slower-than, since -d is no longer than that");
  });
}

void add_output_options(Parser& parser, OutputOptions& output, render::Trait report) {
  const auto formats = render::format_names(report);
  parser.option("--format", "FORMAT",
                join_words(formats, "or") + "; the default is text" +
                    (report == render::kEventList || report == render::kComparison
                         ? ""
                         : ", and json saves a run that readlat report can open"),
                [&output, formats](const std::string& name) {
                  output.format = &render::format_named(formats[parse_choice(name, formats)]);
                });
  parser.option("-o,--output", "FILE",
                "write the results to this file instead of stdout; its name does not choose the "
                "format, and an existing file is kept until there is a result",
                [&output](const std::string& path) {
                  if (path.empty()) throw usage_error("the file name is empty");
                  output.path = path;
                });
  parser.after_parse([&parser, &output, formats] { remark_on_file_name(parser, output, formats); });
}

void add_charts_option(Parser& parser, render::Style& style) {
  parser.option(
      "--charts", "N",
      "draw a full histogram for only the first N rows of the text; N can be 0 (default: every "
      "row, but on a terminal at most 3)",
      [&style](const std::string& count) { style.charts = parse_number(count, 0, 1'000'000); });
}

void add_load_options(Parser& parser, std::string& btf_path, bool& verbose) {
  parser.option("--btf", "FILE",
                "read the kernel's type information (BTF) from this file, for a kernel that has "
                "none built in",
                [&btf_path](const std::string& path) { btf_path = path; });
  parser.flag("-v,--verbose", "show libbpf's messages and the verifier's log", [&verbose] {
    verbose = true;
    kernel::set_verbose(true);
  });
}

model::Tail TailOptions::applied_to(const model::Tail& earlier) const {
  model::Tail result = tail.value_or(earlier);
  result.idle = idle.value_or(earlier.idle);
  return result;
}

void add_tail_options(Parser& parser, TailOptions& options) {
  auto& tail = options.tail;
  parser.option("--tail", "FROM",
                "explain the calls from this latency up; FROM is a percentile from p50 to "
                "p99.9999, or a time such as 5ms (default p99)",
                [&tail](const std::string& text) {
                  if (!to_lower(text).starts_with('p')) {
                    tail = model::Tail::over(static_cast<uint64_t>(parse_duration(text).count()));
                    return;
                  }
                  tail = model::parse_tail_percentile(to_lower(text));
                  if (!tail)
                    throw usage_error("'" + text + "' is not a percentile from p50 to p99.9999");
                });
  parser.option("--idle", "RULE",
                "whether to explain idle calls, which mostly sleep until input, a timer or a "
                "condition variable wakes them: auto, keep or drop. The default, auto, drops idle "
                "system calls and kernel functions if other calls are slow too",
                [&options](const std::string& name) {
                  options.idle =
                      static_cast<model::IdleRule>(parse_choice(name, {"auto", "keep", "drop"}));
                });
  parser.after_parse([&parser, &tail] {
    if (!tail) return;
    remark_on_bare_number(parser, "--tail",
                          model::parse_tail_percentile("p" + parser.values("--tail").back())
                              ? "For the percentile, write p{}."
                              : "Write a percentile like p99, and a time like {}ms.");
  });
}

size_t parse_choice(std::string_view value, const std::vector<std::string>& choices) {
  const auto found = std::ranges::find(choices, to_lower(trim(value)));
  if (found == choices.end()) {
    throw usage_error(fmt::format("'{}' is not known", value),
                      fmt::format("Use {}.", join_words(choices, "or")));
  }
  return static_cast<size_t>(found - choices.begin());
}

void add_symbol_options(Parser& parser) {
  parser.flag(
      "--debuginfod",
      "download missing debug files from the servers that the variable DEBUGINFOD_URLS names",
      symbols::enable_debuginfod);
}

}  // namespace readlat::cli
