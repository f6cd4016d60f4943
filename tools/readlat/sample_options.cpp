#include "sample_options.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/strings.h"
#include "common_options.h"
#include "events/catalogue.h"
#include "events/syntax.h"
#include "kernel/selection.h"
#include "model/merge.h"

namespace readlat::cli {
namespace {

constexpr const char* kExamples = R"(Examples:
  readlat sample -e cache-misses -c 10000 -- ./app    every 10,000th miss
  readlat sample --by data -- ./app                   the variables that miss
  readlat sample --during vfs_read --slower-than 1ms  only inside slow calls
  readlat sample -e page-faults -c 1 --dso libc -- ./app
  readlat sample -e cpu-clock -p 1234 -d 10 --format flamegraph -o cpu.svg)";

/// "4096", "16K", "8M".
uint64_t parse_bytes(const std::string& text, uint64_t min, uint64_t max) {
  const std::string lower = to_lower(trim(text));
  const size_t digits = std::min(lower.find_first_not_of("0123456789"), lower.size());
  const std::string_view unit = trim(std::string_view(lower).substr(digits));
  const auto is = [unit](const std::string& u) {
    return unit == u || unit == u + "b" || unit == u + "ib";
  };
  const int shift = is("k") ? 10 : is("m") ? 20 : is("g") ? 30 : 0;
  const auto number = to_unsigned(lower.substr(0, digits));
  if (!number || (shift == 0 && !unit.empty()) || *number > max >> shift ||
      *number << shift < min) {
    throw usage_error(fmt::format("'{}' is not a size from {} to {} bytes", text, min, max),
                      "Write it like 4096, 32K or 8M.");
  }
  return *number << shift;
}

template <class Enum, size_t Count>
Enum parse_enum(std::string_view text, const std::array<const char*, Count>& names) {
  return static_cast<Enum>(parse_choice(text, {names.begin(), names.end()}));
}

Parser::Handler add_name_to(std::vector<std::string>& names) {
  return [&names](const std::string& name) {
    if (trim(name).empty()) throw usage_error("the name is empty");
    names.push_back(name);
  };
}

void add_event_options(Parser& parser, sample::Options& options, std::vector<std::string>& named) {
  parser.group("What to sample");
  parser.option("-e,--event", "EVENT",
                "the event to sample (default cache-misses); readlat list events shows them. If "
                "the processor lacks the event, cpu-clock is sampled and labelled as a substitute",
                [&named](const std::string& list) {
                  for (const auto& group : events::parse_event_list(list)) {
                    for (const auto& pattern : group) {
                      std::ranges::move(events::Catalogue::expand(pattern),
                                        std::back_inserter(named));
                    }
                  }
                });
  parser.option("-c,--count", "PERIOD",
                "take a sample every PERIOD events; for a clock, PERIOD is in nanoseconds",
                [&](const auto& text) { options.period = parse_number(text, 1, INT64_MAX); });
  parser.option("-F,--freq", "HZ",
                "take HZ samples a second instead (default 999); max takes as many as the kernel "
                "allows. A tracepoint is sampled at every hit by default",
                [&](const auto& text) {
                  options.max_frequency = to_lower(trim(text)) == "max";
                  options.frequency.reset();
                  if (!options.max_frequency) options.frequency = parse_number(text, 1, INT32_MAX);
                });
  parser.option(
      "--counterinfo", "DIR",
      "read events of your own from this folder, which is laid out like a PMU in sysfs; repeatable",
      add_name_to(options.counterinfo));
  parser.flag("--strict",
              "refuse a substitute event, a lower rate or precision, and sampling without BPF or "
              "without the kernel; exit with status 1 if over 1% of the samples were lost or "
              "undecided, a CPU was missed, or the event had no counter for over 1% of the time",
              options.strict);
}

void add_stack_options(Parser& parser, sample::Options& options) {
  parser.group("Stacks");
  parser.option("--unwind", "HOW",
                "how to unwind user stacks: auto, fp or dwarf; fp follows frame pointers and is "
                "the cheapest, and dwarf uses call frame information on a copy of the stack. The "
                "default, auto, is dwarf, and then fp beyond the end of the copy",
                [&](const std::string& text) {
                  options.unwind = parse_enum<sample::Unwind>(text, sample::kUnwindNames);
                });
  parser.option("--stack-size", "BYTES",
                "how much of the user stack each sample copies; raise it if stacks are truncated "
                "(default 16K, with fp 128, at most 63K)",
                [&](const auto& text) { options.set_stack_bytes(parse_bytes(text, 0, 65536)); });
  parser.option("--call-graph", "HOW",
                "perf's spelling of --unwind and --stack-size: fp or dwarf, or dwarf,BYTES",
                [&](const auto& text) { options.set_call_graph(text); });
  parser.flag("-g", "accepted as in perf, and has no effect: readlat always takes stacks", [] {});
  parser.option(
      "--buffer-size", "BYTES",
      "the size of each CPU's buffer of samples; raise it if samples are lost (from 64K to 1G, by "
      "default at most 32M)",
      [&](const auto& text) { options.ring_bytes = parse_bytes(text, 1 << 16, 1 << 30); });
  parser.flag("--lines", "add the source file and line to each user frame", options.lines);
}

void add_filter_options(Parser& parser, SampleRequest& request) {
  auto& options = request.sampling;
  parser.group("Filters");
  parser.option("--sym,--symbols", "PATTERN",
                "keep only the samples taken in these functions; PATTERN is a glob, or several "
                "with commas; repeatable",
                add_name_to(options.symbols));
  parser.option("--dso,--dsos", "PATTERN",
                "keep only the samples in these programs or libraries; PATTERN matches a path, a "
                "name, or a name up to .so; repeatable",
                add_name_to(options.files));
  parser.option("--dlfilter", "FILE.so",
                "let this plug-in, written for perf script, keep or drop each sample",
                [&](const std::string& name) {
                  if (name.empty()) throw usage_error("the file name is empty");
                  if (!options.plugin.empty()) throw usage_error("only one plug-in can run");
                  options.plugin = name;
                });
  parser.option("--dlarg", "ARG", "an argument for the plug-in; repeatable",
                [&](const std::string& text) { options.plugin_arguments.push_back(text); });
  parser.flag("--list-dlfilters", "describe the installed plug-ins, or that of --dlfilter",
              request.list_plugins);
}

void add_during_options(Parser& parser, sample::Options& options, const Timing& timing) {
  parser.group("Inside calls");
  parser.option("--during", "TARGET",
                "keep only the samples taken inside calls to TARGET; that is a kernel function, "
                "syscall:NAME or FILE:SYMBOL, and can be a glob; repeatable",
                [&](const std::string& target) {
                  if (trim(target).empty() || target == sample::kSyscallPrefix) {
                    throw usage_error("the name is empty",
                                      "Write it like vfs_read, syscall:read or ./app:parse.");
                  }
                  options.during.push_back(target);
                });
  add_threshold_option(parser, "with --during, only inside calls that take this long",
                       options.slower_than, timing);
  parser.option("--returns", "HOW",
                "how to see a user function return: instructions, auto or trampoline. The default "
                "is instructions, since a trampoline hides the function's callers from every stack",
                [&](const std::string& name) {
                  options.returns = static_cast<userfunc::Returns>(
                      parse_choice(name, {"auto", "instructions", "trampoline"}));
                });
  parser.flag("--everywhere",
              "probe a shared library in every process, so that COMMAND's descendants are traced "
              "too; this slows every program that uses the library",
              options.everywhere);
}

void add_result_options(Parser& parser, SampleRequest& request) {
  parser.group("Output");
  parser.option(
      "--by", "KEY,...",
      "tell samples apart by comm, pid, data and so on; the keys are: comm, pid, tid, cpu, cgroup, "
      "container, pod, data, page or cacheline. The last three say which memory was accessed",
      [&options = request.sampling](const std::string& list) {
        for (const auto name : split(list, ',')) {
          options.add_key(parse_enum<sample::Key>(name, sample::kKeyNames));
        }
      });
  parser.option("--top", "N", "how many functions and stacks the text shows; the default is 10",
                [&](const auto& text) { request.top = parse_number(text, 1, INT32_MAX); });
  add_output_options(parser, request.output, render::kProfile);
  add_load_options(parser, request.sampling.load.btf_path, request.sampling.load.verbose);
}

}  // namespace

