#include "base/name_patterns.h"

#include <algorithm>

namespace readlat {

bool fits_any(NamePatterns patterns, std::string_view name) {
  return std::ranges::any_of(patterns, [name](std::string_view pattern) {
    const bool any_start = pattern.starts_with('*');
    const bool any_end = pattern.ends_with('*');
    pattern.remove_prefix(any_start ? 1 : 0);
    pattern.remove_suffix(any_end ? 1 : 0);
    if (any_start && any_end) return name.find(pattern) != std::string_view::npos;
    if (any_start) return name.ends_with(pattern);
    return any_end ? name.starts_with(pattern) : name == pattern;
  });
}

std::string_view without_underscores(std::string_view name) {
  return name.substr(std::min(name.find_first_not_of('_'), name.size()));
}

}  // namespace readlat
