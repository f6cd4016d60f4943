// The planner, on kernels that exist only as facts.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "fake_kernel.h"
#include "trace/load/builds.h"
#include "trace/validate.h"

namespace readlat::trace {
namespace {

using kernel::Preemption;
using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// For each target: its backend, "substitute", or "tracepoint". Or else "error: " and the cause.
std::map<std::string, std::string> outcome(const Request& request, FakeKernel& facts,
                                           const Refusals& refusals = {}) {
  constexpr const char* kNames[] = {"fentry", "kprobe", "kprobe.multi", "uprobe", "uprobe.multi"};
  std::map<std::string, std::string> ways;
  try {
    const Plan plan = make_plan(request, facts, refusals);
    validate(request, plan);
    for (const auto& [label, in_family, optional, reason] : plan.targets)
      ways[label.name] = label.substitute_for ? "substitute" : label.backend;
    for (const auto& each : plan.attachments) {
      if (each.target) ways[plan.targets.at(*each.target).label.name] = kNames[int(each.backend)];
    }
  } catch (const Error& error) {
    return {{"error", error.what()}};
  }
  return ways;
}

/// A request, a kernel, and all the ways that its targets must take.
struct Case {
  std::optional<Backend> backend;
  Preemption mode;
  std::string functions;
  bool strict, fentry, kprobes, multi;

