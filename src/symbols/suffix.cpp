#include "symbols/suffix.h"

#include <algorithm>
#include <array>
#include <optional>

#include "base/strings.h"
#include "symbols/demangle.h"

namespace readlat::symbols {
namespace {

bool is_number(std::string_view word) {
  return !word.empty() && word.find_first_not_of("0123456789") == word.npos;
}

/// The processor for which target_clones, target or target_version made a copy.
bool is_target(std::string_view word) {
  const std::array starts{"arch_", "avx", "sse", "ssse3", "_M"};
  return std::ranges::any_of(starts, [&](auto start) { return word.starts_with(start); }) ||
         is_one_of(word.substr(0, word.find('_')),
                   "default aes bmi bmi2 cmov f16c fma fma4 gfni lzcnt mmx movbe pclmul popcnt sha "
                   "vaes vpclmulqdq xop");
}

std::optional<Variant> variant_for(std::string_view word) {
  if (is_one_of(word, "cold __part eh")) return Variant::kCold;
  if (word == "part") return Variant::kPart;
  if (is_target(word) ||
      is_one_of(word,
                "isra constprop specialized clone simdclone argprom argelim retelim memprof")) {
    return Variant::kClone;
  }
  if (is_number(word) || is_one_of(word, "lto_priv llvm __uniq localalias ifunc cfi")) {
    return Variant::kRenamed;
  }
  return std::nullopt;
}

}  // namespace

SymbolName parse_symbol(std::string_view symbol) {
  SymbolName result{symbol};
  if (symbol.find('.') == symbol.npos) return result;
  const size_t first = bare_symbol(symbol).size();
  Variant variant = Variant::kWhole;
  for (auto rest = symbol; rest.size() > first;) {
    const size_t dot = rest.rfind('.');
    if (dot == rest.npos || dot < first || dot == 0) break;
    const auto word = rest.substr(dot + 1);
    const auto found = variant_for(word);
    if (!found) break;
    variant = std::max(variant, *found);
    rest = rest.substr(0, dot);
    // A number belongs to the word before it, if there is one.
    if (!is_number(word) || dot == first) result = {rest, variant};
  }
  return result;
}

}  // namespace readlat::symbols
