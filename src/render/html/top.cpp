#include <fmt/core.h>

#include <algorithm>

#include "base/strings.h"
#include "base/units.h"
#include "render/html/causes.h"
#include "render/html/charts.h"
#include "render/html/parts.h"
#include "render/html/sections.h"
#include "render/words/blame.h"
#include "render/words/top.h"

namespace readlat::render::html {
namespace {

using model::LatencyReport;
using model::Ranking;
using model::TopLine;

/// This many lines can be opened on their causes and their histogram. The findings start open.
constexpr size_t kLinesInDetail = 50;
constexpr size_t kCausesInDetail = 8;

std::string findings_section(const Ranking& ranking, const LatencyReport& report) {
  std::string markup;
  for (const size_t place : ranking.findings) {
    const TopFinding finding = top_finding(ranking.lines[place], ranking, report);
    markup += element("strong", finding.text + '.') +
              "<p>To learn more: " + element("code", finding.next) + "</p>";
  }
  if (markup.empty()) markup = element("strong", no_finding_words(ranking, report));
  return "<section class=\"verdict\">" + markup + "</section>\n";
}

std::string lines_section(const Ranking& ranking, const LatencyReport& report) {
  if (ranking.lines.empty()) return "";
  model::Histogram all;
  for (const TopLine& line : ranking.lines) all.merge(line.latency);
  std::vector<std::string> figures, others{"main cause"};
  for (const TopColumn& column : top_columns()) figures.emplace_back(column.title);
  if (!all.empty()) others.push_back(format_ns(all.min_ns) + " to " + format_ns(all.max_ns));
  Table table(top_name_titles(ranking), figures, others);
  for (const TopLine& line : ranking.lines) {
    std::vector<Cell> cells;
    if (!table.full()) {
      for (const auto& name : top_names(line, ranking)) cells.push_back(text_cell(name));
      for (const TopColumn& column : top_columns()) {
        const auto it = column.figure(line, report.info.seconds);
        cells.push_back(it ? number_cell(it->value, it->text) : missing_cell());
      }
      cells.push_back(text_cell(top_cause(line)));
      if (!all.empty()) cells.push_back(shape_cell(line.latency));
    }
    table.add(cells);
  }
  return section("Time lost", format_count(ranking.lines.size(), "row"),
                 table.html() + element("p", join(top_legend(ranking.lines, report), " ")));
}

std::string stuck_section(const LatencyReport& report) {
  const auto calls = stuck_calls(report);
  if (calls.empty()) return "";
  std::string markup;
  for (size_t i = 0; i < std::min(calls.size(), Table::kMaxRows); ++i)
    markup += stack_details(stuck_words(*calls[i]), calls[i]->wait.value_or(model::Wait()), false);
  return section("Stuck when the run ended", format_count(calls.size(), "call"), markup);
}

std::string causes_figure(const model::Delays& delays) {
  auto blames = model::divide_blame(delays);
  std::ranges::stable_sort(blames, std::greater(), &model::Blame::share);
  blames.resize(std::min(blames.size(), kCausesInDetail));
  std::string markup;
  for (const model::Blame& blame : blames) {
    const auto summary = fmt::format("{}: {}; the longest took {}", format_share(blame.share),
                                     blame_details(blame), format_ns(blame.time.longest_ns));
    markup += stack_details(summary, blame.main->wait, markup.empty());
  }
  return markup.empty() ? "" : figure("Causes of the lost time", markup, "");
}

/// "app in flock".
std::string line_title(const TopLine& line, const Ranking& ranking) {
  auto names = top_names(line, ranking);
  const std::string call = names.back();
  names.pop_back();
  return names.empty() ? call : join(names, ", ") + " in " + call;
}

std::string line_details(const TopLine& line, const Ranking& ranking, const LatencyReport& report,
                         bool open) {
  const LineExplanation words = explain_top_line(line, ranking, report);
  std::string markup = "<div>" + escape(words.sentence) + "</div>";
  if (!words.next.empty()) markup += "<p>To learn more: " + element("code", words.next) + "</p>";
  markup += causes_figure(line.delays());
  if (!line.latency.empty()) markup += distribution_figure(line.latency);
  return fmt::format(
      "<details class=\"top-line\"{}><summary>{} {}</summary>{}</details>\n", open ? " open" : "",
      escape(line_title(line, ranking)),
      element("small", format_count(line.latency.count(), "call") +
                           (line.lost ? ", " + format_ns(line.lost_ns()) + " lost" : "")),
      markup);
}

std::string details_section(const Ranking& ranking, const LatencyReport& report) {
  if (ranking.lines.empty()) return "";
  auto places = ranking.findings;
  for (size_t i = 0; i < ranking.lines.size() && places.size() < kLinesInDetail; ++i) {
    if (std::ranges::count(places, i) == 0) places.push_back(i);
  }
  std::string markup;
  for (size_t i = 0; i < places.size(); ++i) {
    const bool open = i == 0 || i < ranking.findings.size();
    markup += line_details(ranking.lines[places[i]], ranking, report, open);
  }
  const auto all = format_count(ranking.lines.size(), "row");
  return section("Causes of each row",
                 places.size() < ranking.lines.size()
                     ? fmt::format("the first {} of {}", places.size(), all)
                     : all,
                 markup);
}

}  // namespace

std::string top_sections(const LatencyReport& report) {
  const Ranking ranking = model::rank_delays(report);
  return findings_section(ranking, report) + lines_section(ranking, report) +
         stuck_section(report) + details_section(ranking, report);
}

}  // namespace readlat::render::html
