#include "render/markdown/markup.h"

#include <algorithm>

#include "base/strings.h"

namespace readlat::render::markdown {
namespace {

/// From this length on, GitHub takes hexadecimal digits for a commit.
constexpr size_t kShortestCommit = 7;

bool is_harmless(std::string_view word) {
  if (is_one_of(word, "> - = ...")) return true;
  const auto lower = to_lower(word);
  size_t hex_digits = 0;
  for (const char letter : lower) {
    hex_digits =
        std::string_view("0123456789abcdef").find(letter) == std::string::npos ? 0 : hex_digits + 1;
    if (hex_digits == kShortestCommit) return false;
  }
  return word.find_first_of("\\`*_~[]<>&|@#$:/!^={}") == std::string_view::npos &&
         lower.find("www.") == std::string::npos && lower.find("gh-") == std::string::npos;
}

std::string code_span(std::string_view word) {
  std::string fence = "`";
  while (word.find(fence) != std::string_view::npos) fence += '`';
  const char* padding = fence.size() > 1 ? " " : "";
  return fence + padding + std::string(word) + padding + fence;
}

/// The punctuation of the sentence stays outside the code.
std::string word_markup(std::string_view word) {
  const size_t start = word.starts_with('(') ? 1 : 0;
  const bool has_own_brackets = word.find('(', start) != std::string_view::npos;
  const size_t end =
      std::max(word.find_last_not_of(has_own_brackets ? ".,:;" : ".,:;)") + 1, start);
  const auto core = word.substr(start, end - start);
  if (is_harmless(core)) return std::string(word);
  return std::string(word.substr(0, start)) + code_span(core) + std::string(word.substr(end));
}

std::string table_line(const std::vector<std::string>& cells) {
  std::string line = "|";
  for (const auto& cell : cells) {
    line += ' ';
    // A table is divided into cells before its code spans are read.
    for (const char letter : text(cell)) line += letter == '|' ? "\\|" : std::string(1, letter);
    line += " |";
  }
  return line + '\n';
}

}  // namespace

std::string text(std::string_view words) {
  std::vector<std::string> pieces;
  for (const auto word : split(words, ' ')) pieces.push_back(word_markup(word));
  return join(pieces, " ");
}

std::string paragraph(std::string_view words) {
  return words.empty() ? "" : text(words) + "\n\n";
}

std::string table(const ChangeTable& source) {
  if (source.rows.empty()) return "";
  std::vector<std::string> titles;
  std::string rule = "|";
  for (const auto* columns : {&source.names, &source.numbers, &source.remarks}) {
    for (const auto& title : *columns) {
      titles.push_back(title);
      rule += columns == &source.numbers ? "--:|" : "---|";
    }
  }
  std::string markup = table_line(titles) + rule + '\n';
  for (const auto& row : source.rows) {
    std::vector<std::string> cells(row.size());
    std::ranges::transform(row, cells.begin(), &Figure::text);
    markup += table_line(cells);
  }
  return markup + '\n';
}

std::string folded(std::string_view summary, std::string_view markup) {
  if (markup.empty()) return "";
  return "<details><summary>" + std::string(summary) + "</summary>\n\n" + std::string(markup) +
         "</details>\n\n";
}

}  // namespace readlat::render::markdown
