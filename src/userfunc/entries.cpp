#include "userfunc/entries.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/strings.h"
#include "userfunc/ifunc.h"
#include "userfunc/match.h"

namespace readlat::userfunc {
namespace {

using symbols::Symbol;

Variant variant_of(const Symbol* symbol) {
  return parse_symbol(symbol->name).variant;
}

std::string variant_name(const Symbol* symbol) {
  const auto stem = parse_symbol(symbol->name).stem;
  return written_name(stem).append(symbol->name.substr(stem.size()));
}

/// Whether `outer` hands its calls to `inner`, which is the same function in the source: an old
/// version to the new one, or a deleting destructor to the plain one.
bool hands_over(CallGraph& graph, const Symbol* outer, const Symbol* inner) {
  if (outer->indirect || !graph.node(outer->address).callees.contains(inner->address)) return false;
  // A call of its own clone may be true recursion, but not if it is unconditional.
  const bool cloned = variant_of(outer) != Variant::kWhole || variant_of(inner) != Variant::kWhole;
  if (cloned && graph.node(outer->address).branches) return false;
  return identity_of(outer->name) == identity_of(inner->name);
}

/// Keeps the symbols at which calls are counted once, and says what that leaves out.
void choose_variants(CallGraph& graph, const std::string& name, std::vector<const Symbol*>& symbols,
                     std::vector<std::string>& remarks) {
  const auto is_part = [&graph, all = symbols](const Symbol* one) {
    const auto leads_to_it = [&](const Symbol* other) {
      return other != one && other->name == one->name &&
             graph.node(other->address).callees.contains(one->address);
    };
    return variant_of(one) == Variant::kPart ||
           (one->from_dwarf && std::ranges::any_of(all, leads_to_it));
  };
  const auto part = std::ranges::find_if(symbols, is_part);
  if (part != symbols.end() && !std::ranges::all_of(symbols, is_part)) {
    remarks.push_back(fmt::format(
        "is partly inlined: calls that go straight to {} are not counted",
        (*part)->from_dwarf ? fmt::format("{:#x}", (*part)->address) : variant_name(*part)));
    std::erase_if(symbols, is_part);
  }
  const auto is_whole = [](const Symbol* one) { return variant_of(one) <= Variant::kRenamed; };
  const bool by_suffix =
      name.find(symbols[0]->name.substr(parse_symbol(symbols[0]->name).stem.size())) != name.npos;
  if (std::ranges::none_of(symbols, is_whole) && !by_suffix) {
    std::vector<std::string> names;
    std::ranges::transform(symbols, std::back_inserter(names), variant_name);
    remarks.push_back(fmt::format("exists only as {}, which is traced", join_words(names)));
  }
  for (size_t i = symbols.size(); i-- > 0;) {
    const auto takes_over = [&](const Symbol* inner) {
      return hands_over(graph, symbols[i], inner);
    };
    if (symbols.size() > 1 && std::ranges::any_of(symbols, takes_over)) {
      symbols.erase(symbols.begin() + static_cast<ptrdiff_t>(i));
    }
  }
}

std::set<uint64_t> implementations_in_use(Code& code, uint64_t resolver,
                                          const std::vector<pid_t>& example_pids) {
  std::set<uint64_t> chosen;
  for (const pid_t pid : example_pids) {
    const auto choice = implementation_in(pid, code, resolver);
    if (!choice) return implementations_of(code, resolver);
    chosen.insert(*choice);
  }
  return chosen.empty() ? implementations_of(code, resolver) : chosen;
}

}  // namespace

Entries find_entries(Code& code, CallGraph& graph, const std::string& name,
                     std::vector<const Symbol*> symbols, const std::vector<pid_t>& example_pids) {
  Entries result;
  choose_variants(graph, name, symbols, result.remarks);
  const auto add = [&](const Entry& entry) {
    if (std::ranges::count(result.entries, entry.address, &Entry::address) == 0) {
      result.entries.push_back(entry);
    }
  };
  for (const Symbol* symbol : symbols) {
    if (!symbol->indirect) {
      add({symbol->address, symbol->name});
      continue;
    }
    const auto addresses = implementations_in_use(code, symbol->address, example_pids);
    if (addresses.empty()) return {};
    bool nested = false;
    for (const uint64_t address : addresses) {
      add({address, symbol->name, true});
      for (const uint64_t callee : graph.node(address).callees)
        nested |= addresses.contains(callee);
    }
    if (nested) {
      result.remarks.emplace_back(
          "has implementations that call one another: such a call counts twice");
    }
  }
  return result;
}

}  // namespace readlat::userfunc
