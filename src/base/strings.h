#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace readlat {

std::string_view trim(std::string_view text);

/// Keeps empty pieces: "a,,b" has three.
std::vector<std::string_view> split(std::string_view text, char separator);

/// The same for a list with commas, of which those in parentheses do not count.
std::vector<std::string_view> split_list(std::string_view text);

std::string join(const std::vector<std::string>& pieces, std::string_view separator);

/// "a", "a and b", "a, b and c".
std::string join_words(const std::vector<std::string>& words, std::string_view last = "and");

/// "a, b, c and 20 more". A single name past `max` is given too, since "1 more" is no shorter.
std::string name_some(std::vector<std::string> names, std::string_view last = "and",
                      size_t max = 8);

std::string to_lower(std::string_view text);

/// Digits only, and all of `text`.
std::optional<uint64_t> to_unsigned(std::string_view text, int base = 10);

/// A whole number from `min` to `max`, or a usage error.
uint64_t parse_number(std::string_view text, uint64_t min, uint64_t max);

bool is_glob(std::string_view text);
bool glob_matches(const std::string& pattern, const std::string& name);

/// How `readlat list` reads a PATTERN: as a glob if it is one, else as part of a name.
bool list_pattern_matches(const std::string& pattern, const std::string& name);

/// "Did you mean a, b or c?" for the few candidates nearest to `name`; empty if none is near.
std::string suggest(std::string_view name, const std::vector<std::string_view>& candidates);

/// Whether `word` is one of `words`, which are separated by spaces.
bool is_one_of(std::string_view word, std::string_view words);

}  // namespace readlat
