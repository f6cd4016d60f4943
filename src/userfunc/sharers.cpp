#include "userfunc/sharers.h"

#include <elf.h>

#include <algorithm>
#include <set>

#include "symbols/demangle.h"
#include "userfunc/ifunc.h"
#include "userfunc/known.h"
#include "userfunc/match.h"

namespace readlat::userfunc {
namespace {

using symbols::Symbol;

/// The target of a function that is one direct jump, perhaps after an endbr64 or a bti; else 0.
uint64_t lone_jump(const Code& code, const Symbol& symbol) {
  constexpr size_t kLongest = 9;
  if (symbol.size > kLongest || symbol.indirect) return 0;
  const Piece piece = code.disassemble({symbol.address, symbol.address + symbol.size});
  if (!piece.complete()) return 0;
  const auto& all = piece.instructions;
  const bool alone = all.size() == (all.front().flow == Flow::kLanding ? 2 : 1);
  return alone && all.back().flow == Flow::kJump ? all.back().target : 0;
}

}  // namespace

Sharers::Sharers(Code& code) : code_(code), is_c_library_(is_runtime_file(code.file().path())) {
  if (is_c_library_) return;
  for (const auto& symbol : code.file().symbols().functions()) {
    if (const uint64_t target = lone_jump(code, symbol)) jumps_.emplace(target, &symbol);
  }
}

std::vector<const Symbol*> Sharers::picking(const std::vector<const Symbol*>& symbols,
                                            const std::vector<Entry>& entries) {
  if (std::ranges::none_of(entries, &Entry::implementation)) return {};
  std::set<uint64_t> seen;
  for (const Symbol* symbol : symbols) seen.insert(symbol->address);
  std::vector<const Symbol*> found;
  for (const auto& symbol : code_.file().symbols().functions()) {
    if (!symbol.indirect || !seen.insert(symbol.address).second) continue;
    const auto theirs = implementations_of(code_, symbol.address);
    const auto shared = [&](const Entry& one) {
      return one.implementation && theirs.contains(one.address);
    };
    if (std::ranges::any_of(entries, shared)) found.push_back(&symbol);
  }
  return found;
}

std::vector<std::string> Sharers::of(const std::vector<const Symbol*>& symbols,
                                     const std::vector<Entry>& entries) {
  std::vector<const Symbol*> others = picking(symbols, entries);
  for (const Symbol* own : symbols) {
    // The C library has many names for one function, and is not linked with folding.
    if (is_c_library_ || std::ranges::count(entries, own->address, &Entry::address) == 0) continue;
    for (const auto& other : code_.file().symbols().aliases(*own)) others.push_back(&other);
    const auto [first, last] = jumps_.equal_range(own->address);
    for (auto jump = first; jump != last; ++jump) others.push_back(jump->second);
  }
  std::set<std::string> seen, own_names;
  for (const Symbol* own : symbols) {
    seen.insert(identity_of(own->name));
    own_names.insert(written_name(own->name));
  }
  std::vector<std::string> names;
  for (const Symbol* other : others) {
    auto identity = identity_of(other->name);
    // A thunk's calls are the function's own.
    if (other->name.starts_with("_ZT") || !seen.insert(identity).second) continue;
    auto name = written_name(other->name);
    if (own_names.contains(name)) name = symbols::demangle(parse_symbol(other->name).stem);
    if (std::ranges::count(names, name) == 0) names.push_back(std::move(name));
  }
  return names;
}

}  // namespace readlat::userfunc
