#include "base/console.h"
#include "base/error.h"
#include "base/units.h"
#include "commands.h"
#include "render/words/changes.h"
#include "report_writer.h"
#include "saved/load.h"
#include "saved_options.h"

namespace readlat::cli {
namespace {

constexpr int kRegression = 3;

constexpr const char* kDiffFooter = R"(Examples:
  readlat diff before.json after.json
  readlat diff before.json after.json --fail-if 'p99>10%' --fail-if 'mean>5%'
  readlat diff before.json after.json --format markdown -o comment.md
  readlat diff before.json after.json --fail-if 'instructions>1%'

A check fails when the lower bound of the change, at 95% confidence and with the
buckets' error, is above its limit. Exit status: 0 none failed, 3 one failed,
1 one could not be judged (too few calls, a missing row, over 1% lost).)";

int gate_status(const model::Comparison& comparison, bool allow_unknown) {
  using enum model::Verdict;
  const size_t unknown = comparison.count(kUnknown);
  if (comparison.count(kFail) > 0) {
    say("readlat: " + render::checks_summary(comparison));
    return kRegression;
  }
  if (unknown > 0 && (!allow_unknown || unknown == comparison.checks())) {
    if (!comparison.advice.empty()) {
      throw Error(render::checks_summary(comparison),
                  "A row needs calls in both runs. The warning above says how to pair the others.");
    }
    throw Error(render::checks_summary(comparison),
                unknown == comparison.checks()
                    ? "Record longer runs of the same things, or join their rows with --by."
                    : "Record longer runs, join rows with --by, or pass --allow-unknown.");
  }
  if (comparison.count(kPass) < comparison.checks()) warn(render::checks_summary(comparison));
  return 0;
}

}  // namespace

int diff_command(const Arguments& arguments, const Inherited& /*inherited*/) {
  Parser parser("readlat diff BEFORE AFTER [OPTIONS]",
                "Compares the latencies, counters or profiles of two saved runs. If both "
                "have --explain, it says which cause grew or shrank.",
                kDiffFooter);
  std::vector<model::Gate> gates;
  bool allow_unknown = false;
  model::CompareOptions how;
  saved::LoadOptions load;
  size_t top = 10;
  OutputOptions options;
  parser.option("--fail-if", "CHECK",
                "a figure and its limit of growth, like 'p99>10%'; repeatable",
                [&gates](const std::string& text) { gates.push_back(model::parse_gate(text)); });
  parser.flag("--allow-unknown", "only warn of checks that cannot be judged, if some can",
              allow_unknown);
  parser.option("--pair", "OLD=NEW",
                "compare OLD of the run before with NEW of the run after: two targets, or two "
                "files of profiles; repeatable",
                [&how](const std::string& text) { how.pairs.push_back(text); });
  parser.option(
      "--scale", "SCALE",
      "how to compare profiles: total, rate or share. The default is total; rate is per second",
      [&how](const std::string& name) {
        how.scale = static_cast<model::ProfileScale>(
            parse_choice(name, {model::kScaleNames.begin(), model::kScaleNames.end()}));
      });
  add_row_options(parser, load.by, top);
  add_output_options(parser, options, render::kComparison);
  parser.after_parse([&] { remark_on_text_options(parser, options); });
  const auto files = parse_files(parser, arguments);
  if (!files) return 0;
  if (files->size() != 2) {
    throw usage_error(
        "diff takes two files, and got " + format_count(files->size()),
        "Write readlat diff BEFORE AFTER. readlat report can merge several into one.");
  }
  protect_inputs(options, *files);

  ReportWriter writer(options, {.top = top});
  const auto before = saved::load_runs({files->front()}, load);
  const auto after = saved::load_runs({files->back()}, load);
  const auto comparison = model::compare(before, after, gates, how);
  if (comparison.profiles.empty() && !comparison.stacks && !parser.values("--scale").empty())
    notice("--scale has no effect without two profiles");
  if (!comparison.profiles.empty() && load.by)
    notice("--by has no effect on profiles, which diff compares by function");
  if (!(before.latency && after.latency) && comparison.profiles.empty() && !how.pairs.empty())
    notice("--pair has no effect on counters");
  for (const auto& note : comparison.notes) warn(note);
  writer.write(comparison);
  if (!gates.empty() && comparison.checks() == 0) throw Error("the runs hold nothing to check");
  return gate_status(comparison, allow_unknown);
}

}  // namespace readlat::cli
