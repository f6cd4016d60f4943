// The planner, on kernels that exist only as facts.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "fake_kernel.h"
#include "trace/load/builds.h"
#include "trace/validate.h"

namespace readlat::trace {
namespace {

using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// For each target: its backend, "substitute", or "tracepoint". Or else "error: " and the cause.
std::map<std::string, std::string> outcome(const Request& request, FakeKernel& facts,
                                           const Refusals& refusals = {}) {
  constexpr const char* kNames[] = {"fentry",         "kprobe", "kprobe.multi",
                                    "kprobe.session", "uprobe", "uprobe.multi"};
  std::map<std::string, std::string> ways;
  try {
    const Plan plan = make_plan(request, facts, refusals);
    validate(request, plan);
    for (const auto& each : plan.targets)
      ways[each.label.name] = each.label.substitute_for ? "substitute" : each.label.backend;
    for (const auto& each : plan.attachments) {
      if (!each.target) continue;
      auto& way = ways[plan.targets.at(*each.target).label.name];
      way = each.program == &Programs::on_spare_return ? way + "+fexit" : kNames[int(each.backend)];
    }
  } catch (const Error& error) {
    return {{"error", error.what()}};
  }
  return ways;
}

/// A request, a kernel, and all the ways that its targets must take.
struct Case {
  std::optional<Backend> backend;
  bool preemptible;
  std::string functions;
  bool strict, fentry, kprobes, multi, sessions;

  /// The rules of docs/kernels.md.
  std::string expected() const {
    const bool can_fentry = fentry && backend != Backend::kKprobe;
    const bool can_kprobe = kprobes && backend != Backend::kFentry;
    if (!can_fentry && !can_kprobe)
      return functions == "vfs_read" && !strict && !backend ? "substitute" : "error";
    if (!can_kprobe) return functions == "twin" ? "error" : "fentry";
    const bool shared = multi || sessions;
    if (can_fentry && functions != "twin" && !(shared && (preemptible || functions == "many_*")))
      return preemptible ? "kprobe+fexit" : "fentry";
    return sessions ? "kprobe.session" : multi ? "kprobe.multi" : "kprobe";
  }
};

void check_case(const Case& each) {
  SCOPED_TRACE(
      fmt::format("{} backend={} preemption={} strict={} fentry={} kprobes={} multi={} sessions={}",
                  each.functions, each.backend ? int(*each.backend) : -1, each.preemptible,
                  each.strict, each.fentry, each.kprobes, each.multi, each.sessions));
  FakeKernel facts;
  facts.preemptible = each.preemptible;
  facts.has_fentry = each.fentry;
  if (!each.kprobes) facts.lacks.insert(Capability::kKprobes);
  if (!each.multi) facts.lacks.insert(Capability::kKprobeMulti);
  if (!each.sessions) facts.lacks.insert(Capability::kKprobeSession);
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
    for (const bool preemptible : {false, true}) {
      for (const char* functions : {"vfs_read", "tcp_sendmsg", "twin", "few_*", "many_*"}) {
        for (int bits = 0; bits < 32; ++bits) {
          check_case({backend, preemptible, functions, (bits & 1) != 0, (bits & 2) != 0,
                      (bits & 4) != 0, (bits & 8) != 0, (bits & 16) != 0});
        }
      }
    }
  }
}

TEST(Planner, KeepsFentryUnderPreemptionOnlyWhereNothingLosesLess) {
  FakeKernel facts;
  facts.preemptible = true;
  facts.lacks = {Capability::kReturnPools};
  const Request request{.functions = {"vfs_read"}};
  EXPECT_FALSE(make_plan(request, facts).uses(&Programs::doubt_calls));
  facts.lacks = {Capability::kSkipsPreemptedPrograms};
  EXPECT_EQ(outcome(request, facts).at("vfs_read"), "fentry");
  EXPECT_FALSE(make_plan(request, facts).uses(&Programs::doubt_calls));
  facts.lacks = {Capability::kKprobeSession, Capability::kKprobeMulti, Capability::kPerfEvents};
  EXPECT_EQ(outcome(request, facts).at("vfs_read"), "fentry");
  EXPECT_TRUE(make_plan(request, facts).uses(&Programs::doubt_calls));
}

TEST(Planner, TakesASharedLinkOnlyWithEnoughReturnProbesThatCanBeMatched) {
  const Request request{.functions = {"vfs_read"}, .backend = Backend::kKprobe};
  FakeKernel facts;
  EXPECT_GE(make_plan(request, facts).attachments.front().return_pool, request.limits.threads);
  facts.lacks = {Capability::kReturnPools};
  EXPECT_EQ(make_plan(request, facts).attachments.front().return_pool, 0);
  // The returns of such a kernel's kprobe.multi may have no stack pointer.
  facts.lacks.insert(Capability::kKprobeSession);
  EXPECT_EQ(outcome(request, facts).at("vfs_read"), "kprobe");

  FakeKernel hidden(false);
  EXPECT_EQ(outcome(request, hidden).at("vfs_read"), "kprobe");
  hidden.lacks = {Capability::kReturnPools};
  EXPECT_EQ(outcome(request, hidden).at("vfs_read"), "kprobe.session");
}

TEST(Planner, LeavesOutOfALargeFamilyWhatFtraceCannotHook) {
  FakeKernel facts;
  facts.unhookable = {0x1004, 0x1009};  // One twin, and many_0.
  const Plan plan = make_plan({.functions = {"^(twin|many_.*)$"}, .regex = true}, facts);
  EXPECT_EQ(plan.sites.size(), 20);
  EXPECT_THAT(plan.notices,
              ElementsAre(HasSubstr("a copy of twin"), HasSubstr("left out: many_0")));
}

TEST(Planner, KeepsSpansAndDisksFromBeingSkipped) {
  FakeKernel facts;
  const Request request{.spans = {parse_span("block_a,block_b")}, .disk = true};
  const auto copies = [&](Program program) {
    return std::ranges::count(make_plan(request, facts).attachments, program, &Attachment::program);
  };
  EXPECT_EQ(copies(&Programs::on_disk_issue), 1);
  EXPECT_EQ(copies(&Programs::on_span_begin), 1);
  facts.preemptible = true;
  EXPECT_EQ(copies(&Programs::on_disk_issue), 2 * RELAY_COPIES);
  EXPECT_EQ(copies(&Programs::on_perf_span_begin), 1);
  // The record lacks the pointer that tells one span from another.
  facts.first_field = "dev_t dev";
  EXPECT_EQ(copies(&Programs::on_span_begin), RELAY_COPIES);
  EXPECT_EQ(copies(&Programs::doubt_calls), 1);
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
                    {{Backend::kKprobeSession, "many_3", ""}, "no"}};
  const Request request{.functions = {"vfs_read", "vfs_write", "many_*", "app:work"}};
  auto ways = outcome(request, facts, refusals);
  EXPECT_EQ(ways.at("vfs_read"), "kprobe.session");
  EXPECT_EQ(ways.at("vfs_write"), "fentry");
  EXPECT_EQ(ways.at("many_3"), "fentry");
  EXPECT_EQ(ways.at("many_4"), "kprobe.session");
  EXPECT_EQ(ways.at("app:work"), "uprobe.multi");

