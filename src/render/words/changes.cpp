#include "render/words/changes.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/strings.h"
#include "base/units.h"
#include "render/words/labels.h"

namespace readlat::render {
namespace {

using model::Estimate;
using model::Verdict;

/// Empty where the change is exact, or nothing bounds it.
std::string bounds_text(const std::optional<Estimate>& change) {
  if (!change || change->low == change->high) return "";
  // A change from a figure that may have been 0 has an infinite bound.
  const bool has_low = change->low && std::isfinite(*change->low);
  const bool has_high = change->high && std::isfinite(*change->high);
  if (!has_high) return has_low ? "at least " + signed_percent(*change->low) : "";
  if (!has_low) return "at most " + signed_percent(*change->high);
  return signed_percent(*change->low) + " to " + signed_percent(*change->high);
}

std::string amount_text(const std::optional<Estimate>& amount, const std::string& unit) {
  if (!amount) return "-";
  const double value = amount->value;
  const auto whole = static_cast<uint64_t>(std::min(std::round(value), 1.8e19));
  if (unit == "ns") return format_ns(whole);
  const bool fraction = value < 1000 && value != std::floor(value);
  return (fraction ? fmt::format("{:.4g}", value) : format_count(whole)) +
         (unit.empty() ? "" : " " + unit);
}

/// Whether it is a count of calls, of which more may be in an overflow row.
bool may_be_more(const model::FigureChange& figure, const std::optional<Estimate>& amount) {
  return figure.name == "calls" && amount && amount->high > amount->value;
}

Figure amount_figure(const model::FigureChange& figure, const std::optional<Estimate>& amount) {
  return {amount ? amount->value : 0,
          amount_text(amount, figure.unit) + (may_be_more(figure, amount) ? "+" : "")};
}

Figure change_figure(const std::optional<Estimate>& change) {
  return change ? Figure{change->value,
                         std::isinf(change->value) ? "new" : signed_percent(change->value)}
                : Figure{.text = "-"};
}

/// A row that seems new or gone may only have moved from or to an overflow row.
Figure change_figure(const model::FigureChange& figure) {
  for (const auto* amount : {&figure.before, &figure.after}) {
    if (may_be_more(figure, *amount) && (*amount)->value == 0) return {.text = "?"};
  }
  return change_figure(figure.change());
}

}  // namespace

bool is_main_latency(const model::FigureChange& figure) {
  return is_one_of(figure.name, "p50 p99 mean");
}

std::string signed_percent(double change) {
  if (change == 0) return "0%";
  const double size = std::abs(change * 100);
  return fmt::format("{:+.{}f}%", change * 100, size < 0.995 ? 2 : (size < 99.95 ? 1 : 0));
}

std::string row_title(const model::RowId& id, const std::vector<std::string>& by) {
  auto title = id.target.backend.empty() ? id.target.name : target_title(id.target);
  const auto cells = key_words(id, by);
  for (size_t i = 0; i < cells.size(); ++i) title += fmt::format(", {} {}", by[i], cells[i]);
  return title;
}

std::string run_words(const model::RunInfo& info) {
  return fmt::format("{} ({}), {}, {}", info.host, info.kernel, format_utc(info.start_ms),
                     format_seconds(info.seconds));
}

std::vector<std::string> pairing_lines(const model::Comparison& comparison, size_t most) {
  std::vector<std::string> lines;
  for (const auto& [what, before, after] : comparison.pairings) {
    if (lines.size() == most) {
      lines.push_back(more_line(comparison.pairings.size(), most, "pair"));
      break;
    }
    lines.push_back(
        fmt::format("Paired {}{} with {}", what == "target" ? "" : what + ' ', before, after));
  }
  return lines;
}

ChangeTable figures_table(const model::RowChange& row) {
  const bool has_bounds = std::ranges::any_of(
      row.figures, [](const auto& figure) { return !bounds_text(figure.change()).empty(); });
  ChangeTable table{{""}, {"before", "after", "change"}};
  if (has_bounds) table.remarks.emplace_back("bounds");
  for (const auto& figure : row.figures) {
    auto& cells = table.rows.emplace_back(
        std::vector{Figure{.text = figure.name}, amount_figure(figure, figure.before),
                    amount_figure(figure, figure.after), change_figure(figure)});
    if (has_bounds) cells.push_back({.text = bounds_text(figure.change())});
  }
  return table;
}

ChangeTable overview_table(const model::Comparison& comparison, size_t most) {
  constexpr std::array kMarks{"▼ ", "", "▲ "};
  ChangeTable table{{"target"}, {"calls", "p50", "p99", "mean"}};
  for (const auto& row : comparison.rows) {
    if (table.rows.size() == most) break;
    if (row.before.empty() && row.after.empty()) continue;
    if (table.rows.empty()) table.names.insert(table.names.end(), row.by.begin(), row.by.end());
    const auto& target = row.id.target;
    auto& cells = table.rows.emplace_back(
        std::vector{Figure{.text = target.substitute_for ? target_title(target) : target.name}});
    for (auto& key : with_short_stacks(key_words(row.id, row.by), row.by))
      cells.push_back({.text = std::move(key)});
    for (const auto& name : table.numbers) {
      const auto& figure = *std::ranges::find(row.figures, name, &model::FigureChange::name);
      const Figure change = change_figure(figure);
      cells.push_back(
          {change.value, fmt::format("{}{} → {}{}", kMarks.at(figure.clear_direction() + 1),
                                     amount_figure(figure, figure.before).text,
                                     amount_figure(figure, figure.after).text,
                                     figure.change() ? " (" + change.text + ")" : "")});
    }
  }
  return table;
}

std::string overview_sentence(const model::Comparison& comparison) {
  size_t rows = 0;
  size_t slower = 0;
  size_t faster = 0;
  for (const auto& row : comparison.rows) {
    if (row.before.empty() || row.after.empty()) continue;
    const auto has = [&row](int direction) {
      return std::ranges::any_of(row.figures, [direction](const auto& figure) {
        return is_main_latency(figure) && figure.clear_direction() == direction;
      });
    };
    ++rows;
    slower += has(1) ? 1 : 0;
    faster += has(-1) ? 1 : 0;
  }
  if (rows == 0) return "";
  return fmt::format("Of the {} in both runs, {} clearly got slower (▲) and {} faster (▼).",
                     format_count(rows, "row"), format_count(slower), format_count(faster));
}

const char* verdict_word(Verdict verdict) {
  constexpr std::array kWords{"pass", "UNPROVEN", "UNKNOWN", "FAIL"};
  return kWords.at(static_cast<size_t>(verdict));
}

std::string gate_words(const model::Gate& gate) {
  return fmt::format("{}>{:g}%", gate.figure, gate.limit * 100);
}

std::string check_finding(const model::Check& check) {
  if (!check.reason.empty()) return check.reason;
  const auto bounds = bounds_text(check.change);
  return change_figure(check.change).text + (bounds.empty() ? "" : " (" + bounds + ")");
}

ChangeTable checks_table(const model::Comparison& comparison, size_t most) {
  ChangeTable table{.names = {"verdict", "check", "row", "change"}};
  for (const Verdict verdict :
       {Verdict::kFail, Verdict::kUnknown, Verdict::kUnproven, Verdict::kPass}) {
    for (const auto& row : comparison.rows) {
      for (const auto& check : row.checks) {
        if (check.verdict != verdict || table.rows.size() == most) continue;
        table.rows.push_back({{.text = verdict_word(verdict)},
                              {.text = gate_words(check.gate)},
                              {.text = row_title(row.id, row.by)},
                              {.text = check_finding(check)}});
      }
    }
  }
  return table;
}

std::string checks_summary(const model::Comparison& comparison) {
  std::string text = format_count(comparison.checks(), "check");
  const char* separator = ": ";
  for (const auto& [verdict, words] :
       {std::pair(Verdict::kFail, "failed"), std::pair(Verdict::kUnknown, "could not be judged"),
        std::pair(Verdict::kUnproven, "over the limit, but unproven"),
        std::pair(Verdict::kPass, "passed")}) {
    if (comparison.count(verdict) == 0) continue;
    text += fmt::format("{}{} {}", separator, format_count(comparison.count(verdict)), words);
    separator = "; ";
  }
  return text;
}

std::string verdict_heading(const model::Comparison& comparison) {
  const Verdict worst = comparison.rows.front().worst();
  return fmt::format("{} ({})", worst == Verdict::kPass ? "PASS" : verdict_word(worst),
                     checks_summary(comparison));
}

std::string more_line(size_t all, size_t shown, const std::string& noun) {
  if (all <= shown) return "";
  return fmt::format("... and {} (see --top)", format_count(all - shown, "more " + noun));
}

}  // namespace readlat::render