std::optional<SampleRequest> parse_sample_request(const Arguments& arguments) {
  SampleRequest request;
  auto& options = request.sampling;
  std::vector<std::string> named_events;
  Parser parser("readlat sample [OPTIONS] [-- COMMAND]",
                "Takes a stack on every Nth event, and shows which code causes the events.",
                kExamples);
  parser.most_used({"--event", "--count", "--freq", "--pid", "--children", "--comm", "--container",
                    "--duration", "--unwind", "--lines", "--sym", "--dso", "--during",
                    "--slower-than", "--by", "--top", "--format", "--output"},
                   kExamples);
  add_event_options(parser, options, named_events);
  parser.group("Whom to sample (by default, COMMAND, or else the whole machine)");
  add_task_options(parser, options.tasks);
  add_comm_option(parser, options.tasks);
  add_cgroup_option(parser, options.tasks, "--cgroup", FILTER_MAX_CGROUPS);
  add_duration_option(parser, request.timing);
  add_stack_options(parser, options);
  add_symbol_options(parser);
  add_filter_options(parser, request);
  add_during_options(parser, options, request.timing);
  add_result_options(parser, request);
  parser.after_parse([&] {
    if (options.during.empty()) parser.remark_no_effect({"--returns"}, "without --during");
    if (const auto& format = *request.output.format; !format.has(render::kForPeople))
      parser.remark_no_effect({"--top"}, "with --format " + format.name);
  });
  if (!parser.parse(arguments)) return std::nullopt;

  if (named_events.size() > 1) {
    throw usage_error(
        "-e names " + model::list_briefly(named_events) + ", but a run samples one event",
        "Sample them one after another, or count them together with readlat stat.");
  }
  if (!named_events.empty()) options.event = named_events.front();
  options.complete_keys();
  if (options.period && (options.frequency || options.max_frequency)) {
    throw usage_error("-c and -F both set how often to sample", "Give one of them.");
  }
  if (options.plugin.empty() && !options.plugin_arguments.empty()) {
    throw usage_error("--dlarg has no plug-in to go to", "Name one with --dlfilter.");
  }
  if (options.during.empty() && (options.slower_than || options.everywhere)) {
    throw usage_error(
        fmt::format("{} is for --during", options.slower_than ? "--slower-than" : "--everywhere"),
        "Name the calls, such as --during syscall:read.");
  }
  return request;
}

}  // namespace readlat::cli
