#pragma once

#include <regex.h>

#include <memory>
#include <string>

namespace readlat {

/// A name, a glob, or a regular expression, which is searched for anywhere in a name.
class Pattern {
 public:
  Pattern(std::string text, bool regex);

  const std::string& text() const { return text_; }

  /// Whether it can match more than one name.
  bool is_family() const { return family_; }

  bool matches(std::string_view name) const;

 private:
  std::string text_;
  bool family_;
  std::shared_ptr<regex_t> regex_;
};

/// The length of the start of a glob that is a star, or matches one byte.
size_t glob_token_length(std::string_view glob);

}  // namespace readlat
