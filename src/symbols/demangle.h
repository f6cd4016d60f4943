#pragma once

#include <string>
#include <string_view>

namespace readlat::symbols {

enum class Mangling { kNone, kCxx, kRust };

/// Rust has two manglings: v0, and a legacy one that looks like C++'s with a hash at its end.
Mangling mangling_of(std::string_view symbol);

/// Without any suffix from the compiler or the linker (".cold", "@plt").
std::string_view bare_symbol(std::string_view symbol);

/// "db::Table::get(int) const", or Rust's "<db::Table as db::Store>::get", without its hash. Any
/// other name comes back as it is.
std::string demangle(std::string_view symbol);

/// "db::Table::get": no return type and no parameters, so overloads share it. A suffix stays,
/// except one that only makes a Rust name unique.
std::string function_name(std::string_view symbol);

}  // namespace readlat::symbols
