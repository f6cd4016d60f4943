#pragma once

#include <initializer_list>
#include <string_view>

/// Fixed lists of function names.
namespace readlat {

/// A '*' at either end matches anything. Anywhere else it is a letter, as in "sync.(*Cond).Wait".
using NamePatterns = std::initializer_list<std::string_view>;

bool fits_any(NamePatterns patterns, std::string_view name);

/// Without those that it begins with.
std::string_view without_underscores(std::string_view name);

}  // namespace readlat
