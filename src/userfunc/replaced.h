#pragma once

#include <string>
#include <string_view>

namespace readlat::userfunc {

/// With `by` in place of each `word`.
inline std::string replaced(std::string text, std::string_view word, std::string_view by) {
  for (size_t at = 0; (at = text.find(word, at)) != text.npos; at += by.size())
    text.replace(at, word.size(), by);
  return text;
}

}  // namespace readlat::userfunc
