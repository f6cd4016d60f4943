#pragma once

#include <string>
#include <vector>

#include "userfunc/body.h"

namespace readlat::userfunc {

/// The entries through which each call of a function passes exactly once.
struct Entries {
  /// Empty for an IFUNC whose implementations cannot be found.
  std::vector<Entry> entries;
  /// What the user should know, as clauses that follow the function's name.
  std::vector<std::string> remarks;
};

/// `symbols` are all those of the function `name`. For an IFUNC, the entries are the
/// implementations that the processes `example_pids` have picked, or all implementations if no
/// process is given.
Entries find_entries(Code& code, CallGraph& graph, const std::string& name,
                     std::vector<const symbols::Symbol*> symbols,
                     const std::vector<pid_t>& example_pids);

}  // namespace readlat::userfunc
