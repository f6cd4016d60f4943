#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "abi/bucket.h"
#include "base/units.h"
#include "render/diff.h"
#include "render/text/table.h"
#include "render/words/labels.h"

namespace readlat::render {
namespace {

using model::Estimate;
using model::RowChange;
using model::Verdict;

std::string signed_percent(double change) {
  if (std::isinf(change)) return "+inf";
  if (change == 0) return "0%";
  const double size = std::abs(change * 100);
  return fmt::format("{:+.{}f}%", change * 100, size < 0.995 ? 2 : (size < 99.95 ? 1 : 0));
}

/// Empty where the change is exact, or nothing bounds it.
std::string bounds_text(const std::optional<Estimate>& change) {
  if (!change || change->low == change->high) return "";
  if (!change->high) return "at least " + signed_percent(*change->low);
  if (!change->low) return "at most " + signed_percent(*change->high);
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

std::string row_title(const RowChange& row) {
  auto title = row.id.target.backend.empty() ? row.id.target.name : target_title(row.id.target);
  const auto cells = key_words(row.id, row.by);
  for (size_t i = 0; i < cells.size(); ++i) title += fmt::format(", {} {}", row.by[i], cells[i]);
  return title;
}

std::string figures_table(const RowChange& row) {
  const bool bounds = std::ranges::any_of(
      row.figures, [](const auto& figure) { return !bounds_text(figure.change()).empty(); });
  Table table({{"", kLeft}, {"before"}, {"after"}, {"change"}, {bounds ? "bounds" : "", kLeft}});
  for (const auto& figure : row.figures) {
    const auto change = figure.change();
    table.add({figure.name, amount_text(figure.before, figure.unit),
               amount_text(figure.after, figure.unit), change ? signed_percent(change->value) : "-",
               bounds_text(change)});
  }
  return table.text();
}

/// Each side's bars are shares of its own calls, on one scale.
std::string paired_chart(const RowChange& row) {
  constexpr size_t kWidth = 22;
  std::map<unsigned, std::array<double, 2>> shares;
  double most = 0;
  for (const size_t side : {0U, 1U}) {
    const auto& calls = side == 0 ? row.before : row.after;
    std::map<unsigned, uint64_t> counts;
    for (const auto& [bucket, count] : calls.buckets) counts[bucket / BUCKET_STEPS] += count;
    for (const auto& [octave, count] : counts) {
      shares[octave].at(side) = static_cast<double>(count) / static_cast<double>(calls.count());
      most = std::max(most, shares[octave].at(side));
    }
  }
  if (shares.empty()) return "";
  Table table({{"", kLeft}, {"before"}, {"", kLeft}, {"after"}, {"", kLeft}});
  for (unsigned octave = shares.begin()->first; octave <= shares.rbegin()->first; ++octave) {
    const model::Bucket first = octave * BUCKET_STEPS;
    std::vector<std::string> cells{fmt::format(
        "[{}, {})", format_edge(model::bucket_min(first)),
        first >= BUCKET_LAST ? "..." : format_edge(model::bucket_min(first + BUCKET_STEPS)))};
    for (const double share : shares[octave]) {
      const std::string bar(static_cast<size_t>(share / most * kWidth), '@');
      cells.insert(cells.end(), {format_share(share), fmt::format("|{:<{}}|", bar, kWidth)});
    }
    table.add(std::move(cells));
  }
  return '\n' + table.text();
}

std::string check_line(const RowChange& row, const model::Check& check, bool colour) {
  constexpr std::array kWords{"pass", "UNPROVEN", "UNKNOWN", "FAIL"};
  auto word = fmt::format("{:<8}", kWords.at(static_cast<size_t>(check.verdict)));
  if (colour && check.verdict != Verdict::kPass) {
    word = (check.verdict == Verdict::kFail ? "\x1b[1;31m" : "\x1b[33m") + word + "\x1b[0m";
  }
  auto finding = check.reason;
  if (finding.empty()) {
    const auto bounds = bounds_text(check.change);
    finding = signed_percent(check.change->value) + (bounds.empty() ? "" : " (" + bounds + ")");
  }
  return fmt::format("{} {}>{:g}% in {}: {}\n", word, check.gate.figure, check.gate.limit * 100,
                     row_title(row), finding);
}

std::string run_line(const char* side, const model::RunInfo& info) {
  return fmt::format("{} {} ({}), {}, {}\n", side, info.host, info.kernel,
                     format_utc(info.start_ms), format_seconds(info.seconds));
}

}  // namespace

std::string diff_summary(const model::Comparison& comparison) {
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

std::string diff_text(const model::Comparison& comparison, size_t top, bool colour) {
  std::string text = run_line("before:", comparison.before) + run_line("after: ", comparison.after);
  std::string checks;
  for (size_t i = 0; i < comparison.rows.size(); ++i) {
    const auto& row = comparison.rows[i];
    if (i < top) {
      text += fmt::format("\n{}{}{}\n{}{}", colour ? "\x1b[1m" : "", row_title(row),
                          colour ? "\x1b[0m" : "", figures_table(row), paired_chart(row));
    }
    for (const auto& check : row.checks) {
      if (i < top || check.verdict != Verdict::kPass) checks += check_line(row, check, colour);
    }
  }
  if (comparison.rows.size() > top) {
    text += fmt::format("\n... and {} (see --top)\n",
                        format_count(comparison.rows.size() - top, "more row"));
  }
  return comparison.checks() == 0 ? text : text + '\n' + checks + diff_summary(comparison) + '\n';
}

}  // namespace readlat::render
