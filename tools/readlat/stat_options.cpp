#include "stat_options.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/console.h"
#include "base/error.h"
#include "base/file.h"
#include "base/strings.h"
#include "counting/config.h"

namespace readlat::cli {
namespace {

constexpr const char* kUsage = "readlat stat [OPTIONS] [-- COMMAND...]";
constexpr const char* kFooter = R"(Examples:
  readlat stat -- make                   the usual counters of a command
  readlat stat -A -I 1000 -e cs          each CPU, every second
  readlat stat -e '{instructions,cycles}' -p 1234
  readlat stat -r 10 --format json -o old.json -- ./app
  readlat stat --set-counters cycles --set-counters 0:page-faults -d 10

readlat list events shows the events.)";

/// Where an option was written.
struct Source {
  std::string origin;
  std::string folder;
};

void add_event_options(Parser& parser, StatOptions& options, const Source& source) {
  parser.group("What to count");
  parser.option(
      "-e,--event", "EVENT,...",
      "count these events; {a,b} is a group, whose events are counted at the same time (default: a "
      "clock, context-switches, cpu-migrations, page-faults, cycles, instructions, branches and "
      "branch-misses)",
      [&options, source](const std::string& list) {
        options.sets.push_back({.groups = events::parse_event_list(list), .origin = source.origin});
      });
  parser.option("--set-counters", "[CPUS:]EVENT,...",
                "count these events on these CPUs; a set without CPUS is for the CPUs that no "
                "other set names. It implies -A, and -a unless -p or -t is given; repeatable",
                [&options, source](const std::string& text) {
                  options.sets.push_back(counting::parse_counter_set(text));
                  options.sets.back().origin = source.origin;
                });
  parser.option(
      "--counterinfo", "DIR",
      "read events of your own from this folder, which is laid out like a PMU in sysfs; repeatable",
      [&options, source](std::string folder) {
        const auto beside = source.folder + folder;
        if (!folder.starts_with('/') && !folder.empty() && path_exists(beside)) folder = beside;
        events::Catalogue({folder}).names();  // A fault is named with its line.
        options.counterinfo.push_back(std::move(folder));
      });
}

void add_report_options(Parser& parser, StatOptions& options) {
  parser.group("Report");
  parser.flag("-A,--no-aggr,--per-cpu", "a row for each CPU", options.per_cpu);
  parser.option(
      "--by", "KEY,...",
      "a row for each value of these keys: cpu or cgroup; a cgroup's row leaves out its "
      "descendants",
      [&options](const auto& keys) {
        for (const auto key : split(keys, ',')) {
          (parse_choice(key, {"cpu", "cgroup"}) == 0 ? options.per_cpu : options.per_cgroup) = true;
        }
      });
  add_duration_option(parser, options.timing);
  add_interval_option(parser, options.timing);
  parser.option("-I,--interval-print", "MS", "the same as -i, in milliseconds as in perf",
                [&options](const auto& text) {
                  constexpr uint64_t kYear = 365ULL * 24 * 3600 * 1000;
                  options.timing.interval = std::chrono::milliseconds(parse_number(text, 1, kYear));
                });
  parser.flag("-T,--time", "put the time of day before each report", options.style.time_of_day);
  parser.option("-x,--field-separator", "SEP",
                "print the fields of perf stat -x, with SEP between them",
                [&options](const std::string& text) {
                  if (text.empty()) throw usage_error("the separator is empty");
                  options.style.separator = text == "\\t" ? "\t" : text;
                  options.output.format = &render::format_named("csv");
                });
  parser.flag("-j,--json-output",
              "print the JSON lines of perf stat -j; to save a run, use --format json instead",
              [&options] { options.perf_json = true; });
  parser.option(
      "-r,--repeat", "N",
      "run COMMAND N times, and give each mean and its error; 0 repeats it until Ctrl-C. A run "
      "that fails still counts, and the first failure gives the exit status (default 1)",
      [&options](const auto& text) { options.repeats = parse_number(text, 0, 1'000'000); });
  add_output_options(parser, options.output, render::kCounters);
}

void remark_on_report(Parser& parser, const StatOptions& options) {
  const auto& format = options.output.format->name;
  if (!options.output.format->has(render::kForPeople) || options.perf_json)
    parser.remark_no_effect({"--time"}, "with -x, -j, or a format other than text");
  if (parser.given("--field-separator") && parser.given("--format") &&
      (format != "csv" || to_lower(trim(parser.values("--format").back())) != "csv")) {
    parser.remark("-x contradicts --format, and the last one counts: " + format);
  }
  if (parser.given("--interval") && parser.given("--interval-print"))
    parser.remark("-i and -I both set the interval, and the last one counts");
}

/// Gives the remarks, or nothing if the help was printed.
std::optional<std::vector<std::string>> parse_into(StatOptions& options, const Arguments& arguments,
                                                   const Source& source,
                                                   const Parser::Handler& on_config) {
  Parser parser(kUsage, "Counts events for a command, a process, a cgroup or whole CPUs.", kFooter);
  parser.most_used(
      {"--event", "--set-counters", "--pid", "--cpu", "--all", "--cgroup", "--container",
       "--no-aggr", "--by", "--duration", "--interval", "--repeat", "--format", "--output"},
      kFooter);
  add_event_options(parser, options, source);
  parser.option("--config", "FILE",
                "read more options from this file of up to 1 MiB, as lines of NAME = VALUE or in "
                "wspy's format; the command line overrides it; repeatable",
                on_config);
  parser.group("Whom to count (by default, COMMAND, or else the whole machine)");
  add_task_options(parser, options.tasks);
  add_cgroup_option(parser, options.tasks, "-G,--cgroup", std::nullopt);
  add_report_options(parser, options);
  if (!parser.parse_quietly(arguments)) return std::nullopt;
  remark_on_report(parser, options);
  return parser.remarks();
}

/// Nothing for a flag that is set to false.
Arguments as_arguments(const counting::ConfigEntry& entry) {
  constexpr auto kFlags =
      std::to_array<std::string_view>({"-a", "--all", "--children", "-A", "--no-aggr", "--per-cpu",
                                       "-T", "--time", "-j", "--json-output"});
  if (entry.option == "-h" || entry.option == "--help" || entry.option == "--help-all" ||
      entry.option == "--") {
    throw usage_error(entry.option + " belongs on the command line");
  }
  if (!entry.value) return {entry.option};
  if (std::ranges::count(kFlags, entry.option) == 0) return {entry.option, *entry.value};
  const auto choice =
      parse_choice(*entry.value, {"true", "false", "yes", "no", "on", "off", "1", "0"});
  return choice % 2 == 0 ? Arguments{entry.option} : Arguments{};
}

void apply_config(StatOptions& options, const std::string& file) {
  const auto no_nesting = [](const std::string& /*file*/) {
    throw usage_error("one file cannot name another", "Give --config once for each.");
  };
  for (const auto& entry : counting::read_config(file)) {
    const Source source{fmt::format("{}:{}: ", file, entry.line),
                        file.substr(0, file.rfind('/') + 1)};
    try {
      parse_into(options, as_arguments(entry), source, no_nesting);
      if (!options.tasks.command.empty()) {
        throw usage_error(fmt::format("unexpected '{}'", options.tasks.command.front()));
      }
    } catch (const Error& error) {
      throw Error(source.origin + error.what(), error.remedy(), error.exit_status());
    }
  }
}

void check_repeats(const StatOptions& options) {
  if (options.tasks.command.empty())
    throw usage_error("-r repeats a command", "Give one after --.");
  if (options.timing.interval || options.per_cgroup) {
    throw usage_error("-r gives the means of whole runs, each with the same rows",
                      "Leave out -I, -i and --by cgroup.");
  }
}

void complete(StatOptions& options) {
  if (options.repeats != 1) check_repeats(options);
  if (options.perf_json) {
    if (!options.output.format->has(render::kForPeople)) {
      throw usage_error("-j is a format of its own", "Leave out -x and --format, or -j.");
    }
    options.output.format = &render::format_named("perf-json");
  }
  TaskFilter& tasks = options.tasks;
  if (tasks.containers) {
    // The counters are opened once, so they can wait for no container.
    tasks.containers->settle(false);
    for (const auto& cgroup : tasks.containers->cgroups()) {
      if (cgroup.is_topmost) tasks.cgroups.push_back(cgroup.folder);
    }
  }
  const bool ids = !tasks.pids.empty() || !tasks.tids.empty();
  const bool cgroups = options.per_cgroup || !tasks.cgroups.empty();
  if (ids && cgroups) {
    throw usage_error("a counter follows either threads or cgroups",
                      "Leave out -p and -t, or --cgroup, --container and --by cgroup.");
  }
  const bool per_cpu_sets = std::ranges::any_of(
      options.sets, [](auto& set) { return set.scope != counting::CounterSet::For::kEveryCpu; });
  options.per_cpu |= per_cpu_sets;
  tasks.all |= cgroups || (per_cpu_sets && !ids);
  if (options.sets.empty()) {
    options.sets.push_back({.groups = events::parse_event_list(
                                std::string(tasks.by_id() || cgroups ? "task" : "cpu") +
                                "-clock,context-switches,cpu-migrations,page-faults,cycles,"
                                "instructions,branches,branch-misses" +
                                (options.repeats != 1 ? ",duration_time" : ""))});
  }
}

}  // namespace

std::optional<StatOptions> parse_stat_options(const Arguments& arguments) {
  StatOptions options;
  std::vector<std::string> files;
  auto remarks =
      parse_into(options, arguments, {}, [&files](auto& file) { files.push_back(file); });
  if (!remarks) return std::nullopt;
  if (!files.empty()) {
    // The command line has the last word, wherever --config stands in it.
    options = {};
    for (const auto& file : files) apply_config(options, file);
    remarks = parse_into(options, arguments, {}, [](auto& /*file*/) {});
  }
  std::ranges::for_each(remarks.value(), notice);
  complete(options);
  return options;
}

}  // namespace readlat::cli
