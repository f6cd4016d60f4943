#pragma once

#include <gmock/gmock.h>

#include "support/environment.h"
#include "support/json.h"
#include "support/tally.h"

namespace readlat::test {

using testing::HasSubstr;
using testing::Not;

inline std::string id_of(const Process& process) {
  return std::to_string(process.pid());
}

/// A script of `calls` that has said "ready". Its `wait` steps end when finish() closes its stdin.
class Ready : public Process {
 public:
  explicit Ready(const std::string& script) : Process(calls(script)) { await_out("ready"); }
};

/// Runs readlat with `options` and -p on `script`, from "ready" until all has ended.
inline Result measure(const std::string& options, const std::string& script) {
  Ready workload(script);
  Process readlat(Argv{readlat_path()} + words(options + " --format json -p " + id_of(workload)));
  readlat.await_err("Tracing");
  EXPECT_EQ(workload.finish().status, 0);
  Result result = readlat.finish();
  EXPECT_EQ(result.status, 0) << result;
  return result;
}

}  // namespace readlat::test
