#include "render/text/top.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/shell_word.h"
#include "base/strings.h"
#include "base/units.h"
#include "base/width.h"
#include "render/text/table.h"
#include "render/words/labels.h"
#include "render/words/substitutes.h"
#include "render/words/top.h"

namespace readlat::render {
namespace {

using model::Ranking;
using model::TopLine;

/// The most lines for each part. Together they leave room for a table of some rows.
constexpr size_t kLinesOfSentence = 3;
constexpr size_t kLinesOfStuckCalls = 5;
constexpr size_t kLinesOfGaps = 3;
/// Where lines are short, the list of stuck calls goes before these last rows do.
constexpr size_t kRowsBeforeStuckCalls = 3;
/// In a table that is too wide, names are cut down to this before the causes lose any of that.
constexpr size_t kNarrowestName = 10;
constexpr size_t kWantedCauseWidth = 32;

size_t count_lines(std::string_view text) {
  return static_cast<size_t>(std::ranges::count(text, '\n'));
}

/// Lays the parts of the report out for one width.
class TopLayout {
 public:
  TopLayout(const model::LatencyReport& report, const Style& style)
      : report_(report),
        style_(style),
        ranking_(model::rank_delays(report)),
        width_(style.terminal ? std::max(style.width(), kNarrowest) : kProseWidth) {}

  std::string text() const {
    const auto above = findings();
    const auto ledger = sentence("Calls: " + ledger_line(top_ledger(report_), kNotTimed)) + gaps();
    auto stuck_list = stuck();
    size_t rows = std::min(ranking_.lines.size(), style_.top);
    if (rows == 0) return above + stuck_list + '\n' + ledger;
    if (!style_.top_is_chosen) rows = std::min(rows, kMaxTopLines);
    std::string legend;
    for (const auto& line : top_legend(std::span(ranking_.lines).first(rows), report_))
      legend += sentence(line);
    for (;;) {
      auto text = fmt::format("{}\n{}{}{}{}\n{}{}", above, heading(),
                              table(std::span(ranking_.lines).first(rows)), rest(rows), stuck_list,
                              legend, ledger);
      if (style_.top_is_chosen || fits(text)) return text;
      if (!legend.empty()) {
        legend.clear();
      } else if (rows <= kRowsBeforeStuckCalls && !stuck_list.empty()) {
        stuck_list.clear();
      } else if (--rows == 0) {
        return text;
      }
    }
  }

 private:
  static constexpr size_t kNarrowest = 60;

  /// A terminal needs a line for the prompt.
  bool fits(const std::string& text) const {
    const auto& terminal = style_.terminal;
    return count_lines(text) < kMaxTopLines &&
           (!terminal || terminal->lines_of(text) < terminal->lines);
  }

  /// Traced programs choose their names and paths, so a sentence can be of any length.
  std::string sentence(const std::string& text, size_t indent = 0,
                       size_t most_lines = kLinesOfSentence) const {
    if (text.empty()) return "";
    const size_t width = std::min(width_, kProseWidth);
    std::vector<std::string> words;
    for (const auto word : split(text, ' ')) words.push_back(clipped(word, width - indent));
    auto whole = wrapped(join(words, " "), indent, width);
    if (count_lines(whole) <= most_lines) return whole;
    const auto lines = split(whole, '\n');
    std::string start;
    for (size_t i = 0; i + 1 < most_lines; ++i) start.append(lines[i]) += '\n';
    return start + cut_end(std::string(lines[most_lines - 1]) + " ...", width) + '\n';
  }

  std::string in_bold(std::string lines) const {
    if (style_.colour) lines.insert(lines.size() - 1, "\x1b[0m").insert(0, "\x1b[1m");
    return lines;
  }

  std::string findings() const {
    if (ranking_.findings.empty()) return in_bold(sentence(no_finding_words(ranking_, report_)));
    std::string text;
    for (const size_t place : ranking_.findings) {
      const TopFinding finding = top_finding(ranking_.lines[place], ranking_, report_);
      text += in_bold(sentence(finding.text + '.')) + shell_lines(finding.next, style_.width());
    }
    return text;
  }

