#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace readlat::userfunc {

/// A C++ function in one spelling, whether a demangler wrote it or a person.
struct Signature {
  /// The name in three forms: `A<int>::f<char>`, `A<int>::f` and `A::f`.
  std::string name;
  std::string template_name;
  std::string bare_name;
  /// Nothing if the text has no parameter list; then there are no qualifiers either.
  std::optional<std::string> parameters;
  /// Like "const&".
  std::string qualifiers;
};

/// Takes what a declaration may hold: a return type, names and defaults of parameters, the standard
/// library's typedefs, `unsigned`, `(void)`. Nothing if `text` is no function's name.
std::optional<Signature> parse_signature(std::string_view text);

/// Whether two parts of signatures agree. `actual` may qualify a type further than `wanted` does:
/// "db::Row&" for "Row&".
bool same_types(std::string_view wanted, std::string_view actual);

}  // namespace readlat::userfunc
