#include "counting/config.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/file.h"
#include "base/strings.h"
#include "events/files.h"

namespace readlat::counting {
namespace {

constexpr auto kNone = std::string_view::npos;
constexpr std::string_view kSpace = " \t";

Error bad_line(const std::string& cause) {
  return usage_error(cause,
                     "A line is like `set-counters = 0:a,b` or `command --set-counters 0:a,b`.");
}

bool is_quote(char c) {
  return c == '"' || c == '\'' || c == '`';
}

/// The first of `wanted` that is not between quotes. A quote opens only at the start of a word.
size_t find_unquoted(std::string_view text, std::string_view wanted) {
  for (size_t i = 0; i < text.size(); ++i) {
    if (wanted.find(text[i]) != kNone) return i;
    const bool starts_word = i == 0 || std::string_view(" \t=[,").find(text[i - 1]) != kNone;
    if (!starts_word || !is_quote(text[i])) continue;
    i = text.find(text[i], i + 1);
    if (i == kNone) throw bad_line("a quote is not closed");
  }
  return kNone;
}

std::string unquote(std::string_view text) {
  text = trim(text);
  const bool quoted = text.size() >= 2 && is_quote(text.front()) && text.back() == text.front();
  return std::string(quoted ? text.substr(1, text.size() - 2) : text);
}

/// Leaves out empty pieces, and keeps the quotes.
std::vector<std::string_view> split_unquoted(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    const size_t end = std::min(find_unquoted(text, separators), text.size());
    if (const auto piece = trim(text.substr(0, end)); !piece.empty()) pieces.push_back(piece);
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return pieces;
}

std::string_view without_comment(std::string_view line) {
  line = trim(events::without_byte_order_mark(line));
  return line.starts_with(';') ? "" : trim(line.substr(0, find_unquoted(line, "#")));
}

/// Ends every line with one line feed, and makes a pasted no-break space a plain one.
std::string normalise(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    const bool is_space = text.starts_with("\xC2\xA0");
    const size_t size = is_space || text.starts_with("\r\n") ? 2 : 1;
    plain += is_space ? ' ' : (text.front() == '\r' ? '\n' : text.front());
    text.remove_prefix(size);
  }
  return plain;
}

/// "--a x --b=y": all the words up to the next option are one value, so stray spaces do no harm.
void add_words(std::vector<ConfigEntry>& entries, size_t line, std::string_view text) {
  const size_t first = entries.size();
  for (const auto word : split_unquoted(text, kSpace)) {
    const bool is_option = word.size() > 1 && word[0] == '-' && (word[1] < '0' || word[1] > '9');
    if (is_option) {
      const size_t equals = word.find('=');
      entries.push_back({line, std::string(word.substr(0, equals))});
      if (equals != kNone) entries.back().value = unquote(word.substr(equals + 1));
    } else if (entries.size() == first) {
      throw bad_line(fmt::format("'{}' is not an option", word));
    } else if (auto& value = entries.back().value; value || word != "=") {
      value = (value && !value->empty() ? *value + " " : "") + unquote(word);
    }
  }
}

std::string option_name(std::string_view key) {
  auto name = unquote(key);
  if (name.size() > 1) name = to_lower(name);
  if (name.starts_with("stat.")) name.erase(0, name.find('.') + 1);
  std::ranges::replace(name, '_', '-');
  if (name.empty() || name.find_first_of(kSpace) != kNone) {
    throw bad_line(fmt::format("'{}' is not the name of an option", trim(key)));
  }
  return (name.size() == 1 ? "-" : "--") + name;
}

void add_setting(std::vector<ConfigEntry>& entries, size_t line, std::string_view text) {
  const size_t equals = text.find('=');
  const auto option = option_name(text.substr(0, equals));
  if (equals == kNone) {
    entries.push_back({line, option});
    return;
  }
  const auto value = trim(text.substr(equals + 1));
  std::vector<std::string_view> values{value};
  if (value.starts_with('[')) {
    if (!value.ends_with(']')) throw bad_line("a [ has no ] at the end of a line");
    values = split_unquoted(value.substr(1, value.size() - 2), ",");
  } else if (!value.empty() && is_quote(value.front())) {
    values = split_unquoted(value, ", \t");
  }
  for (const auto one : values) entries.push_back({line, option, unquote(one)});
}

void add_line(std::vector<ConfigEntry>& entries, size_t line, std::string_view text) {
  if (text.find('\0') != kNone) throw usage_error("this is not UTF-8 text", "Save it as UTF-8.");
  const auto word = text.substr(0, text.find_first_of(kSpace));
  if (text.starts_with('[') && text.ends_with(']')) {
    const auto section = to_lower(trim(text.substr(1, text.size() - 2)));
    if (section != "stat" && section != "default") {
      throw usage_error(fmt::format("the section {} is not known", text), "Use [stat], or none.");
    }
  } else if (to_lower(word) == "command") {
    add_words(entries, line, text.substr(word.size()));
  } else if (text.starts_with('-')) {
    add_words(entries, line, text);
  } else if (!text.empty()) {
    add_setting(entries, line, text);
  }
}

bool array_is_open(std::string_view text) {
  const size_t equals = text.find('=');
  return equals != kNone && trim(text.substr(equals + 1)).starts_with('[') && !text.ends_with(']');
}

}  // namespace

std::vector<ConfigEntry> read_config(const std::string& file) {
  constexpr uint64_t kMaxBytes = 1 << 20U;
  const auto text = try_read_file(file, kMaxBytes);
  if (text) return parse_config(*text, file);
  const int code = errno;
  if (code == EFBIG)
    throw usage_error("--config: " + over_limit(file, kMaxBytes),
                      "Check that it is the right file.");
  throw usage_error(os_error("--config: cannot read " + file, code).what());
}

std::vector<ConfigEntry> parse_config(std::string_view text, const std::string& file) {
  const std::string plain = normalise(text);
  const auto lines = split(plain, '\n');
  std::vector<ConfigEntry> entries;
  for (size_t next = 0; next < lines.size();) {
    const size_t number = next + 1;
    try {
      std::string line(without_comment(lines[next++]));
      while (array_is_open(line) && next < lines.size()) line += without_comment(lines[next++]);
      add_line(entries, number, line);
    } catch (const Error& error) {
      throw usage_error(fmt::format("{}:{}: {}", file, number, error.what()), error.remedy());
    }
  }
  return entries;
}

}  // namespace readlat::counting
