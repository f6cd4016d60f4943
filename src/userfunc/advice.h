#pragma once

#include <string>

#include "base/error.h"
#include "userfunc/go_names.h"
#include "userfunc/match.h"
#include "userfunc/providers.h"

/// Errors and remedies for a spec. Every command and spec in them can be pasted into a shell.
namespace readlat::userfunc {

/// "libc:malloc", in quotes where the shell needs them.
std::string quoted_spec(const std::string& file, const std::string& symbol);

/// The `readlat list` command that shows the functions of the target that match `pattern`.
std::string list_command(const Query& query, const Spec& spec, const Located& target,
                         const std::string& pattern);

/// Throws unless the file has code that this processor runs.
void require_native(const Located& target);

/// "a, b, c and 4 more": the names of functions are long.
std::string name_few(const std::set<std::string>& all);

/// The error for Go functions that have no code of their own. There has to be at least one.
Error only_inlined(const Spec& spec, const Located& target, const GoMatches& matches);

/// The error for a SYMBOL that the target does not have.
Error nothing_matches(const Query& query, const Spec& spec, const Located& target,
                      const Providers& providers);

}  // namespace readlat::userfunc
