// --runq, against the kernel's own account in /proc/PID/task/TID/schedstat.

#include "base/strings.h"
#include "schedstat.h"

namespace readlat::test {
namespace {

/// The values of the lines "LABEL=VALUE".
std::vector<std::string> all_said(const std::string& output, const std::string& label) {
  std::vector<std::string> values;
  for (const auto line : split(output, '\n')) {
    if (line.starts_with(label + "=")) values.emplace_back(line.substr(label.size() + 1));
  }
  return values;
}

TEST(Runq, EachThreadHasTheCountAndSumOfSchedstat) {
  Process work(
      calls("cpu=0 pid=process say=ready wait "
            "fork=4 [ name=child pid=process release repeat=5 [ sleep=2 ] park ] "
            "thread=4 [ name=sleeper repeat=50 [ sleep=2 ] park ] "
            "thread=4 [ name=spinner spin=400 park ] "
            "thread=100 [ name=newborn park ] parked=108 say=done wait release"));
  const std::string pid = said(work.await_out("ready"), "process");
  const Schedstat before = settled_schedstats({pid}).at(pid);
  Tracer tracer(words("--runq --by tid,comm -i 0.2 --children -p " + pid));
  work.send("\n");
  Schedstats kernel = settled_schedstats(all_said(work.await_out("done"), "process"));
  const Trace run = tracer.stop();
  EXPECT_EQ(work.finish().status, 0);
  kernel[pid] = kernel[pid] - before;
  ASSERT_EQ(kernel.size(), 113U);

  // A thread has a row for the name that it was born with, and one for the name that it took.
  std::map<std::string, Row> threads;
  for (const Row& row : run.total.rows) {
    Row& thread = threads[row.key.at("tid")];
    thread.key.insert(row.key.begin(), row.key.end());
    thread.count += row.count;
    thread.sum_ns += row.sum_ns;
  }
  Schedstat all;
  for (const auto& [tid, stat] : kernel) {
    expect_schedstat(threads[tid], stat);
    all = {all.count + stat.count, all.ns + stat.ns};
  }
  EXPECT_EQ(threads.size(), kernel.size());
  Row whole{.count = run.total.count("runq")};
  for (const Row& row : run.total.rows) whole.sum_ns += row.sum_ns;
  expect_schedstat(whole, all);
  EXPECT_GT(all.ns, 400 * kMillisecond);
  EXPECT_GE(run.intervals.size(), 2U);
  EXPECT_EQ(run.total.ledger.in_flight, 0U) << run;
  EXPECT_LE(run.total.ledger.all_lost(), guest_series().empty() ? all.count / 50 : 0) << run;
}

/// The scene `relay`, whose two processes differ in every key.
class Relay : public testing::Test {
 protected:
  /// Fails the test unless a run with these options has the waits of `actor`, and no others.
  Key expect_only(const std::string& actor, const std::string& options) {
    SCOPED_TRACE(options);
    const std::string pid = stage.pid(actor);
    const Schedstat before = settled_schedstats({pid}).at(pid);
    Tracer tracer(words("--runq " + options));
    stage.play("relay");
    const Schedstat after = settled_schedstats({pid}).at(pid);
    const Trace run = tracer.stop();
    EXPECT_EQ(run.total.rows.size(), 1U) << run;
    const Row& row = run.total.row("runq", {{"comm", actor}});
    expect_schedstat(row, after - before);
    return row.key;
  }

  Key key_of_sleeper() const {
    return {
        {"comm", "sleeper"}, {"pid", sleeper}, {"tid", sleeper}, {"cpu", cpu}, {"uid", "65534"}};
  }

