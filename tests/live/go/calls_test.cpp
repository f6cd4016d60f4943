// Go calls, held against the workload's own counts and clocks.
#include "traced.h"

namespace readlat::test {
namespace {

using GoCalls = GoTrace;
READLAT_GO_SUITE(GoCalls);

TEST_P(GoCalls, AreTimedWhileStacksMove) {
  const auto checksum = printed(run(command("grow 200")), "checksum");
  for (const auto* variant : {"plain", "stripped", "pie"}) {
    const auto traced =
        trace(words("--func :main.handle --func :main.descend"), command("grow 200", variant));
    EXPECT_EQ(printed(traced, "checksum"), checksum);
    EXPECT_GT(printed(traced, "moved"), 0);
    const Row& handle = traced.total.row(":main.handle");
    EXPECT_EQ(handle.count, 1000) << traced;
    EXPECT_EQ(traced.total.count(":main.descend"), printed(traced, "descend"));
    EXPECT_GE(handle.min_ns, 2 * kMillisecond);
    EXPECT_LE(handle.sum_ns, printed(traced, "total_ns"));
    expect_all_timed(traced);
  }
}

TEST_P(GoCalls, ThatFindNoRoomAreLostOnce) {
  const auto traced = trace(words("--func :main.handle --max-threads 2"), command("grow 200"));
  EXPECT_GT(traced.total.ledger.lost.at("no_room"), 0);
  EXPECT_EQ(traced.total.ledger.entered, 1000);
}

TEST_P(GoCalls, AreLostAndFreedByPanicAndGoexit) {
  const auto traced = trace_alive("--func :main.guard --func :main.leave --max-threads 200",
                                  "unwind 30000", "exited=");
  const auto returned = printed(traced, "returned"), panicked = printed(traced, "panicked");
  EXPECT_EQ(traced.total.count(":main.leave"), returned);
  EXPECT_EQ(traced.total.count(":main.guard"), returned + panicked);
  EXPECT_EQ(traced.total.ledger.lost,
            (Counts{{"never_returned", panicked + 2 * printed(traced, "exited")}}));
  EXPECT_EQ(traced.total.ledger.in_flight, 0);
}

TEST_P(GoCalls, MayFaultAtTheProbe) {
  const auto traced = trace(words("--func :main.peek"), command("fault 100"));
  EXPECT_EQ(printed(traced, "faults"), 100);
  EXPECT_EQ(traced.total.count(":main.peek"), printed(traced, "returned"));
  EXPECT_EQ(traced.total.ledger.lost, (Counts{{"never_returned", 100}}));
}

TEST_P(GoCalls, AreRunningUntilTheirProcessExits) {
  const auto alive = trace_alive("--func :main.block", "blocked 10", "block=");
  EXPECT_EQ(alive.total.ledger.in_flight, 10) << alive;
  const auto ended = trace({"--func", program() + ":main.block"},
                           {"sh", "-c", R"("$0" blocked 10 && "$0" blocked 5)", program()});
  EXPECT_EQ(ended.total.ledger.lost, (Counts{{"never_returned", 15}})) << ended;
  EXPECT_EQ(ended.total.ledger.in_flight, 0);
}

TEST_P(GoCalls, OfAServerGiveTheClientsCount) {
  const auto traced = trace(words("--func :main.serve --by args.r.URL.Path"), command("http 2000"));
  EXPECT_EQ(traced.total.counts_by(":main.serve", "args.r.URL.Path"),
            (Counts{{"/cart", printed(traced, "cart")}, {"/item", printed(traced, "item")}}));
  EXPECT_EQ(traced.total.ledger.recorded, 2000);
  expect_all_timed(traced);
}

TEST_P(GoCalls, OfAGlobLeaveTheProgramUnchanged) {
  const auto traced = trace(words("--func :main.*"), command("values 10 loop 10", "stripped"));
  EXPECT_EQ(printed(traced, "checksum"), printed(run(command("values 10")), "checksum"));
  for (const auto& [name, count] : Counts{{"(*Server).Get", 10},
                                          {"Point.Sum", 20},
                                          {"(*Box).Put", 20},
                                          {"Pick", 20},
                                          {"empty", 10},
                                          {"main", 1}}) {
    EXPECT_EQ(traced.total.count(":main." + name), count) << name;
  }
  EXPECT_THAT(traced.err, HasSubstr(":main.sometimes: also inlined"));
  expect_all_timed(traced);
}

TEST_P(GoCalls, MixWithThoseOfC) {
  const auto checksum = printed(run({program("cgo")}), "checksum");
  const auto both =
      trace(words("--func :c_calls_back --func :main.deep --max-depth 128"), {program("cgo")});
  const auto stripped =
      trace(words("--func :main.deep --max-depth 128"), {program("cgo_stripped")});
  EXPECT_EQ(both.total.count(":c_calls_back"), 100);
  for (const Trace* traced : {&both, &stripped}) {
    EXPECT_EQ(printed(*traced, "checksum"), checksum);
    EXPECT_EQ(traced->total.count(":main.deep"), 100 * 101 / 2);
    expect_all_timed(*traced);
  }
}

TEST_P(GoCalls, NeverTakeTheTrampoline) {
  expect_refusal(
      run(trace_command(words("--func :main.handle --returns trampoline"), command("grow"))), 1,
      {"Go program", "crash"});
}

TEST_P(GoCalls, AreNamedBySampleInAStrippedProgram) {
  const auto result =
      run_readlat(words("sample -e cpu-clock --format folded --") + command("burn 100", "pie"));
  ASSERT_EQ(result.status, 0) << result;
  EXPECT_THAT(result.out, testing::ContainsRegex("runtime.goexit;[^ ]*;main.runBurn.func1;"
                                                 "main.spin;main.churn [0-9]+"));
}

/// This loads the programs of a run that has most features.
TEST(GoGuest, CallsAreTimedAndExplained) {
  const auto traced = trace(
      words("--func :main.handle --func :main.greet --func :main.leave --explain --by caller"),
      Argv{workload("go_debian_plain")} + words("grow 20 values 3 unwind 30"));
  EXPECT_EQ(traced.total.counts_by(":main.handle", "caller"),
            (Counts{{"main.runGrow.func1", 100}}));
  EXPECT_EQ(traced.total.count(":main.greet"), 3);
  EXPECT_EQ(traced.total.ledger.lost, (Counts{{"never_returned", 20}}));
  EXPECT_THAT(traced.out, HasSubstr(R"("waker":{"kind":"go")"));
}

}  // namespace
}  // namespace readlat::test
