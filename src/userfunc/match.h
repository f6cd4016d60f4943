#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "symbols/suffix.h"
#include "symbols/symbol_table.h"

namespace readlat::userfunc {

struct Spec {
  std::string file;
  std::string symbol;
};

/// Nothing if `text` has no single colon outside brackets. bpftrace's uprobe:FILE:SYMBOL is the
/// same as FILE:SYMBOL.
std::optional<Spec> split_spec(std::string_view text);

using symbols::parse_symbol;
using symbols::Variant;

/// The name that people write: "db::Table::get" for all its overloads and clones.
std::string written_name(std::string_view symbol);

/// The same for all symbols of one function in the source: its copies, and the forms of a
/// constructor. It differs between overloads, and between the instances of a template or generic.
std::string identity_of(std::string_view symbol);

/// The functions of this name, in the spelling of the source, of nm or of nm -C. Where some fit it
/// exactly, those that only come close are left out.
std::vector<const symbols::Symbol*> find_named(const symbols::SymbolTable& table,
                                               const std::string& name);

struct Matches {
  /// By the name of the row. Aliases are all there.
  std::map<std::string, std::vector<const symbols::Symbol*>> rows;
  /// The symbol was a pattern.
  bool family = false;
};

enum class Syntax { kNameOrGlob, kRegex, kListing };

Matches match(const symbols::SymbolTable& table, const std::string& symbol, Syntax syntax);

/// "Did you mean ...?", or nothing.
std::string suggest_function(const symbols::SymbolTable& table, const std::string& symbol);

}  // namespace readlat::userfunc