  for (const char* name : {"vfs_read", "many_3"}) {
    for (const auto backend : {Backend::kFentry, Backend::kKprobe, Backend::kKprobeSession})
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
  facts.preemptible = true;
  EXPECT_TRUE(through_perf());
  facts.lacks = {Capability::kPerfEvents};
  EXPECT_FALSE(through_perf());
  facts.lacks = {Capability::kPreemptibleTracepoints};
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
  EXPECT_EQ(build({.by = {BY_COMM}, .tasks = {.pids = {1}}}), "chosen");
  EXPECT_EQ(build({.by = {BY_COMM}}), "comm");
  EXPECT_EQ(build({.syscalls = {"read"}}), "families");
  EXPECT_EQ(build({.explain = true}), "explain");
  EXPECT_EQ(build({.by = {BY_PID}}), "keys");
  EXPECT_EQ(build({.by = {BY_FILE}}), "files");
  EXPECT_EQ(build({.where = {"arg0 == 1"}}), "values");
  EXPECT_EQ(build({.by = {BY_PID, BY_FILE}}), "general");
  EXPECT_EQ(build({.tasks = {.not_comms = {"sh"}}}), "general");
  facts.count.source = PREEMPT_BY_ADDRESS;
  EXPECT_EQ(build({}), "general");
  for (int bit = 0; bit < FEATURE_COUNT; ++bit)
    EXPECT_NE(choose_build(FEATURE(bit)).allowed & FEATURE(bit), 0) << bit;
}

TEST(Builds, OneThatLacksAFeatureCannotBeForced) {
  EXPECT_STREQ(choose_build(0, "general").name, "general");
  EXPECT_THROW(choose_build(FEATURE(BY_PID), "comm"), Error);
  EXPECT_THROW(choose_build(0, "comm"), Error);
  EXPECT_THROW(choose_build(0, "none"), Error);
}

}  // namespace
}  // namespace readlat::trace
