#pragma once

#include <gmock/gmock.h>

#include <string>

#include "support/environment.h"
#include "support/trace.h"

namespace readlat::test {

using testing::HasSubstr;
using testing::Not;

/// Tests that build their programs as people do, in a folder of their own.
class Workshop : public testing::Test {
 protected:
  /// Runs a script that has to succeed, and gives what it printed.
  std::string sh(const std::string& script) const {
    const auto result = run_shell("set -e; cd " + folder_.path() + "; " + script);
    EXPECT_EQ(result.status, 0) << script << result;
    return result.out;
  }

  Argv here() const { return {"env", "-C", folder_.path()}; }

  Result attempt(const std::string& spec, const Argv& command = {"./app"}) const {
    return run(here() + trace_command({"--func", spec}, command));
  }

  /// Fails the test unless the function has so many calls. Gives readlat's messages.
  std::string expect_calls(const std::string& spec, uint64_t calls,
                           const Argv& command = {"./app"}) const {
    const auto result = attempt(spec, command);
    EXPECT_EQ(result.status, 0) << spec << result;
    if (result.status == 0) {
      EXPECT_EQ(parse_trace(result).total.ledger.recorded, calls) << spec << result;
    }
    return result.err;
  }

  /// The same with -p, for a program that says "ready" and then waits for the end of its input.
  std::string expect_calls_in(const Argv& command, const std::string& spec, uint64_t calls) const {
    Process process(here() + command);
    process.await_out("ready");
    Tracer tracer({"--func", spec, "-p", std::to_string(process.pid())});
    EXPECT_EQ(process.finish().status, 0);
    const auto result = parse_trace(tracer.finish());
    EXPECT_EQ(result.total.ledger.recorded, calls) << spec << result;
    return result.err;
  }

  /// The stacks of `./app spin`.
  Result stacks(const Argv& options = {}) const {
    auto result = run(here() + Argv{readlat_path(), "sample", "-e", "cpu-clock", "--format"} +
                      Argv{"folded"} + options + Argv{"--", "./app", "spin"});
    EXPECT_EQ(result.status, 0) << result;
    return result;
  }

  TempDir folder_;
};

}  // namespace readlat::test
