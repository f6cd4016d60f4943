#pragma once

#include <gmock/gmock.h>

#include "support/json.h"
#include "support/trace.h"

namespace readlat::test {

using testing::Contains;
using testing::HasSubstr;
using testing::IsSupersetOf;
using testing::Not;
using testing::Pair;

inline Json total_of(const Result& result) {
  return json_lines(result.out).back();
}

/// The calls of each row of a target, or of all, by its key's values in JSON: `1|"red"`. A part
/// that was given up is empty.
inline Counts keyed(const Result& result, const std::string& target = "") {
  const Json total = total_of(result);
  Counts counts;
  for (const auto& row : total.at("rows")) {
    if (!target.empty() && row.at("target") != target) continue;
    std::string line;
    for (const std::string name : total.at("by"))
      line += (row.at("key").contains(name) ? row.at("key").at(name).dump() : "") + '|';
    counts[line.substr(0, line.size() - 1)] += row.at("count").get<uint64_t>();
  }
  return counts;
}

}  // namespace readlat::test
