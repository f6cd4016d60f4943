#pragma once

#include <cstdint>
#include <string>
#include <string_view>

/// Text by the columns that it takes on a terminal. All of it has to be valid UTF-8.
namespace readlat {

/// The width of output that goes to no terminal.
constexpr size_t kAnyWidth = SIZE_MAX;
/// Sentences are broken at this width, however much room there is.
constexpr size_t kProseWidth = 100;

/// East Asian characters and emoji take two columns, and combining accents none.
size_t display_width(std::string_view text);

/// `text`, or "..." and as much of its end as fits. The end tells most of a path or a long name.
std::string clipped(std::string_view text, size_t width);

/// `text`, or as much of its start as fits, and "..." if there is room for that.
std::string cut_end(std::string_view text, size_t width,
                    size_t (*width_of)(std::string_view) = display_width);

/// Breaks `text` between words into lines of at most `width` and at most kProseWidth columns, each
/// after `indent` spaces. A word that is longer than that stays whole.
std::string wrapped(const std::string& text, size_t indent = 0, size_t width = kAnyWidth);

/// The end of a line of which `indent` columns are taken. If it is too long for `width`, it goes on
/// in further lines with that indent.
std::string hanging(const std::string& text, size_t indent, size_t width);

}  // namespace readlat
