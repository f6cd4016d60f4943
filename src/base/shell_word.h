#pragma once

#include <string>
#include <string_view>

namespace readlat {

/// Any bytes as one word of a command that a message suggests: safe to print, and in quotes where
/// the shell needs them.
std::string shell_word(std::string_view bytes);

}  // namespace readlat
