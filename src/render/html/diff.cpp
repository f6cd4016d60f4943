#include "render/diff.h"

#include <algorithm>
#include <utility>

#include "base/units.h"
#include "model/merge.h"
#include "render/html/charts.h"
#include "render/html/document.h"
#include "render/profile.h"
#include "render/words/reasons.h"

namespace readlat::render {
namespace {

/// Rows after these are only in the table of all rows, and reasons after these are only counted.
constexpr size_t kMaxDiffSections = 20;

constexpr const char* kBoundsCaption =
    "The true change lies within its bounds, allowing for chance and for the buckets' width. A "
    "figure has none if it is exact, or if the calls are too few.";

/// `attributes` are for the first cells of the first rows.
std::string change_table_html(const ChangeTable& source,
                              const std::vector<std::string>& attributes = {}) {
  if (source.rows.empty()) return "";
  auto names = source.names;
  std::ranges::replace(names, std::string(), std::string("figure"));  // A button needs a label.
  html::Table table(names, source.numbers, source.remarks);
  for (size_t i = 0; i < source.rows.size(); ++i) {
    std::vector<html::Cell> cells;
    for (const Figure& figure : source.rows[i]) {
      const size_t column = cells.size();
      if (column < source.names.size() || column >= source.names.size() + source.numbers.size()) {
        cells.push_back(html::text_cell(figure.text));
      } else {
        cells.push_back(figure.text == "-" ? html::missing_cell()
                                           : html::number_cell(figure.value, figure.text));
      }
    }
    if (i < attributes.size()) cells[0] = html::with_attributes(cells[0], attributes[i]);
    table.add(cells);
  }
  return table.html();
}

std::string finding_html(const std::string& text) {
  return text.empty() ? "" : "<p class=\"finding\">" + html::escape(text) + "</p>\n";
}

/// "Before and after: vfs_read, cpu-clock".
std::string diff_subject(const model::Comparison& comparison) {
  std::set<std::string> names;
  for (const auto& row : comparison.rows) names.insert(row.id.target.name);
  for (const auto& change : comparison.profiles)
    names.insert(change.profiles.back().sampling.event);
  return "Before and after" +
         (names.empty() ? "" : ": " + model::list_briefly({names.begin(), names.end()}));
}

/// `picture_markup` follows the first sentences.
std::string reason_section(const Reason& reason, std::string picture_markup = "") {
  std::string markup;
  for (const auto& [text, table, title, caption] : reason.passages) {
    markup += finding_html(text);
    markup += std::exchange(picture_markup, "");
    if (table.rows.empty()) continue;
    markup += title.empty() ? change_table_html(table)
                            : html::figure(title, change_table_html(table), caption);
  }
  return html::section(reason.title, "", markup);
}

std::string list_html(const std::vector<std::string>& lines, const std::string& kind) {
  std::string items;
  for (const auto& line : lines) items += html::element("li", line);
  return items.empty() ? "" : "<ul class=\"" + kind + "\">" + items + "</ul>\n";
}

std::string compared_run(const model::RunInfo& info) {
  return info.host + " (" + info.kernel + "), " + html::date_and_time(info.start_ms) + ", " +
         format_seconds(info.seconds);
}

std::string compared_rows_html(const model::Comparison& comparison) {
  std::string markup;
  if (const auto overview = overview_table(comparison, SIZE_MAX); !overview.rows.empty()) {
    std::vector<std::string> charts;
    for (const auto& row : comparison.rows) {
      if (charts.size() < html::Table::kMaxRows && (!row.before.empty() || !row.after.empty()))
        charts.push_back(html::overlay_attributes(row.before, row.after));
    }
    std::string subtitle = "select one to chart it";
    if (comparison.rows.size() > kMaxDiffSections)
      subtitle += "; the first " + std::to_string(kMaxDiffSections) + " follow in full";
    markup =
        html::section("All rows", subtitle,
                      finding_html(overview_sentence(comparison)) +
                          html::with_overlay_of_selected_row(change_table_html(overview, charts)));
  }
  for (size_t i = 0; i < std::min(comparison.rows.size(), kMaxDiffSections); ++i) {
    const auto& row = comparison.rows[i];
    const bool has_calls = !row.before.empty() || !row.after.empty();
    auto title = row_title(row.id, row.by);
    if (!has_calls && title.starts_with("counters")) title[0] = 'C';
    markup += html::section(
        title, "",
        (has_calls ? html::overlay_chart(row.before, row.after) : "") +
            html::figure("Figures", change_table_html(figures_table(row)), kBoundsCaption));
  }
  return markup;
}

}  // namespace

std::string diff_html(const model::Comparison& comparison) {
  std::string body = list_html(comparison.notes, "notes");
  if (comparison.checks() > 0) {
    body += html::section(verdict_heading(comparison), "",
                          change_table_html(checks_table(comparison, SIZE_MAX)));
  }
  for (const auto& reason : reasons_of(comparison, kMaxDiffSections))
    body += reason_section(reason);
  body += compared_rows_html(comparison);
  if (const auto& stacks = comparison.stacks) {
    body += html::section("Time by stack", "",
                          differential_flame_graph_element(stacks->front(), stacks->back(),
                                                           model::scale_name(comparison.scale)));
  }
  for (const auto& change : comparison.profiles) {
    const auto& [before, after] = change.profiles;
    body += reason_section(
        profile_reason(change, SIZE_MAX),
        differential_flame_graph_element(before, after, model::scale_name(comparison.scale)));
  }
  if (!comparison.pairings.empty()) {
    body += html::section("What was paired", "",
                          list_html(pairing_lines(comparison, html::Table::kMaxRows), "pairs"));
  }
  return html::document(
      diff_subject(comparison) + " on " + comparison.after.host,
      html::header(diff_subject(comparison), {{"Before", compared_run(comparison.before)},
                                              {"After", compared_run(comparison.after)}}),
      body);
}

}  // namespace readlat::render
