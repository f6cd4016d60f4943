#pragma once

#include "trace/spec/request.h"
#include "trace/values/expression.h"

namespace readlat::trace {

/// One value that the programs are to take from each call.
struct WantedValue {
  Expression expression;
  /// Of a value that is only for --where.
  std::optional<Condition> condition;
  /// Of one that --by names.
  std::optional<Key> key;
};

/// Those of --where, and then those of --by and --show. Throws usage errors.
std::vector<WantedValue> parse_values(const Request& request);

/// Whether the user has asked for the paths that system calls take, which are a program's strings.
bool wants_path_arguments(const Request& request);

/// Those of --span-id: none, or the start's first and the end's last. Throws usage errors.
std::vector<Expression> parse_span_ids(const Request& request);

}  // namespace readlat::trace