  Stage stage{"relay"};
  const std::string sleeper = stage.pid("sleeper");
  const std::string both = " -p " + sleeper + "," + stage.pid("waker");
  const std::string cpu = std::to_string(stage.fact("last.cpu"));
};

TEST_F(Relay, KeysAreTheWaitingThreadsAndNotTheWakers) {
  EXPECT_EQ(expect_only("sleeper", "--by comm,pid,tid,cpu,uid -p " + sleeper), key_of_sleeper());
}

TEST_F(Relay, FiltersChooseTheWaitingThreadAndNotTheWaker) {
  expect_only("waker", "--by comm -p " + stage.pid("waker"));
  expect_only("sleeper", "--by comm -t " + sleeper);
  expect_only("sleeper", "--by comm --comm sleeper" + both);
  expect_only("waker", "--by comm --not-comm sleeper" + both);
  if (stage.fact("first.cpu") == stage.fact("last.cpu")) GTEST_SKIP() << "-C needs two CPUs";
  expect_only("sleeper", "--by comm -C " + cpu + both);
}

using RelayGuest = Relay;

// The waker passes none of these filters.
TEST_F(RelayGuest, AllKeysAndFiltersAreTheWaitingThreads) {
  const Limited limited(sleeper, "max");
  Key key = key_of_sleeper();
  key["cgroup"] = "/limited";
  EXPECT_EQ(expect_only("sleeper", "--by comm,pid,tid,cpu,uid,cgroup --cgroup /limited -C " + cpu +
                                       " --comm sleeper --not-comm waker -t " + sleeper),
            key);
}

/// Two threads that share a CPU. Their priority leaves little of it to other programs.
Argv rivals() {
  return words("nice -n -20") + calls(
                                    "cpu=0 thread [ name=left tid=left spin=300 ] thread [ "
                                    "name=right tid=right spin=300 ]");
}

TEST(Rivals, EachIsNamedAsTheHolderOfTheOthersCpu) {
  const Delayed run(trace(words("--runq --by comm"), rivals()));
  for (const auto& [victim, rival] : {std::pair("left", "right"), std::pair("right", "left")}) {
    const double sum_ns = run.sum("sum_ns", "runq", victim);
    EXPECT_EQ(run.sum("lost_ns", "runq", victim), sum_ns);
    EXPECT_GT(run.blamed_ns("runq", victim, "/wait/waker/tid", std::stoi(said(run.err, rival))),
              sum_ns / 4)
        << run.causes("runq", victim);
    EXPECT_THAT(run.report(), ContainsRegex(std::string("% +") + rival));
  }
  run.expect_schema();
}

TEST(Rivals, TheSlowWaitsAreListed) {
  const auto run = trace_details(words("--runq --slower-than 1ms --slowest 3"), rivals());
  const Row& row = run.total.row("runq");
  // One bucket has waits on both sides of the threshold.
  EXPECT_LE(run.slow_calls.size(), row.at_least(kMillisecond)) << run;
  EXPECT_GE(run.slow_calls.size() + run.slow_calls_skipped.value(), row.at_least(2 * kMillisecond));
  EXPECT_THAT(run.slow_calls, Contains(Contains(testing::Pair("tid", said(run.err, "left")))));
  const Json slowest = json_lines(run.out).back().at("slowest");
  ASSERT_EQ(slowest.size(), 3U);
  EXPECT_EQ(slowest.at(0).at("latency_ns"), row.max_ns.value());
  for (const auto& call : slowest) EXPECT_EQ(call.at("wait").at("state"), "runqueue") << call;
}

TEST(Rivals, SystemCallsAreTimedBesideTheWaits) {
  const auto run = trace(words("--runq --syscall getppid,nanosleep --by comm"),
                         calls("name=main getppid=500 repeat=20 [ sleep=2 ]"));
  EXPECT_EQ(run.total.count("getppid"), 500U);
  EXPECT_EQ(run.total.count("nanosleep"), 20U);
  EXPECT_GE(run.total.row("runq", {{"comm", "main"}}).count, 15U);
}

TEST(Rivals, ACallIsExplainedBesideTheWaits) {
  const Delayed run(trace(words("--runq --syscall nanosleep --explain --by comm"),
                          calls("name=main repeat=20 [ sleep=2 ]")));
  EXPECT_EQ(run.total.count("nanosleep"), 20U);
  EXPECT_GE(run.total.row("runq", {{"comm", "main"}}).count, 15U);
  for (const auto& row : run.json.at("rows"))
    EXPECT_EQ(row.contains("explain"), row.at("target") != "runq") << row;
}

TEST(Rivals, SavedRunsMergeWithTheirCauses) {
  const Delayed first(trace(words("--runq --by comm"), rivals()));
  const Delayed second(trace(words("--runq --by comm"), rivals()));
  const TempDir folder;
  const Delayed merged(trace(
      {"report", folder.write("first.json", first.out), folder.write("second.json", second.out)}));
  for (const char* field : {"count", "sum_ns", "lost_ns"}) {
    EXPECT_EQ(merged.sum(field, "runq", "left"),
              first.sum(field, "runq", "left") + second.sum(field, "runq", "left"));
  }
  const auto by_right = [](const Delayed& run) {
    return run.blamed_ns("runq", "left", "/wait/waker/name", "right");
  };
  EXPECT_GT(by_right(first), 0);
  EXPECT_EQ(by_right(merged), by_right(first) + by_right(second));
}

TEST(RunqGuest, ARealTimeTaskAndAQuotaAreToldApart) {
  Stage stage("hog work");
  const Limited limited(stage.pid("batch"), "10000 100000");
  Tracer tracer(words("--runq --by comm --slowest 1"));
  stage.play("hog");
  stage.play("work");
  const Delayed run(tracer.stop());

  const double behind_hog_ns = run.blamed_ns("runq", "player", "/wait/waker/realtime", true);
  EXPECT_GT(behind_hog_ns, 400 * kMillisecond) << run.causes("runq", "player");
  EXPECT_EQ(run.blamed_ns("runq", "player", "/wait/waker/pid", stage.fact("hog.pid")),
            behind_hog_ns);
  EXPECT_EQ(run.json.value("/slowest/0/wait/waker/name"_json_pointer, ""), "hog") << run;

  const double throttled_ns = run.blamed_ns("runq", "batch", "/wait/waker/kind", "quota");
  const auto own_ns = static_cast<double>(stage.fact("batch.lost_ns"));
  EXPECT_NEAR(throttled_ns, own_ns, own_ns / 4) << run.causes("runq", "batch");
  EXPECT_GE(run.blamed_ns("runq", "batch", "/wait/cgroup", "/limited"), throttled_ns);
}

}  // namespace
}  // namespace readlat::test
