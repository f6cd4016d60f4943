// The options that choose whom to trace, and the keys of --by.
#include "base/cpus.h"
#include "ways.h"

namespace readlat::test {
namespace {

std::string first_cpu() {
  return std::to_string(online_cpus().front());
}

std::string last_cpu() {
  return std::to_string(online_cpus().back());
}

using Choosing = EveryWay;

TEST_P(Choosing, EveryKeyAtOnce) {
  const auto result = trace(
      reads({"--by", "comm,pid,tid,cpu,errno"}),
      calls("cpu=" + first_cpu() + " name=main pid=main read=1 read_eisdir=2 name=renamed read=4 " +
            "thread [ name=thread tid=thread cpu=" + last_cpu() + " read=8 ] join " +
            "fork [ name=child pid=child read=16 fork [ name=grandchild pid=grand read=32 ] ]"));
  const auto id = [&](const std::string& label) { return said(result.err, label); };
  expect_all_recorded(result, 63);
  expect_counts(result, "comm",
                {{"main", 3}, {"renamed", 4}, {"thread", 8}, {"child", 16}, {"grandchild", 32}});
  expect_counts(result, "pid", {{id("main"), 15}, {id("child"), 16}, {id("grand"), 32}});
  expect_counts(result, "tid",
                {{id("main"), 7}, {id("thread"), 8}, {id("child"), 16}, {id("grand"), 32}});
  expect_counts(result, "errno", {{"OK", 61}, {"EISDIR", 2}});
  Counts by_cpu{{first_cpu(), 55}};
  by_cpu[last_cpu()] += 8;
  expect_counts(result, "cpu", by_cpu);
}

TEST(Keys, UidIsTheRealUserAtEachEntry) {
  const auto result = trace({"--syscall", "getppid", "--by", "errno,uid,comm"},
                            {"/usr/bin/python3", "-c",
                             "import os\n"
                             "for uid, calls in (0, 3), (4000000000, 5), (0, 4):\n"
                             "  os.setresuid(uid, 0, 0)\n"
                             "  for _ in range(calls): os.getppid()"});
  EXPECT_EQ(result.total.counts_by("getppid", "uid"), (Counts{{"0", 7}, {"4000000000", 5}}));
  EXPECT_EQ(result.total.counts_by("getppid", "errno"), (Counts{{"OK", 12}}));
  EXPECT_EQ(result.total.counts_by("getppid", "comm"), (Counts{{"python3", 12}}));
}

TEST_P(Choosing, AProcessWithOldAndNewThreadsUntilItEnds) {
  Process chosen(
      calls("thread=4 [ wait read=100 ] say=ready join thread=3 [ read=10 ] "
            "fork [ read=5000 ]"));
  Process bystander(calls("wait read=77"));
  chosen.await_out("ready");
  Tracer tracer(reads({"-p", std::to_string(chosen.pid()), "--by", "pid"}));
  bystander.finish();
  chosen.finish();
  const auto result = parse_trace(tracer.finish());
  EXPECT_EQ(result.status, 0);
  expect_counts(result, "pid", {{std::to_string(chosen.pid()), 430}});
}

TEST_P(Choosing, NameAndCpuNarrowDown) {
  const bool two_cpus = first_cpu() != last_cpu();
  const auto result = trace(
      reads({"--comm", "wanted", "--comm", "also", "-C", last_cpu()}),
      calls("cpu=" + last_cpu() + " name=wanted read=1 name=wanted2 read=2 name=also read=4 " +
            "name=want read=8 name=wanted cpu=" + first_cpu() + " read=16"));
  expect_all_recorded(result, two_cpus ? 5 : 21);
}

// readlat is process 1 of a new namespace, and its command makes one more inside that.
TEST_P(Choosing, IdsAreThoseOfReadlatsNamespace) {
  const Argv unshare{"unshare", "--pid", "--fork", "--mount-proc"};
  const auto result = parse_trace(run(
      unshare + trace_command(reads({"--by", "comm,pid,tid"}),
                              calls("pid=outer thread [ name=outer tid=thread read=5 ] join "
                                    "new_pids fork [ name=inner pid=inner read=7 ] child=seen"))));
  EXPECT_EQ(said(result.err, "inner"), "1");
  const auto id = [&](const std::string& label) { return said(result.err, label); };
  expect_counts(result, "pid", {{id("outer"), 5}, {id("seen"), 7}});
  expect_counts(result, "tid", {{id("thread"), 5}, {id("seen"), 7}});
}

RUN_EVERY_WAY(Choosing);

TEST(TaskFilter, OneThread) {
  Process workload(
      calls("thread [ tid=chosen wait read=10 ] thread [ wait read=200 ] "
            "wait read=3000 join say=done wait"));
  Tracer tracer({"--syscall", "read", "-t", said(workload.await_out("\n"), "chosen")});
  workload.send("xxx");
  workload.await_out("done");
  EXPECT_EQ(tracer.stop().total.count("read"), 10u);
}

TEST(TaskFilter, SeveralProcessesUntilTheLastEnds) {
  Process first(calls("wait read=10")), second(calls("wait read=200"));
  Tracer tracer(
      {"--syscall", "read", "-p", std::to_string(first.pid()), "-p", std::to_string(second.pid())});
  first.finish();
  second.finish();
  EXPECT_EQ(parse_trace(tracer.finish()).total.count("read"), 210u);
}

TEST(TaskFilter, ACommandIsTracedFromItsExecveOn) {
  Process bystander(calls("wait read=77"));
  Tracer tracer({"--syscall", "read", "--syscall", "execve"}, calls("read=5 wait"));
  bystander.finish();
  const auto result = parse_trace(tracer.finish());
  EXPECT_EQ(result.total.count("read"), 5u);
  EXPECT_EQ(result.total.count("execve"), 1u);
}

TEST(TaskFilter, AnOrphanIsStillADescendant) {
  const auto result = trace({"--syscall", "read"},
                            calls("fork [ fork [ sleep=50 read=9 ] exit=0 ] join release park"));
  EXPECT_EQ(result.total.count("read"), 10u);
}

TEST(TaskFilter, ErrorsByName) {
  const auto result = trace({"--syscall", "read", "--by", "errno"},
                            calls("read=1 read_ebadf=2 read_eisdir=3 read=4"));
  EXPECT_EQ(result.total.counts_by("read", "errno"),
            (Counts{{"OK", 5}, {"EBADF", 2}, {"EISDIR", 3}}));
}

// In a namespace of its own the workload is process 2, which outside is a kernel thread.
TEST(TaskFilter, APidMeansWhatItMeansBesideReadlat) {
  const TempDir dir;
  const std::string script = dir.write("script", R"(
    mkfifo gate
    "$2" wait read=12 <>gate &
    echo "chosen=$!" >&2
    "$1" --syscall read --by pid --format json -p $! -- sh -c 'echo >gate; sleep 1'
  )");
  const auto result =
      parse_trace(run({"unshare", "--pid", "--fork", "--mount-proc", "--wd", dir.path(), "sh",
                       script, readlat_path(), workload("calls")}));
  EXPECT_EQ(result.total.counts_by("read", "pid"), (Counts{{said(result.err, "chosen"), 12}}));
}

TEST(EveryoneGuest, ButReadlatByDefault) {
  Tracer tracer({"--func", "vfs_read", "--func", "vfs_write", "--by", "comm", "-i", "100ms"});
  run(calls("name=stranger read=42"));
  tracer.await_out("stranger");
  const auto result = tracer.stop();
  EXPECT_EQ(result.total.row("vfs_read", {{"comm", "stranger"}}).count, 42u);
  EXPECT_EQ(result.total.row("vfs_read", {{"comm", "stranger"}}).backend,
            guest_series() == "latest" ? "kprobe" : "fentry");
  for (const auto& row : result.total.rows) EXPECT_NE(row.key.at("comm"), "readlat");
}

TEST(EveryoneGuest, OutsideTheNamespaceHasNoPid) {
  Process tracer(Argv{"unshare", "--pid", "--fork", "--mount-proc"} +
                 trace_command({"--syscall", "read", "--by", "comm,pid", "-a"},
                               calls("name=inside pid=inside read=3 wait")));
  tracer.await_err("inside=");
  run(calls("name=outside read=42"));
  const auto result = parse_trace(tracer.finish());
  EXPECT_EQ(result.total.row("read", {{"comm", "outside"}, {"pid", "null"}}).count, 42u);
  EXPECT_EQ(result.total.row("read", {{"pid", said(result.err, "inside")}}).count, 3u);
}

}  // namespace
}  // namespace readlat::test
