#include <fmt/core.h>

#include <array>

#include "base/console.h"
#include "base/strings.h"
#include "base/units.h"
#include "commands.h"
#include "common_options.h"
#include "invocation.h"
#include "model/latency/merge.h"
#include "render/words/labels.h"
#include "report_writer.h"
#include "trace/load/machine.h"
#include "trace/spec/target_names.h"
#include "trace/tracer.h"
#include "trace/validate.h"
#include "trace_options.h"
#include "tracing.h"

namespace readlat::cli {
namespace {

constexpr const char* kTraceSummary =
    "Times calls, finds who waits and why, samples stacks, counts events, diffs runs.";

constexpr const char* kOtherCommands = R"(Other commands, each with its own --help:
  readlat top             show who is being delayed, and by what
  readlat sample          take a stack on every Nth event, such as a cache miss
  readlat stat            count CPU events
  readlat report          show or merge saved runs, as text or as an HTML page
  readlat diff            compare two saved runs
  readlat serve           serve histograms to Prometheus
  readlat list            list what there is to time, count or read
  readlat doctor          show what works on this machine
)";

constexpr const char* kFirstExamples = R"(
Examples:
  readlat --func vfs_read --by comm -i 1      for each program, every second
  readlat --syscall fsync --explain -p 1234   why the slow calls are slow
  readlat --func libc:malloc -- ./app         a user function, in one command)";

constexpr const char* kMoreExamples = R"(
  readlat --reads --by file --filetype reg    which files are slow
  readlat --syscall futex --by op,caller      which operations, and from where
  readlat --func :run --by args.id -- ./app   for each value of an argument
  readlat --runq --by comm                    who waits for a CPU
  readlat --span usdt::gc__start,usdt::gc__done -p 1234
  readlat --disk -d 60 --format json -o run.json

readlat --version prints the version.)";

constexpr const char* kNoTargetRemedy =
    "Name a target, such as --func vfs_read or --syscall read. See readlat --help.\n"
    "If you do not know which call is slow, try readlat top.";

struct TraceOptions {
  trace::Request request;
  Timing timing;
  OutputOptions output;
  render::Style text;
  TailOptions tail;
  render::Invocation invocation;
};

void add_why_options(Parser& parser, TraceOptions& options) {
  auto& request = options.request;
  parser.group("Slow calls");
  parser.flag("--explain",
              "say why the slow calls are slow; it names the code, wait, lock or argument that "
              "sets them apart from typical calls",
              request.explain);
  add_tail_options(parser, options.tail);
  add_event_option(parser, request,
                   "also count these events, such as cache-misses, inside each call");
  parser.option(
      "--slowest", "N",
      fmt::format("list the N slowest calls in the report (at most {})", +MAX_SLOWEST),
      [&](const std::string& count) { request.slowest = parse_number(count, 1, MAX_SLOWEST); });
  add_threshold_option(
      parser, "print each call that takes this long, as it ends; the report still covers all calls",
      request.slower_than, options.timing);
  parser.option("--show", "EXPR,...",
                "show these values beside the calls of --slowest and --slower-than; --explain "
                "checks whether the slow calls share them",
                [&](const std::string& list) {
                  for (const auto text : split_list(list)) request.show.emplace_back(text);
                });
  parser.option("--max-rate", "N",
                fmt::format("the most calls that --slower-than prints in a second; the others are "
                            "still counted (default {})",
                            request.limits.slow_per_second),
                [&](const std::string& count) {
                  request.limits.slow_per_second = parse_number(count, 1, 1'000'000);
                });
}

