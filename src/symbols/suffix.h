#pragma once

#include <string_view>

/// The suffixes that gcc and clang add to the names of functions, in programs and in the kernel.
namespace readlat::symbols {

/// What a compiler made of a function. Where a name has several suffixes, the later kind wins.
enum class Variant {
  kWhole,
  /// foo.lto_priv.0, foo.llvm.123: foo itself, under a name that is unique.
  kRenamed,
  /// foo.isra.0, foo.constprop.0, foo.avx2: it serves some of foo's callers instead of foo.
  kClone,
  /// foo.part.0: the rest of foo, whose beginning was inlined.
  kPart,
  /// foo.cold: foo jumps to it.
  kCold,
};

struct SymbolName {
  std::string_view stem;
  Variant variant = Variant::kWhole;
};

/// Code that is no copy of the function, like foo._omp_fn.0 or foo.resolver, is its own stem.
SymbolName parse_symbol(std::string_view symbol);

}  // namespace readlat::symbols
