#include "render/html/rows.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/strings.h"
#include "base/units.h"
#include "model/merge.h"
#include "render/html/charts.h"
#include "render/words/labels.h"

namespace readlat::render::html {
namespace {

constexpr const char* kOtherMeaning =
    "The run had more keys than --max-keys, so the calls of the rest went to (other). Such a row "
    "keeps the keys that it can, and gives up those with the most values. Raise --max-keys.";
constexpr const char* kLackingMeaning =
    "The (other) total holds calls whose value of this key was given up, so each total with a + "
    "may be too low. Raise --max-keys.";
constexpr const char* kMixedMeaning =
    "A total over several targets has no percentiles. Select it to see those of each target.";

Cell with_hint(const Cell& cell, bool applies, std::string_view hint) {
  return applies ? with_attributes(cell, " title=\"" + escape(hint) + '"') : cell;
}

/// What the tables of totals may take together.
constexpr size_t kMaxTotalsBytes = 1'200'000;

const std::string& partial_meaning() {
  static const std::string sentence = 'A' + std::string(kPartialRowsLine).substr(1) + '.';
  return sentence;
}

std::string meanings(bool other, bool partial) {
  if (!other && !partial) return "";
  return "<ul class=\"notes\">" + (other ? element("li", kOtherMeaning) : "") +
         (partial ? element("li", partial_meaning()) : "") + "</ul>";
}

Cell figure_cell(const RowColumn& column, const model::Row& row) {
  const auto it = column.figure(row);
  if (!it) return missing_cell();
  return with_hint(number_cell(it->value, it->text, it->share), row.partial && column.id == "calls",
                   partial_meaning());
}

class RowTables {
 public:
  RowTables(const model::LatencyReport& report, const RowIndex& index,
            const model::TargetExplanations& explained)
      : report_(report),
        index_(index),
        columns_(row_columns(index.rows, report, explained)),
        first_key_(report.targets.size() > 1 ? 0 : 1),
        tail_from_histograms_(explained.empty()) {
    const auto all = report.total();
    shape_title_ = format_ns(all.min_ns) + " to " + format_ns(all.max_ns);
    for (size_t key = first_key_; key < index.totals.size(); ++key)
      key_names_.push_back(key == 0 ? "target" : report.by[key - 1]);
  }

  std::string totals_section() const {
    if (key_names_.size() < 2) return "";
    std::string buttons;
    std::string tables;
    // The keys that the user asked for come first, and the target last.
    for (size_t i = 1; i <= key_names_.size(); ++i) {
      const size_t key = i % index_.totals.size();
      const bool shown = i == 1;
      buttons += fmt::format(R"(<button class="button" aria-pressed="{}">by {}</button>)", shown,
                             escape(key_names_[key - first_key_]));
      tables += fmt::format(R"(<div class="totals" data-key="{}"{}>{}</div>)", key,
                            shown ? "" : " hidden", totals_table(key));
    }
    return following_section(
        "Totals", "select one to see its rows",
        R"(<div class="choices" role="group" aria-label="Key">)" + buttons + "</div>" + tables);
  }

  std::string rows_section() const {
    if (key_names_.empty() && !has_events(index_.rows[0])) return "";
    Table table(key_names_, titles_of(columns_), {shape_title_});
    for (const RowEntry* row : index_.rows)
      table.add(table.full() ? std::vector<Cell>() : row_cells(*row));
    const auto markup =
        fmt::format(R"(<div class="rows"{}>{}</div>)",
                    tail_from_histograms_ ? " data-tail-follows" : "", table.html());
    return following_section(
        key_names_.empty() ? "All calls" : "By " + model::list_briefly(key_names_),
        format_count(index_.rows.size(), "row") +
            (key_names_.empty() ? "" : "; select one to chart it"),
        markup + meanings(report_.overflowed_calls() > 0, report_.partial_rows() > 0) +
            element("p", tail_meaning()));
  }

 private:
  static std::vector<std::string> titles_of(const std::vector<RowColumn>& columns) {
    std::vector<std::string> titles(columns.size());
    std::ranges::transform(columns, titles.begin(), &RowColumn::id);
    return titles;
  }

  std::string tail_meaning() const {
    return std::string("“Of tail” is a row's share of the calls above the overall p99") +
           (tail_from_histograms_
                ? "."
                : ", or of its verdict's tail where a verdict covers several rows.");
  }

  std::vector<Cell> row_cells(const RowEntry& entry) const {
    const auto& [id, row] = entry;
    std::vector<Cell> cells;
    if (first_key_ == 0) cells.push_back(text_cell(target_name(id.target)));
    const auto names = key_words(id, report_.by);
    for (size_t i = 0; i < names.size(); ++i)
      cells.push_back(with_hint(text_cell(names[i]), id.has_given_up(i), kOtherMeaning));
    for (const auto& column : columns_) cells.push_back(figure_cell(column, row));
    cells.push_back(shape_cell({}));
    return cells;
  }

  std::string totals_table(size_t key) const {
    const auto& totals = index_.totals[key];
    const auto any = [&](auto test) { return std::ranges::any_of(totals, test); };
    // Otherwise no total has a distribution.
    const bool has_shapes = any(&KeyTotal::target);
    auto columns = columns_;
    std::erase_if(columns, [&](const RowColumn& column) {
      return !is_one_of(column.id, has_shapes ? "calls total p50 p99 max" : "calls total max");
    });
    auto titles = titles_of(columns);
    titles.emplace_back("rows");
    Table table({key_names_[key - first_key_]}, titles,
                has_shapes ? std::vector{shape_title_} : std::vector<std::string>());
    table.limit_to(kMaxTotalsBytes / key_names_.size());
    for (const KeyTotal& total : totals) {
      std::vector cells{with_hint(text_cell(total.name), total.given_up, kOtherMeaning)};
      for (const auto& column : columns) {
        const bool mixed = total.target == nullptr && is_one_of(column.id, "p50 p99");
        cells.push_back(mixed ? missing_cell() : figure_cell(column, total.sum));
      }
      cells.push_back(count_cell(total.rows));
      if (has_shapes) cells.push_back(shape_cell({}));
      table.add(cells);
    }
    return table.html() + (any(&KeyTotal::given_up) ? element("p", kLackingMeaning) : "") +
           (any([](auto& it) { return it.target == nullptr; }) ? element("p", kMixedMeaning) : "");
  }

  const model::LatencyReport& report_;
  const RowIndex& index_;
  std::vector<RowColumn> columns_;
  /// A single target gets no column.
  size_t first_key_;
  /// A verdict's tail is not kept over time.
  bool tail_from_histograms_;
  std::vector<std::string> key_names_;
  std::string shape_title_;
};

}  // namespace

std::string row_sections(const model::LatencyReport& report, const RowIndex& index,
                         const model::TargetExplanations& explained) {
  if (index.rows.empty()) return "";
  const RowTables tables(report, index, explained);
  return tables.totals_section() + tables.rows_section();
}

}  // namespace readlat::render::html