bool parse_trace_options(const Arguments& arguments, TraceOptions& options) {
  const auto footer = std::string(kOtherCommands) + kFirstExamples;
  Parser parser("readlat [OPTIONS] [-- COMMAND]", kTraceSummary, footer + kMoreExamples);
  parser.most_used({"--func", "--syscall", "--span", "--disk", "--runq", "--reads", "--writes",
                    "--pid", "--children", "--comm", "--container", "--by", "--duration",
                    "--interval", "--format", "--output", "--explain", "--slower-than"},
                   footer);
  add_request_options(parser, options.request);
  add_duration_option(parser, options.timing);
  add_interval_option(parser, options.timing);
  auto& text = options.text;
  parser.flag("-T,--timestamp", "put the time of day before each report", text.time_of_day);
  const auto choose_unit = [&text](render::ChartUnit unit) {
    if (text.unit != render::ChartUnit::kNatural && text.unit != unit) {
      throw usage_error("-u and -m ask for two units", "Leave one of them out.");
    }
    text.unit = unit;
  };
  parser.flag("-u,--microseconds",
              "draw the histograms in microseconds, with the buckets of bpftrace's hist(ns / 1000)",
              [&] { choose_unit(render::ChartUnit::kMicroseconds); });
  parser.flag("-m,--milliseconds", "draw the same buckets as -u, labelled in milliseconds",
              [&] { choose_unit(render::ChartUnit::kMilliseconds); });
  parser.option("--top", "N", "show the N rows with the most total time in the text (default 10)",
                [&](const std::string& count) { text.top = parse_number(count, 1, 1'000'000); });
  add_charts_option(parser, text);
  add_output_options(parser, options.output, render::kLatency);
  add_why_options(parser, options);
  parser.after_parse([&] {
    if (!options.request.slower_than)
      parser.remark_no_effect({"--max-rate"}, "without --slower-than");
    remark_on_text_options(parser, options.output);
  });
  if (!parser.parse(arguments)) return false;
  options.invocation = invocation_of(parser);
  options.invocation.command = options.request.tasks.command;
  // Locks are found along with the waits.
  options.request.explain |= options.request.keyed_by(BY_LOCK);
  const bool only_stacks = options.output.format->has(render::kOnlyStacks);
  const bool shows_tree = only_stacks && options.request.explain;
  if (only_stacks && !shows_tree) options.request.add_key("stack");
  if (only_stacks && options.timing.interval)
    throw usage_error(
        fmt::format("--format {} has no room for intervals", options.output.format->name),
        "Leave out -i.");
  trace::validate(options.request, kNoTargetRemedy);  // Before the output is opened.
  if (options.tail.given() != nullptr && !options.request.explain)
    throw usage_error(fmt::format("{} is for --explain", options.tail.given()), "Add --explain.");
  std::vector<std::string> dropped;
  if (options.request.explain && !shows_tree) dropped.emplace_back("--explain");
  if (shows_tree && !options.request.by.empty()) dropped.emplace_back("--by");
  if (options.request.slowest > 0) dropped.emplace_back("--slowest");
  if (!options.request.events.empty()) dropped.emplace_back("-e");
  if (!dropped.empty() && options.output.format->has(render::kFiguresOnly)) {
    throw usage_error(
        fmt::format("{}, and would drop {}",
                    only_stacks ? "that format holds only stacks" : "CSV holds only buckets",
                    join_words(dropped)),
        "Use --format json or html.");
  }
  text.hint = !options.request.keys_need(FILES) && options.request.files.empty() &&
              !options.request.explain;
  return true;
}

/// Whether a command line that a verdict would suggest gets as far as a plan.
bool can_be_traced(const Arguments& arguments) {
  TraceOptions options;
  Parser parser("", "", "");
  add_request_options(parser, options.request);
  add_duration_option(parser, options.timing);
  add_why_options(parser, options);
  try {
    parser.parse_quietly(arguments);
    trace::validate(options.request);
    std::vector<std::string> notices;
    const auto request = trace::with_names_sorted(options.request, notices);
    trace::Machine machine(request.load);
    trace::validate(request, trace::make_plan(request, machine));
    return true;
  } catch (const Error&) {
    return false;
  }
}

void write_slow_calls(trace::Tracer& tracer, Run& run, ReportWriter& writer) {
  const auto calls = tracer.take_slow_calls();
  if (!calls.empty() && !run.abandoned() && !writer.write(calls, run.total())) run.abandon();
}

/// Runs to the end, writing the intervals and the slow calls, and gives the total.
model::LatencyReport follow(trace::Tracer& tracer, Run& run, ReportWriter& writer,
                            const TraceOptions& options, ProgressLine& progress) {
  // A command's own output would run into the progress line.
  const bool show_progress = progress.visible() && options.request.tasks.command.empty();
  const auto tick =
      show_progress ? std::optional<Duration>(std::chrono::milliseconds(500)) : std::nullopt;
  const std::array events{tracer.events_fd()};
  model::Intervals intervals;
  for (Run::Event event; (event = run.wait(events, tick)) != Run::Event::kEnd;) {
    if (event == Run::Event::kTimeout) {
      progress.show(fmt::format("{} in {}", format_count(tracer.calls_entered(), "call"),
                                format_seconds(run.total().seconds)));
      continue;
    }
    progress.clear();
    write_slow_calls(tracer, run, writer);
    if (event != Run::Event::kInterval) continue;
    const auto info = run.close_interval();
    if (!writer.write(intervals.next(tracer.snapshot(), info))) run.abandon();
  }
  auto total = tracer.stop();
  total.info = run.total();
  total.tail = options.tail.applied_to({});
  progress.clear();
  write_slow_calls(tracer, run, writer);
  if (!options.timing.interval) {
    // A total that comes after intervals keeps each of their rows, so that they add up to it.
    model::keep_top_rows(total, options.request.max_keys());
  } else if (!run.abandoned() && !writer.write(intervals.next(total, run.close_interval()))) {
    run.abandon();
  }
  if (!run.abandoned()) choose_next_runs(total, options.invocation, can_be_traced);
  return total;
}

}  // namespace

int trace_command(const Arguments& arguments, const Inherited& inherited) {
  TraceOptions options;
  if (!parse_trace_options(arguments, options)) return 0;
  if (!options.timing.interval) options.timing.interval = options.output.format->default_interval;
  ReportWriter writer(options.output, options.text);
  Tracing tracing(options.request, options.timing, inherited, writer);
  const auto total = follow(tracing.tracer(), tracing.run(), writer, options, tracing.progress());
  std::vector<std::string> notices;
  if (options.output.format->has(render::kFiguresOnly) && !options.request.where.empty())
    notices.push_back(render::dropped_line(total.ledger.dropped));
  return tracing.finish(total, notices);
}

}  // namespace readlat::cli
