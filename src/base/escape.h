#pragma once

#include <string>
#include <string_view>

namespace readlat {

/// Makes any bytes safe for every output, and keeps distinct names distinct: a backslash is
/// doubled, and each byte of a control character or of broken UTF-8 becomes \xNN.
/// Names from traced programs go through this once, on their way into the model.
std::string escape_name(std::string_view bytes);

/// The same without doubling backslashes, for text that may already hold escaped names.
std::string escape_controls(std::string_view bytes);

/// Whether a byte of UTF-8 is part of a character, and not its first.
bool is_continuation(char byte);

/// The number of characters in valid UTF-8.
size_t count_characters(std::string_view text);

}  // namespace readlat
