#include <fmt/core.h>

#include <algorithm>

#include "base/units.h"
#include "model/latency/loss_causes.h"
#include "model/latency/stacks.h"
#include "model/merge.h"
#include "render/html/parts.h"
#include "render/html/rows.h"
#include "render/html/sections.h"
#include "render/html/summary.h"
#include "render/profile.h"
#include "render/words/labels.h"
#include "render/words/top.h"

namespace readlat::render::html {
namespace {

using model::LatencyReport;

/// What the sections on latency may take, with their data. It leaves room in a page of 5 MB for the
/// scripts, the styles and the summaries.
constexpr size_t kMaxLatencyBytes = 4'700'000;

std::string stacks_section(const LatencyReport& report) {
  const auto profile = model::profile_by_stack(report);
  return profile ? section("Time by stack", "", flame_graph_element(*profile)) : "";
}

std::string loss_list(const model::Ledger& ledger, const LatencyReport& report) {
  std::string items;
  for (const auto& [reason, count] : ledger.lost) {
    std::string words = reason;
    std::ranges::replace(words, '_', ' ');
    items += "<li>" + element("b", format_count(count, "call")) +
             escape(" (" + words + "): " + model::explain_loss(reason, report)) + "</li>";
  }
  return items.empty() ? "" : "<ul class=\"losses\">" + items + "</ul>";
}

std::string ledger_section(const LatencyReport& report) {
  const auto ledger = report.top ? top_ledger(report) : report.ledger;
  const char* lost = report.top ? kNotTimed : "lost";
  // The line is left out if the tiles and the list say all that it does.
  const bool eventful = ledger.oldest_in_flight_ns || ledger.unmatched_returns > 0 ||
                        !ledger.dropped.conditions.empty();
  const auto* bound = ledger.in_flight_at_most && ledger.in_flight > 0 ? "≤ " : "";
  return section("Ledger", "what became of every call",
                 tiles({{"entered", format_count(ledger.entered)},
                        {"recorded", format_count(ledger.recorded)},
                        {"still running", bound + format_count(ledger.in_flight)},
                        {lost, format_count(ledger.total_lost())},
                        {"probes skipped",
                         ledger.kernel_missed ? format_count(*ledger.kernel_missed) : "unknown"}}) +
                     (eventful ? element("p", ledger_line(ledger, lost) + '.') : "") +
                     loss_list(ledger, report));
}

}  // namespace

std::string latency_sections(const LatencyReport& report, const model::HeatMap& heat_map) {
  if (report.top) return top_sections(report) + ledger_section(report);
  const auto explained = model::explain_targets(report);
  const auto [verdicts, evidence] = explain_sections(report, explained);
  const RowIndex index(report);
  const auto details = cpu_holders_section(report) + evidence + stacks_section(report) +
                       row_sections(report, index, explained) + calls_sections(report, explained) +
                       ledger_section(report);
  const LatencyData data(report, index, heat_map,
                         kMaxLatencyBytes - std::min(details.size(), kMaxLatencyBytes));
  return verdicts + summary_sections(report, index, heat_map, data) + details +
         (index.rows.empty() ? "" : data.markup());
}

std::vector<std::string> latency_warnings(const LatencyReport& report) {
  std::map<std::string, std::vector<std::string>> substitutes;
  for (const auto& target : report.targets) {
    if (!target.substitute_for) continue;
    substitutes[target.substitute_reason ? ": " + *target.substitute_reason : ""].push_back(
        target.name + " for " + *target.substitute_for);
  }
  auto warnings = omissions(report);
  if (!report.top) std::erase(warnings, kPartialRowsLine);  // It is below the table of rows.
  std::ranges::move(model::describe_overflows(report), std::back_inserter(warnings));
  for (const auto& [reason, names] : substitutes) {
    warnings.push_back(
        fmt::format("a substitute was timed ({}){}", model::list_briefly(names), reason));
  }
  if (report.ledger.lost_too_many()) {
    warnings.push_back(fmt::format(
        "{} of the calls were lost, and are in no histogram; the ledger says why, and what to do",
        format_share(report.ledger.lost_share())));
  }
  if (report.ledger.kernel_skipped_too_many()) {
    warnings.push_back(fmt::format("the kernel skipped {}, so calls are missing.{}",
                                   format_count(report.ledger.skipped_unseen, "probe"),
                                   model::remedy_for_skips(report)));
  }
  return warnings;
}

}  // namespace readlat::render::html
