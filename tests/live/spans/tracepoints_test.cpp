// Spans between tracepoints.
#include "jobs.h"
#include "support/tally.h"

namespace readlat::test {
namespace {

TEST(Spans, FromEntryToExitIsEverySystemCall) {
  const auto run =
      trace(words("--span raw_syscalls:sys_enter,raw_syscalls:sys_exit --by comm"),
            files("/", "look=/dev/zero name=counted read=50 name=asleep sleep=50 name=done"));
  // Each read has its lseek, and a call is billed to the name that it began with.
  EXPECT_EQ(run.total.row("sys_enter,sys_exit", {{"comm", "counted"}}).count, 101u);
  EXPECT_GE(run.total.row("sys_enter,sys_exit", {{"comm", "asleep"}}).max_ns, 50 * kMillisecond);
}

TEST(Spans, BadOnesAreRefused) {
  const auto span = [](const char* text) { return run_readlat({"--span", text, "--", "true"}); };
  expect_refusal(span("sys_enter"), 2, {"--span"});
  expect_refusal(span("sys_enter,sys_exot"), 1, {"sys_exot", "sys_exit"});
  expect_refusal(span("sys_enter_read,sys_exit_wirte"), 2, {"wirte", "write"});
}

TEST(SpansGuest, AWakeUpEndsInAnotherThread) {
  const Argv span = words("--span sched_wakeup,sched_switch");
  const Argv work{workload("jobs"), "transact=25"};
  EXPECT_THAT(trace(span + Argv{"-a"}, work).err, HasSubstr("--span-id arg0,arg2"));
  const auto paired =
      trace(span + words("-a --span-id arg0,arg2 --by str(arg0->comm) --max-keys 100"), work);
  EXPECT_THAT(paired.err, Not(HasSubstr("had no end")));
  // A thread that is woken before it has left its CPU has no switch to end the span.
  EXPECT_THAT(keyed(paired), Contains(Pair("\"jobs\"", testing::Ge(90u))));
}

TEST(SpansGuest, TimesLockWaits) {
  const Argv options =
      words("--span contention_begin,contention_end --syscall pwrite64 --by comm --comm rival");
  if (guest_series() == "5.10") {
    return expect_refusal(run_readlat(options), 1, {"contention_begin", "5.19"});
  }
  // A write holds its file's lock.
  const TempDir folder;
  const auto run =
      trace(options, Argv{"sh", "-c", R"("$@" & "$@" & "$@"; wait)", "sh"} +
                         files(folder.path(), "name=rival open=shared size=8388608 pwrite=10"));
  const Row& waits = run.total.row("contention_begin,contention_end", {{"comm", "rival"}});
  const Row& writes = run.total.row("pwrite64");
  EXPECT_EQ(writes.count, 30u);
  EXPECT_GE(waits.max_ns, kMillisecond);
  EXPECT_LE(waits.sum_ns, writes.sum_ns);
  EXPECT_EQ(run.total.ledger.entered, run.total.ledger.recorded);
}

}  // namespace
}  // namespace readlat::test
