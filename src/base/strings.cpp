#include "base/strings.h"

#include <fmt/ranges.h>
#include <fnmatch.h>

#include <algorithm>
#include <charconv>
#include <numeric>
#include <set>

#include "base/error.h"

namespace readlat {
namespace {

char lower(char c) {
  return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}

/// Insertions, deletions, replacements and swaps of neighbours; anything above `limit` once it is
/// certain to be, since a kernel has 100,000 names to try.
size_t edit_distance(std::string_view a, std::string_view b, size_t limit) {
  if (std::max(a.size(), b.size()) - std::min(a.size(), b.size()) > limit) return limit + 1;
  std::vector<size_t> older(b.size() + 1), old(b.size() + 1), row(b.size() + 1);
  std::iota(old.begin(), old.end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t replace = old[j - 1] + (lower(a[i - 1]) == lower(b[j - 1]) ? 0 : 1);
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, replace});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
    if (*std::ranges::min_element(row) > limit) return limit + 1;
    older.swap(old);
    old.swap(row);
  }
  return old.back();
}

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n\v\f";
  const size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (;;) {
    const size_t end = text.find(separator);
    pieces.push_back(text.substr(0, end));
    if (end == std::string_view::npos) return pieces;
    text.remove_prefix(end + 1);
  }
}

std::vector<std::string_view> split_list(std::string_view text) {
  std::vector<std::string_view> pieces;
  size_t start = 0;
  int depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    depth += static_cast<int>(text[at] == '(') - static_cast<int>(text[at] == ')');
    if (text[at] != ',' || depth > 0) continue;
    pieces.push_back(text.substr(start, at - start));
    start = at + 1;
  }
  pieces.push_back(text.substr(start));
  return pieces;
}

std::string join(const std::vector<std::string>& pieces, std::string_view separator) {
  return fmt::to_string(fmt::join(pieces, separator));
}

std::string join_words(const std::vector<std::string>& words, std::string_view last) {
  if (words.size() < 2) return join(words, "");
  return fmt::format("{} {} {}", join({words.begin(), words.end() - 1}, ", "), last, words.back());
}

std::string name_some(std::vector<std::string> names, std::string_view last, size_t max) {
  if (const size_t count = names.size(); count > max + 1) {
    names.resize(max);
    names.push_back(std::to_string(count - max) + " more");
  }
  return join_words(names, last);
}

std::string to_lower(std::string_view text) {
  std::string result(text);
  std::ranges::transform(result, result.begin(), lower);
  return result;
}

std::optional<uint64_t> to_unsigned(std::string_view text, int base) {
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

uint64_t parse_number(std::string_view text, uint64_t min, uint64_t max) {
  const auto value = to_unsigned(trim(text));
  if (!value || *value < min || *value > max) {
    throw usage_error(fmt::format("'{}' is not a whole number from {} to {}", text, min, max));
  }
  return *value;
}

bool is_glob(std::string_view text) {
  return text.find_first_of("*?[") != std::string_view::npos;
}

bool glob_matches(const std::string& pattern, const std::string& name) {
  return fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
}

bool list_pattern_matches(const std::string& pattern, const std::string& name) {
  return is_glob(pattern) ? glob_matches(pattern, name) : name.find(pattern) != std::string::npos;
}

std::string suggest(std::string_view name, const std::vector<std::string_view>& candidates) {
  constexpr size_t kMax = 3;
  const size_t limit = std::clamp<size_t>(name.size() / 3, 1, 3);
  std::set<std::pair<size_t, std::string_view>> near;
  for (const auto candidate : candidates) {
    const size_t distance = edit_distance(name, candidate, limit);
    if (distance <= limit) {
      near.emplace(distance, candidate);
    } else if (name.size() > 3 && (candidate.starts_with(name) || candidate.ends_with(name))) {
      near.emplace(limit + candidate.size() - name.size(), candidate);
    }
  }
  std::vector<std::string> best;
  for (const auto& [distance, candidate] : near) {
    if (best.size() < kMax) best.emplace_back(candidate);
  }
  return best.empty() ? "" : "Did you mean " + join_words(best, "or") + "?";
}

bool is_one_of(std::string_view word, std::string_view words) {
  // This runs for every symbol of a program, so it does not split `words` into a vector.
  if (word.empty() || word.find(' ') != word.npos) return false;
  for (size_t at = 0; (at = words.find(word, at)) != words.npos; ++at) {
    const size_t end = at + word.size();
    if ((at == 0 || words[at - 1] == ' ') && (end == words.size() || words[end] == ' '))
      return true;
  }
  return false;
}

}  // namespace readlat
