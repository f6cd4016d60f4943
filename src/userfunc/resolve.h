#pragma once

#include <sys/types.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "userfunc/file.h"
#include "userfunc/probes.h"

/// Turns FILE:SYMBOL into the file offsets at which to put uprobes.
namespace readlat::userfunc {

/// Whether `spec` is FILE:SYMBOL: it has a colon that is not half of a "::".
bool is_user_spec(std::string_view spec);

struct Query {
  std::string spec;
  /// SYMBOL is a POSIX extended regular expression.
  bool regex = false;
  /// The processes and the command that the run traces. Both are empty for the whole machine.
  std::vector<pid_t> pids;
  std::vector<std::string> command;
  /// Those of `pids` that the user did not name. An empty FILE does not mean their programs.
  std::set<pid_t> descendants;
  Returns returns = Returns::kAuto;
  /// A pattern that matches more functions is refused.
  size_t max_functions = SIZE_MAX;
  /// The probes will be set in every process, whoever is traced.
  bool everywhere = false;
  /// Like "container web", if `pids` are those of --container. FILE is then never the host's.
  std::string containers;
  /// The options that choose them, for a remedy to quote.
  std::string container_options;
};

struct Function {
  /// The row's target, like "libc:malloc": FILE as it was written, and already escaped.
  std::string name;
  /// Overloads and clones, in each distinct file.
  std::vector<Body> bodies;
  /// The likeliest reason, should there be no calls: a clause like "app is linked statically",
  /// already escaped. Empty if none is known.
  std::string no_calls_reason;
};

struct Resolution {
  std::vector<Function> functions;
  /// A thread may switch stacks, so its frames need not be ordered by address.
  bool several_stacks = false;
  std::vector<std::string> notices;
};

/// At least one function, or an error. No body is in two functions.
Resolution resolve(const Query& query);

/// The FILE, as a user would write it and not escaped, that defines this plain name: "libc", or ""
/// for the program itself. It is looked for in the query's processes or command, and else in the
/// machine's C library. The query's spec is not read.
std::optional<std::string> find_provider(const std::string& symbol, const Query& query);

/// Sorted specs, escaped, that resolve() accepts. SYMBOL is a glob, or else part of a name.
std::vector<std::string> list_functions(const Query& query);

}  // namespace readlat::userfunc
