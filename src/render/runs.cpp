#include "render/runs.h"

#include <fmt/core.h>

#include <utility>

#include "base/units.h"
#include "model/merge.h"
#include "readlat/error.h"
#include "render/counters.h"
#include "render/csv/latency.h"
#include "render/html/page.h"
#include "render/json/latency.h"
#include "render/profile.h"
#include "render/words/labels.h"

namespace readlat::render {
namespace {

void runs_json(const model::Runs& runs, const Sink& sink) {
  if (runs.latency) sink(latency_json(*runs.latency));
  for (const auto& report : runs.counters) sink(counters_json(report));
  for (const auto& profile : runs.samples) profile_json(profile, sink);
  for (const auto& list : runs.events) sink(events_json(list));
}

std::string origin_line(const model::RunInfo& info) {
  if (info.scope == model::Scope::kInterval) return "";
  return fmt::format("{} ({}), {}\n", info.host, info.kernel, format_utc(info.start_ms));
}

}  // namespace

bool RunsRenderer::only_stacks() const {
  return format_ == "folded" || format_ == "flamegraph" || format_ == "pprof";
}

std::string RunsRenderer::text(const model::Runs& runs) {
  std::string all;
  const auto add = [&](const model::RunInfo& info, const std::string& part) {
    all +=
        (std::exchange(started_, !part.ends_with("\n\n")) ? "\n" : "") + origin_line(info) + part;
  };
  if (runs.latency) add(runs.latency->info, latency_text(*runs.latency, text_));
  for (const auto& report : runs.counters)
    add(report.info, counters_text(report, text_.time_of_day) + unsupported_text(report));
  for (const auto& profile : runs.samples) add(profile.info, profile_text(profile, text_.top));
  for (const auto& list : runs.events) add(list.info, events_text(list));
  return all;
}

std::string RunsRenderer::csv(const model::Runs& runs) {
  if (runs.latency) {
    return (std::exchange(started_, true) ? "" : latency_csv_header(*runs.latency)) +
           latency_csv(*runs.latency);
  }
  if (runs.counters.empty()) {
    throw Error("--format csv is for latencies and counters, and the runs hold neither",
                runs.samples.empty() ? "Use text, json or html." : "Use folded, or json.");
  }
  if (runs.counters.size() > 1) {
    throw Error("CSV cannot tell apart counters that are not merged", "Use text, json or html.");
  }
  // As from readlat stat, lines with a time are not followed by a total, which has other fields.
  const auto& report = runs.counters.front();
  const bool interval = report.info.scope == model::Scope::kInterval;
  timed_lines_ |= interval;
  return timed_lines_ == interval ? counters_fields(report, ",") : "";
}

void RunsRenderer::stacks(const model::Runs& runs, const Sink& sink) const {
  if (runs.samples.empty()) {
    throw Error(fmt::format("--format {} is for samples, and the runs hold none", format_),
                "Use text, json or html, or save a run of readlat sample.");
  }
  if (runs.samples.size() > 1) {
    throw Error(fmt::format("--format {} has room for one event at one rate", format_),
                "Give only runs that were sampled alike, or use --format html.");
  }
  const auto& profile = runs.samples.front();
  if (format_ == "folded") return profile_folded(profile, sink);
  sink(format_ == "pprof" ? profile_pprof(profile) : flame_graph_file(profile));
}

void RunsRenderer::render(const model::Runs& runs, const Sink& sink) {
  if (only_stacks()) return stacks(runs, sink);
  if (format_ == "json") return runs_json(runs, sink);
  sink(format_ == "csv" ? csv(runs) : format_ == "html" ? html_page(runs) : text(runs));
}

std::vector<std::string> RunsRenderer::omissions(const model::Runs& runs) const {
  if (!only_stacks() && format_ != "csv") return {};
  std::vector<std::string> kinds;
  if (runs.latency && only_stacks()) kinds.emplace_back("latencies");
  if (!runs.counters.empty() && (only_stacks() || runs.latency)) kinds.emplace_back("counters");
  if (!runs.samples.empty() && !only_stacks()) kinds.emplace_back("samples");
  if (!runs.events.empty()) kinds.emplace_back("events");

  std::vector<std::string> notes;
  if (!kinds.empty()) {
    notes.push_back(
        fmt::format("--format {} leaves out the {}", format_, model::list_briefly(kinds)));
  }
  if (only_stacks()) {
    notes.push_back(profile_ledger(runs.samples.at(0)));
  } else if (runs.latency) {
    for (const auto& target : runs.latency->targets) {
      if (target.substitute_for) notes.push_back("this is of " + target_title(target));
    }
    notes.push_back(ledger_line(runs.latency->ledger));
  }
  return notes;
}

}  // namespace readlat::render
