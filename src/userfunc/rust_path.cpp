#include "userfunc/rust_path.h"

#include <algorithm>
#include <cctype>

namespace readlat::userfunc {
namespace {

/// Where `end` first stands outside any brackets, or else the closing bracket of those that the
/// text is in.
size_t find_outside(std::string_view text, std::string_view end) {
  int depth = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (depth == 0 && !end.empty() && text.substr(i).starts_with(end)) return i;
    const bool arrow = i > 0 && text[i - 1] == '-';
    depth += int{text[i] == '<' || text[i] == '(' || text[i] == '['};
    depth -= int{(text[i] == '>' && !arrow) || text[i] == ')' || text[i] == ']'};
    if (depth < 0) return i;
  }
  return text.size();
}

bool is_name_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || (c & 0x80) != 0;
}

std::string_view leading_path(std::string_view text) {
  const auto* end =
      std::ranges::find_if_not(text, [](char c) { return is_name_character(c) || c == ':'; });
  return {text.begin(), end};
}

/// Without spaces between symbols, a turbofish's colons, or the legacy spelling of a closure.
std::string tidy(std::string_view path) {
  std::string text;
  for (size_t i = 0; i < path.size(); ++i) {
    const auto rest = path.substr(i);
    if (rest.starts_with("{{closure}}")) {
      text += "{closure}";
      i += rest.find('}') + 1;
    } else if (rest.starts_with("::<")) {
      ++i;
    } else if (path[i] != ' ' ||
               (rest.size() > 1 && (is_name_character(rest[1]) || rest[1] == '&') &&
                !text.empty() && !text.ends_with(',') && !text.ends_with('<'))) {
      text += path[i];
    }
  }
  return text;
}

/// Whether a generic argument is a parameter's name, which by custom is a capital and at most one
/// more character, or `_`.
bool is_placeholder(std::string_view argument) {
  if (argument.empty() || argument.size() > 2) return false;
  return argument == "_" || std::isupper(static_cast<unsigned char>(argument[0])) != 0;
}

}  // namespace

std::string rust_source_path(std::string_view demangled) {
  constexpr std::string_view kImpl = "::<impl ", kFor = " for ";
  const size_t impl =
      demangled.starts_with('<') ? std::string_view::npos : find_outside(demangled, kImpl);
  if (impl == demangled.size() || (impl != std::string_view::npos && demangled[impl] != ':')) {
    return std::string(demangled);
  }
  const auto rest = demangled.substr(impl == std::string_view::npos ? 1 : impl + kImpl.size());
  const size_t close = find_outside(rest, "");
  if (close == rest.size()) return std::string(demangled);
  const std::string inside(rest.substr(0, close)), after(rest.substr(close + 1));
  if (const size_t at = find_outside(inside, kFor);
      impl != std::string_view::npos && at < inside.size()) {
    return "<" + inside.substr(at + kFor.size()) + " as " + inside.substr(0, at) + ">" + after;
  }
  const bool plain = find_outside(inside, " ") == inside.size() && !leading_path(inside).empty();
  return plain ? inside + after : "<" + inside + ">" + after;
}

std::string without_rust_trait(std::string_view path) {
  if (!path.starts_with('<')) return std::string(path);
  const auto rest = path.substr(1);
  const size_t close = find_outside(rest, "");
  if (close == rest.size()) return std::string(path);
  return std::string(rest.substr(0, find_outside(rest, " as "))).append(rest.substr(close + 1));
}

bool rust_path_matches(std::string_view wanted_path, std::string_view actual_path) {
  const std::string wanted_text = tidy(wanted_path), actual_text = tidy(actual_path);
  std::string_view wanted = wanted_text, actual = actual_text;
  char last = '\0';
  int depth = 0;
  while (!actual.empty()) {
    const auto name = leading_path(actual), wanted_name = leading_path(wanted);
    if (depth > 0 && last != '>' && is_placeholder(wanted_name)) {
      wanted.remove_prefix(wanted_name.size());
      actual.remove_prefix(std::min(find_outside(actual, ","), find_outside(actual, " as ")));
      last = '_';
    } else if (!name.empty()) {
      const bool shortened = depth > 0 && name.ends_with("::" + std::string(wanted_name));
      const bool skips_arguments = actual.substr(name.size()).starts_with('<') &&
                                   wanted_name.starts_with(std::string(name) + "::");
      if (name != wanted_name && !shortened && !skips_arguments) return false;
      wanted.remove_prefix(skips_arguments ? name.size() : wanted_name.size());
      actual.remove_prefix(name.size());
      last = '_';
    } else if (wanted.starts_with(actual[0])) {
      last = actual[0];
      depth += int{last == '<'} - int{last == '>'};
      wanted.remove_prefix(1);
      actual.remove_prefix(1);
    } else if (last == '_' && (actual[0] == '<' || actual[0] == '#')) {
      const size_t end =
          actual[0] == '<' ? find_outside(actual.substr(1), "") + 2 : actual.find('}');
      actual.remove_prefix(std::min(end, actual.size()));
    } else {
      return false;
    }
  }
  return wanted.empty();
}

}  // namespace readlat::userfunc
