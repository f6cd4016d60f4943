#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "symbols/go_table.h"
#include "userfunc/match.h"

/// From the names that people write to the functions of a Go program.
namespace readlat::userfunc {

/// The name of a row: without type arguments, and with the import path as in the source.
std::string go_written_name(std::string_view name);

/// The star of "(*Server)" and the brackets of "[...]" do not make one.
bool is_go_glob(const std::string& symbol);

/// Why a function is not entered as compiled Go code is, with its arguments and its goroutine in
/// registers.
enum class GoOddity { kNone, kAssembly, kAbiWrapper, kCgoStub };
GoOddity oddity_of(const symbols::GoFunction& function);

/// What a function's name says about the parameters that come first.
struct GoReceiver {
  enum class Kind { kNone, kPointer, kValue };

  Kind kind = Kind::kNone;
  /// The code serves several instantiations of a generic, and a hidden parameter says which.
  bool has_dictionary = false;
};
GoReceiver receiver_of(const symbols::GoFunction& function);

struct GoMatches {
  /// By the name of the row. A generic function has one for each instantiation.
  std::map<std::string, std::vector<const symbols::GoFunction*>> rows;
  /// By name, the functions into which a match was inlined. It may have no row.
  std::map<std::string, std::set<std::string>> inlined;
  /// The symbol was a pattern.
  bool family = false;
};

/// A pattern leaves out oddities and the compiler's wrappers, unless it matches nothing else.
GoMatches match_go(const symbols::GoTable& table, const std::string& symbol, Syntax syntax);

/// "Did you mean ...?", or nothing.
std::string suggest_go_function(const symbols::GoTable& table, const std::string& symbol);

}  // namespace readlat::userfunc
