#include "render/formats.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/merge.h"
#include "render/profile.h"
#include "render/words/columns.h"
#include "render/words/labels.h"

namespace readlat::render {
namespace {

constexpr unsigned kEveryReport = kLatency | kSlowCalls | kCounters | kProfile | kEventList |
                                  kComparison | kSavedRuns | kIntervals | kTop;
constexpr unsigned kStacks = kLatency | kOnlyStacks | kProfile | kSavedRuns | kFiguresOnly;

const std::vector<Format>& formats() {
  using std::chrono_literals::operator""ms;
  static const std::vector<Format> table{
      {"text", kEveryReport | kForPeople, kTextWriter},
      {"json", kEveryReport, kJsonWriter, {".json", ".jsonl"}},
      {"csv", kLatency | kCounters | kSavedRuns | kIntervals | kFiguresOnly, kCsvWriter, {".csv"}},
      {"html",
       kLatency | kCounters | kProfile | kComparison | kSavedRuns | kTop,
       kHtmlWriter,
       {".html", ".htm"},
       500ms},
      {"markdown", kComparison | kForPeople, kMarkdownWriter, {".md", ".markdown"}},
      {"folded", kStacks, kFoldedWriter, {".folded"}},
      {"flamegraph", kStacks | kComparison, kFlameGraphWriter, {".svg"}},
      {"pprof", kStacks | kBinary, kPprofWriter, {".pb.gz", ".pprof"}},
      {"script", kProfile | kEachSample | kFiguresOnly, kScriptWriter},
      // No --format offers this one. stat -j chooses it.
      {"perf-json", kFiguresOnly, kPerfJsonWriter}};
  return table;
}

}  // namespace

std::vector<std::string> format_names(Trait trait) {
  std::vector<std::string> names;
  for (const auto& format : formats()) {
    if (format.has(trait)) names.push_back(format.name);
  }
  return names;
}

const Format& format_named(std::string_view name) {
  return formats().at(std::ranges::find(formats(), name, &Format::name) - formats().begin());
}

std::vector<std::string> omissions(const Format& format, const model::Runs& runs) {
  if (!format.has(kFiguresOnly)) return {};
  const bool shows_latency =
      runs.latency && format.has(kLatency) && !(format.has(kOnlyStacks) && !runs.samples.empty());
  std::vector<std::string> kinds;
  if (runs.latency && !shows_latency) kinds.emplace_back("latencies");
  if (!runs.counters.empty() && (shows_latency || !format.has(kCounters)))
    kinds.emplace_back("counters");
  if (!runs.samples.empty() && !format.has(kProfile)) kinds.emplace_back("samples");
  if (shows_latency && std::ranges::any_of(rows_with_calls(*runs.latency), has_events))
    kinds.emplace_back("counts of -e");
  if (shows_latency && std::ranges::any_of(runs.latency->rows, [](const RowEntry& row) {
        return row.second.delays && !row.second.delays->causes.empty();
      }))
    kinds.emplace_back("causes of delays");
  if (shows_latency && runs.latency->top && !runs.latency->running.empty())
    kinds.emplace_back("stuck calls");
  if (shows_latency && format.has(kOnlyStacks) && !runs.latency->by.empty() &&
      std::ranges::count(runs.latency->by, "stack") == 0)
    kinds.emplace_back("keys");
  if (!runs.events.empty()) kinds.emplace_back("events");

  std::vector<std::string> notes;
  if (!kinds.empty()) {
    notes.push_back(
        fmt::format("--format {} leaves out the {}", format.name, model::list_briefly(kinds)));
  }
  if (format.has(kProfile) && !runs.samples.empty())
    notes.push_back(profile_ledger(runs.samples.at(0)));
  if (!shows_latency) return notes;
  for (const auto& target : runs.latency->targets) {
    if (target.substitute_for) notes.push_back("this is of " + target_title(target));
  }
  notes.push_back(ledger_line(runs.latency->ledger));
  return notes;
}

}  // namespace readlat::render