  std::string heading() const {
    const model::RunInfo& info = report_.info;
    auto span = format_seconds(info.seconds);
    if (style_.time_of_day)
      span += " up to " + format_time_of_day(info.start_ms + std::llround(info.seconds * 1000));
    const auto substitutes = substitute_words(report_);
    if (!substitutes) return fmt::format("Time lost in {}:\n", span);
    return sentence(fmt::format("Time lost in {}, with substitutes ({}){}", span,
                                substitutes->which, substitutes->reason));
  }

  std::string table(std::span<const TopLine> lines) const {
    std::vector<std::vector<std::string>> rows{top_name_titles(ranking_)};
    const size_t names = rows[0].size();
    for (const TopColumn& column : top_columns()) rows[0].emplace_back(column.title);
    rows[0].emplace_back("main cause");
    for (const TopLine& line : lines) {
      auto& cells = rows.emplace_back(top_names(line, ranking_));
      for (const TopColumn& column : top_columns()) {
        const auto figure = column.figure(line, report_.info.seconds);
        cells.push_back(figure ? figure->text : "-");
      }
      cells.push_back(top_cause(line));
    }
    fit(rows, names);
    std::vector<Table::Column> columns;
    columns.reserve(rows[0].size());
    for (size_t i = 0; i < rows[0].size(); ++i)
      columns.push_back({rows[0][i], i < names || i + 1 == rows[0].size() ? kLeft : kRight});
    Table table(columns);
    for (auto& cells : std::span(rows).subspan(1)) table.add(std::move(cells));
    table.drop_empty_columns();
    return table.text();
  }

  /// Shortens the first `names` cells of each row, and the last one, until the rows fit.
  void fit(std::vector<std::vector<std::string>>& rows, size_t names) const {
    std::vector<size_t> widths(rows[0].size());
    for (const auto& cells : rows) {
      for (size_t i = 0; i < cells.size(); ++i)
        widths[i] = std::min(width_, std::max(widths[i], display_width(cells[i])));
    }
    const auto before_cause = [&] {
      return std::accumulate(widths.begin(), widths.end() - 1, 2 * (widths.size() - 1));
    };
    const size_t cause = std::min({widths.back(), kWantedCauseWidth, width_ / 4});
    while (before_cause() + cause > width_) {
      size_t& widest = *std::ranges::max_element(std::span(widths).first(names));
      if (widest <= kNarrowestName) break;
      --widest;
    }
    widths.back() = std::max(width_, before_cause() + kNarrowestName) - before_cause();
    for (auto& cells : rows) {
      for (size_t i = 0; i < names; ++i) cells[i] = clipped(cells[i], widths[i]);
      cells.back() = cut_end(cells.back(), widths.back());
    }
  }

  std::string rest(size_t shown) const {
    const auto lines = std::span(ranking_.lines).subspan(shown);
    if (lines.empty()) return "";
    uint64_t ns = 0;
    for (const TopLine& line : lines) ns += line.lost_ns();
    return fmt::format("... and {}{} (see --top)\n", format_count(lines.size(), "more line"),
                       ns > 0 ? ", with " + format_ns(ns) + " lost" : "");
  }

  std::string stuck() const {
    const auto calls = stuck_calls(report_);
    if (calls.empty()) return "";
    std::string text;
    size_t listed = 0;
    for (const model::Call* call : calls) {
      const auto lines = sentence(stuck_words(*call), 2, 2);
      const size_t for_the_rest = listed + 1 < calls.size() ? 1 : 0;
      if (count_lines(text + lines) + for_the_rest > kLinesOfStuckCalls) break;
      text += lines;
      ++listed;
    }
    if (listed < calls.size())
      text += fmt::format("  ... and {} more\n", format_count(calls.size() - listed));
    return "\nStuck when the run ended:\n" + text;
  }

  std::string gaps() const {
    auto lines = model::describe_gaps(report_);
    if (const uint64_t calls = report_.overflowed_calls()) {
      lines.push_back(format_count(calls, "call") +
                      " found no room for their key, and are in the lines marked (other)");
    }
    std::ranges::move(model::describe_overflows(report_), std::back_inserter(lines));
    return sentence(join(lines, "; "), 0, kLinesOfGaps);
  }

  const model::LatencyReport& report_;
  const Style& style_;
  const Ranking ranking_;
  const size_t width_;
};

}  // namespace

std::string top_text(const model::LatencyReport& report, const Style& style) {
  const auto joined = style.terminal ? with_substitutes_joined(report) : std::nullopt;
  return TopLayout(joined ? *joined : report, style).text();
}

}  // namespace readlat::render
