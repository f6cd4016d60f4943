#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "abi/bucket.h"
#include "base/units.h"
#include "render/diff.h"
#include "render/text/table.h"
#include "render/words/labels.h"
#include "render/words/reasons.h"

namespace readlat::render {
namespace {

using model::RowChange;
using model::Verdict;

/// With `names_last`, the names follow the numbers, where a long one pushes nothing aside.
std::string change_table_text(const ChangeTable& source, bool names_last, size_t width) {
  std::vector<Table::Column> columns;
  columns.reserve(source.names.size() + source.numbers.size() + source.remarks.size());
  for (const auto& title : source.names) columns.push_back({title, kLeft});
  for (const auto& title : source.numbers) columns.push_back({title});
  for (const auto& title : source.remarks) columns.push_back({title, kLeft});
  const auto arranged = [&](auto cells) {
    if (!names_last) return cells;
    const auto names_end = cells.begin() + std::ssize(source.names);
    std::reverse(cells.begin(), names_end);
    std::rotate(cells.begin(), names_end, cells.end());
    return cells;
  };
  Table table(arranged(columns));
  for (const auto& row : source.rows) {
    std::vector<std::string> cells(row.size());
    std::ranges::transform(row, cells.begin(), &Figure::text);
    table.add(arranged(cells));
  }
  return table.text(width);
}

std::string diff_heading(const std::string& title, const Style& style) {
  return style.colour ? "\n\x1b[1m" + title + "\x1b[0m\n" : '\n' + title + '\n';
}

std::string passages_text(const std::vector<Passage>& passages, const Style& style) {
  std::string text;
  for (const auto& [sentences, table, title, caption] : passages) {
    if (!sentences.empty())
      text += (text.empty() ? "" : "\n") + wrapped(sentences, 0, style.width());
    if (!table.rows.empty()) text += '\n' + change_table_text(table, true, style.width());
  }
  return text;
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
  auto word = fmt::format("{:<8}", verdict_word(check.verdict));
  if (colour && check.verdict != Verdict::kPass) {
    word = (check.verdict == Verdict::kFail ? "\x1b[1;31m" : "\x1b[33m") + word + "\x1b[0m";
  }
  return fmt::format("{} {} in {}: {}\n", word, gate_words(check.gate), row_title(row.id, row.by),
                     check_finding(check));
}

}  // namespace

std::string diff_text(const model::Comparison& comparison, const Style& style) {
  const size_t top = style.top;
  std::string text = fmt::format("before: {}\nafter:  {}\n", run_words(comparison.before),
                                 run_words(comparison.after));
  for (const auto& line : pairing_lines(comparison, top)) text += line + '\n';
  for (const auto& [title, passages] : reasons_of(comparison, top))
    text += diff_heading(title, style) + passages_text(passages, style);
  std::string checks;
  for (size_t i = 0; i < comparison.rows.size(); ++i) {
    const auto& row = comparison.rows[i];
    if (i < top) {
      text += diff_heading(row_title(row.id, row.by), style) +
              change_table_text(figures_table(row), false, kAnyWidth) + paired_chart(row);
    }
    for (const auto& check : row.checks) {
      if (i < top || check.verdict != Verdict::kPass)
        checks += check_line(row, check, style.colour);
    }
  }
  if (comparison.rows.size() > top)
    text += '\n' + more_line(comparison.rows.size(), top, "row") + '\n';
  for (const auto& profile : comparison.profiles) {
    const auto [title, passages] = profile_reason(profile, top);
    text += diff_heading(title, style) + passages_text(passages, style);
  }
  return comparison.checks() == 0 ? text : text + '\n' + checks + checks_summary(comparison) + '\n';
}

}  // namespace readlat::render
