#include "symbols/demangle.h"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>

#include "base/strings.h"
#include "symbols/suffix.h"

// Without this, libiberty declares a basename() that clashes with the C library's.
#define HAVE_DECL_BASENAME 1
#include <demangle.h>

namespace readlat::symbols {
namespace {

constexpr size_t kNone = std::string_view::npos;

std::string_view without_parameters(std::string_view name) {
  const size_t close = name.rfind(')');
  // Only qualifiers follow a parameter list.
  if (close == kNone || name.find_first_of(":>}", close) != kNone) return name;
  int depth = 0;
  for (size_t i = close; i > 0; --i) {
    depth += int{name[i] == ')'} - int{name[i] == '('};
    if (depth == 0) return name.substr(0, i);
  }
  return name;
}

/// Only the instances of a function template have their return type in their name.
std::string_view without_return_type(std::string_view name) {
  if (!name.ends_with('>')) return name;
  size_t start = 0;
  int depth = 0;
  for (size_t i = 0; i < name.size(); ++i) {
    const char c = name[i];
    const std::string_view rest = name.substr(i);
    const bool starts_word = i == 0 || name[i - 1] == ':' || name[i - 1] == ' ';
    if (depth == 0 && starts_word && rest.starts_with("operator")) break;
    depth += int{c == '<' || c == '(' || c == '{'} - int{c == '>' || c == ')' || c == '}'};
    if (depth == 0 && c == ' ' && !rest.starts_with(" const::")) start = i + 1;
  }
  return name.substr(start);
}

/// Where the name ends if it has Rust's legacy mangling, which puts dots inside names; else 0.
size_t legacy_rust_end(std::string_view symbol) {
  constexpr size_t kHashSize = 16;
  const size_t at = symbol.starts_with("_ZN") ? symbol.rfind("17h") : kNone;
  if (at == kNone) return 0;
  const size_t end = at + 3 + kHashSize + 1;
  const bool ends =
      end == symbol.size() || (end < symbol.size() && (symbol[end] == '.' || symbol[end] == '@'));
  return ends && symbol[end - 1] == 'E' && to_unsigned(symbol.substr(at + 3, kHashSize), 16) ? end
                                                                                             : 0;
}

}  // namespace

Mangling mangling_of(std::string_view symbol) {
  if (symbol.starts_with("_RN") || legacy_rust_end(symbol) != 0) return Mangling::kRust;
  if (symbol.starts_with("_RI") || symbol.starts_with("_RC")) return Mangling::kRust;
  // Without this check a C function named "f" would turn into "float".
  return symbol.starts_with("_Z") ? Mangling::kCxx : Mangling::kNone;
}

std::string_view bare_symbol(std::string_view symbol) {
  return symbol.substr(0, symbol.find_first_of(".@", legacy_rust_end(symbol)));
}

std::string demangle(std::string_view symbol) {
  using Text = std::unique_ptr<char, decltype(&std::free)>;
  std::string name(symbol);
  const Mangling mangling = mangling_of(symbol);
  if (mangling == Mangling::kNone) return name;
  Text text(mangling == Mangling::kRust ? rust_demangle(name.c_str(), DMGL_NO_OPTS) : nullptr,
            std::free);
  if (!text) text.reset(abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr));
  return text ? text.get() : name;
}

std::string function_name(std::string_view symbol) {
  const std::string_view bare = bare_symbol(symbol);
  std::string full = demangle(bare);
  if (full == bare) return std::string(symbol);
  const std::string_view suffix = symbol.substr(bare.size());
  if (mangling_of(bare) == Mangling::kRust) {
    return parse_symbol(symbol).variant == Variant::kRenamed ? full : full.append(suffix);
  }
  return std::string(without_return_type(without_parameters(full))).append(suffix);
}

}  // namespace readlat::symbols
