#pragma once

#include <gmock/gmock.h>

#include "support/go.h"
#include "support/json.h"
#include "support/tally.h"

namespace readlat::test {

using testing::HasSubstr;

/// The number in the word NAME=NUMBER that a Go workload printed. Throws if there is none.
inline uint64_t printed(const Result& result, const std::string& name) {
  const std::string all = result.out + result.err;
  for (size_t at = 0; (at = all.find(name + "=", at)) != all.npos; ++at) {
    if (at == 0 || std::isspace(all[at - 1]) != 0)
      return std::stoull(all.substr(at + name.size() + 1));
  }
  throw std::runtime_error("the workload did not print " + name + ":\n" + all);
}

/// Every call that began was timed, and no other ended.
inline void expect_all_timed(const Trace& trace) {
  EXPECT_EQ(trace.total.ledger.entered, trace.total.ledger.recorded) << trace;
  EXPECT_EQ(trace.total.ledger.unmatched_returns, 0) << trace;
}

class GoTrace : public GoTest {
 protected:
  static Argv command(const std::string& modes, const std::string& variant = "plain") {
    return Argv{program(variant)} + words(modes);
  }

  /// Stops while the program still lives, once it has printed `last`. So what has been freed by
  /// then was not freed by its exit.
  static Trace trace_alive(const std::string& options, const std::string& modes,
                           const std::string& last) {
    Process process(command("wait " + modes + " wait"));
    process.await_out("ready");
    Tracer tracer(words(options) + Argv{"-p", std::to_string(process.pid())});
    process.send("\n");
    process.await_out(last);
    Trace traced = tracer.stop();
    const Result result = process.finish();
    EXPECT_EQ(result.status, 0) << result;
    traced.err += result.out;
    return traced;
  }
};

}  // namespace readlat::test
