#pragma once

#include <string>
#include <string_view>

namespace readlat {

/// Any bytes as one word of a command that a message suggests: safe to print, and in quotes where
/// the shell needs them.
std::string shell_word(std::string_view bytes);

/// An indented command of such words. If it is wider than `width`, backslashes continue it on
/// further lines, so that it can still be pasted into a shell.
std::string shell_lines(std::string_view command, size_t width);

}  // namespace readlat