  /// The rules of docs/kernels.md.
  std::string expected() const {
    const bool can_fentry = fentry && backend != Backend::kKprobe;
    const bool can_kprobe = kprobes && backend != Backend::kFentry;
    if (!can_fentry && !can_kprobe)
      return functions == "vfs_read" && !strict && !backend ? "substitute" : "error";
    if (can_kprobe && multi && functions == "many_*") return "kprobe.multi";
    if (functions == "twin") return can_kprobe ? "kprobe" : "error";
    return can_kprobe && (!can_fentry || mode == Preemption::kFull) ? "kprobe" : "fentry";
  }
};

void check_case(const Case& each) {
  SCOPED_TRACE(fmt::format("{} backend={} preemption={} strict={} fentry={} kprobes={} multi={}",
                           each.functions, each.backend ? int(*each.backend) : -1, int(each.mode),
                           each.strict, each.fentry, each.kprobes, each.multi));
  FakeKernel facts;
  facts.mode = each.mode;
  facts.has_fentry = each.fentry;
  facts.has_multi = each.multi;
  if (!each.kprobes) facts.lacks = {Capability::kKprobes};
  const auto ways = outcome(
      {.functions = {each.functions}, .backend = each.backend, .strict = each.strict}, facts);
  const auto expected = each.expected();
  if (expected == "error") {
    EXPECT_THAT(ways, ElementsAre(testing::Pair("error", HasSubstr("cannot trace"))));
    return;
  }
  const std::map<std::string, size_t> sizes{{"few_*", 3}, {"many_*", 20}};
  const size_t one = expected == "substitute" ? 2 : 1;
  EXPECT_EQ(ways.size(), sizes.contains(each.functions) ? sizes.at(each.functions) : one);
  EXPECT_THAT(ways, Each(testing::Pair(testing::_, expected)));
}

TEST(Planner, ChoosesByBackendPreemptionFamilyAndStrictTogether) {
  for (const std::optional<Backend> backend :
       {std::optional<Backend>(), {Backend::kFentry}, {Backend::kKprobe}}) {
    for (const auto mode : {Preemption::kVoluntary, Preemption::kLazy, Preemption::kFull}) {
      for (const char* functions : {"vfs_read", "tcp_sendmsg", "twin", "few_*", "many_*"}) {
        for (int bits = 0; bits < 16; ++bits) {
          check_case({backend, mode, functions, (bits & 1) != 0, (bits & 2) != 0, (bits & 4) != 0,
                      (bits & 8) != 0});
        }
      }
    }
  }
}

TEST(Planner, KeepsFentryUnderFullPreemptionWhereTheKernelSkipsNothing) {
  FakeKernel facts;
  facts.mode = Preemption::kFull;
  EXPECT_THAT(make_plan({.functions = {"few_*"}}, facts).notices,
              ElementsAre(HasSubstr("using kprobes")));
  facts.lacks = {Capability::kSkipsPreemptedPrograms};
  EXPECT_EQ(outcome({.functions = {"vfs_read"}}, facts).at("vfs_read"), "fentry");
}

TEST(Planner, LabelsASubstituteAndSaysSo) {
  FakeKernel facts;
  facts.has_fentry = false;
  facts.lacks = {Capability::kKprobes};
  const Plan plan = make_plan({.functions = {"vfs_read"}, .syscalls = {"read"}}, facts);
  ASSERT_EQ(plan.targets.size(), 2);
  for (const auto& target : plan.targets) EXPECT_EQ(target.label.substitute_for, "vfs_read");
  EXPECT_THAT(plan.notices, ElementsAre(HasSubstr("read and pread64 as a substitute")));
}

TEST(Planner, ARefusalAffectsOnlyItsFunctionAndItsBackend) {
  FakeKernel facts;
  Refusals refusals{{{Backend::kFentry, "vfs_read", ""}, "no"},
                    {{Backend::kKprobeMulti, "many_3", ""}, "no"}};
  const Request request{.functions = {"vfs_read", "vfs_write", "many_*", "app:work"}};
  auto ways = outcome(request, facts, refusals);
  EXPECT_EQ(ways.at("vfs_read"), "kprobe");
  EXPECT_EQ(ways.at("vfs_write"), "fentry");
  EXPECT_EQ(ways.at("many_3"), "fentry");
  EXPECT_EQ(ways.at("many_4"), "kprobe.multi");
  EXPECT_EQ(ways.at("app:work"), "uprobe.multi");

  for (const char* name : {"vfs_read", "many_3"}) {
    for (const auto backend : {Backend::kFentry, Backend::kKprobe})
      refusals[{backend, name, ""}] = "no";
  }
  ways = outcome(request, facts, refusals);
  EXPECT_EQ(ways.at("read"), "substitute");
  EXPECT_FALSE(ways.contains("many_3"));
  EXPECT_THAT(make_plan(request, facts, refusals).notices, Contains(HasSubstr("left out: many_3")));
}

TEST(Planner, StrictReadsRefuseWhenTheFaultProbeDoesNotAttach) {
  FakeKernel facts;
  const Plan first = make_plan({.reads = true, .strict = true}, facts);
  EXPECT_EQ(first.targets.back().label.name, "mmap_fault");
  EXPECT_FALSE(first.targets.back().optional);
  const Refusals refusals{{{Backend::kFentry, "handle_mm_fault", ""}, "no"},
                          {{Backend::kKprobe, "handle_mm_fault", ""}, "no"}};
  EXPECT_THAT(outcome({.reads = true, .strict = true}, facts, refusals).at("error"),
              HasSubstr("cannot time faults on mapped files"));
  EXPECT_THAT(make_plan({.reads = true}, facts, refusals).notices,
              ElementsAre(HasSubstr("cannot time faults on mapped files")));
}

TEST(Planner, TakesSystemCallsThroughPerfOnlyWhereRawProgramsArePreempted) {
  FakeKernel facts;
  const auto through_perf = [&facts] {
    return make_plan({.syscalls = {"read"}}, facts).uses(Backend::kPerfTracepoint);
  };
  EXPECT_FALSE(through_perf());
  facts.mode = Preemption::kLazy;
  EXPECT_TRUE(through_perf());
  facts.has_perf = false;
  EXPECT_FALSE(through_perf());
  facts.has_perf = true;
  facts.lacks = {Capability::kFaultableSyscalls};
  EXPECT_FALSE(through_perf());
}

TEST(Planner, SetsUprobesInAsFewProcessesAsItCanAndTheEntryLast) {
  FakeKernel facts;
  const auto uprobes = [&facts](const TaskFilter& tasks) {
    auto all = make_plan({.functions = {"app:work"}, .tasks = tasks}, facts).attachments;
    std::erase_if(all, [](const Attachment& each) { return !each.file; });
    return all;
  };
  const auto in_one = uprobes({.pids = {9}});
  ASSERT_EQ(in_one.size(), 3);
  EXPECT_TRUE(in_one.back().program == &Programs::on_uprobe);
  EXPECT_THAT(in_one.front().pids, ElementsAre(9));
  EXPECT_THAT(uprobes({.pids = {9}, .children = true}).front().pids, IsEmpty());
  EXPECT_THAT(uprobes({.command = {"app"}}).front().pids, IsEmpty());
  facts.shared_inodes = {5};
  EXPECT_THAT(uprobes({.command = {"app"}}).front().pids, ElementsAre(Attachment::kCommand));
}

TEST(Planner, CountsEventsWithoutExplainOrFiles) {
  FakeKernel facts;
  const Plan plan = make_plan({.functions = {"vfs_read"}, .events = {"cycles"}}, facts);
  EXPECT_EQ(plan.features, FEATURE(COUNTERS));
  EXPECT_THAT(outcome({.disk = true, .events = {"cycles"}}, facts).at("error"),
              testing::StartsWith("-e counts events in a thread"));
}

TEST(Planner, BillsTheWorkOfExplainAtASwitchToNoCall) {
  FakeKernel facts;
  std::vector<Program> on_switch;
  const Plan plan = make_plan({.syscalls = {"read"}, .explain = true, .events = {"cycles"}}, facts);
  for (const auto& each : plan.attachments) {
    if (each.name == "sched_switch") on_switch.push_back(each.program);
  }
  EXPECT_TRUE(on_switch == (std::vector<Program>{&Programs::pause_counters, &Programs::on_switch,
                                                 &Programs::resume_counters}));
}

TEST(Validation, NamesATargetWithoutAFileOnce) {
  FakeKernel facts;
  const Request request{
      .syscalls = {"read", "getpid"}, .reads = true, .files = {.types = {TYPE_REG}}};
  EXPECT_THAT(validate(request, make_plan(request, facts)),
              ElementsAre("the filter on files leaves out what has none: getpid"));
}

TEST(Builds, TheSmallestThatHasTheRunsFeaturesIsChosen) {
  FakeKernel facts;
  const auto build = [&facts](Request request) -> std::string {
    request.functions = {"vfs_read"};
    return choose_build(make_plan(request, facts).features).name;
  };
  EXPECT_EQ(build({.by = {BY_COMM}, .tasks = {.pids = {1}}}), "plain");
  EXPECT_EQ(build({.by = {BY_PID}}), "families");
  EXPECT_EQ(build({.by = {BY_FILE}}), "files");
  EXPECT_EQ(build({.by = {BY_PID, BY_FILE}}), "general");
  EXPECT_EQ(build({.tasks = {.not_comms = {"sh"}}}), "general");
  facts.count.source = PREEMPT_BY_ADDRESS;
  EXPECT_EQ(build({}), "general");
  for (int bit = 0; bit < FEATURE_COUNT; ++bit)
    EXPECT_NE(choose_build(FEATURE(bit)).features & FEATURE(bit), 0) << bit;
}

TEST(Builds, OneThatLacksAFeatureCannotBeForced) {
  EXPECT_STREQ(choose_build(0, "general").name, "general");
  EXPECT_THROW(choose_build(FEATURE(BY_PID), "plain"), Error);
  EXPECT_THROW(choose_build(0, "none"), Error);
}

}  // namespace
}  // namespace readlat::trace
