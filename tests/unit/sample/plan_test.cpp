#include "sample/plan.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/strings.h"
#include "sample/code_filter.h"
#include "support/process.h"
#include "unit/events/machines.h"
#include "userfunc/instruction.h"

namespace readlat::sample {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

using test::kernel_that;

/// On an Intel machine whose PMU grants up to `precision`; or that has none, if that is negative.
Plan plan_for(const Options& options, int precision) {
  const test::Server sysfs;
  return make_plan(options, sysfs.catalogue(),
                   kernel_that([precision](const perf_event_attr& attr, auto&) {
                     if (attr.type == PERF_TYPE_SOFTWARE || int(attr.precise_ip) <= precision)
                       return 0;
                     return precision < 0 ? ENOENT : EOPNOTSUPP;
                   }));
}

/// IBS takes no exclude bits, and follows a task only from Linux 6.2.
Plan plan_on_amd(const Options& options, bool follows_tasks) {
  const test::Sysfs sysfs;
  sysfs.write("cpu/type", "4");
  sysfs.write("cpu/caps/max_precise", "0");
  sysfs.write("ibs_op/type", "11");
  return make_plan(options, sysfs.catalogue(),
                   kernel_that([=](const perf_event_attr& attr, const events::Where& where) {
                     if (attr.precise_ip == 3) return EOPNOTSUPP;
                     const bool ibs = attr.type == 11 || attr.precise_ip > 0;
                     return ibs && (attr.exclude_guest || attr.exclude_kernel ||
                                    (where.tid != -1 && !follows_tasks))
                                ? EINVAL
                                : 0;
                   }));
}

TEST(Plan, AsksForPrecisionOnlyWithPOrForAnEventKnownToHaveIt) {
  const std::map<std::string, unsigned> expected{
      {"cache-misses", 0}, {"LLC-load-misses", 0},  {"r20d1", 0}, {"cycles:p", 1}, {"cycles:P", 3},
      {"mem-loads", 2},    {"cpu/mem-loads/ppp", 3}};
  for (const auto& [event, precision] : expected) {
    const Plan plan = plan_for({.event = event, .period = 10'000}, 3);
    EXPECT_EQ(plan.attr().precise_ip + 0U, precision) << event;
    EXPECT_EQ(plan.sampling.precision, precision);
    EXPECT_TRUE(plan.attr().exclude_guest);
  }
  EXPECT_EQ(plan_for({.event = "cycles:P", .strict = true}, 1).sampling.precision, 1U);
}

TEST(Plan, TellsAdaptivePebsFromTheOlderKind) {
  const test::Server sysfs;
  const Options options{.event = "cache-misses:Dppp", .keys = {Key::kData}};
  const Plan ice_lake = make_plan(options, sysfs.catalogue(), sysfs.kernel);
  EXPECT_EQ(ice_lake.moments, Moments::kEventRegisters);
  EXPECT_EQ(ice_lake.attr().sample_regs_intr, register_mask(true));
  EXPECT_TRUE(ice_lake.attr().pinned);
  EXPECT_EQ(ice_lake.sampling.precision, 3U);
  const Plan skylake =
      make_plan(options, sysfs.catalogue(), kernel_that([](const perf_event_attr& attr, auto&) {
                  return attr.sample_regs_intr >> 32 != 0 ? EINVAL : 0;
                }));
  EXPECT_EQ(skylake.moments, Moments::kInterruptRegisters);
  EXPECT_EQ(skylake.attr().sample_type & PERF_SAMPLE_REGS_INTR, 0U);
}

TEST(Plan, ReportsNoPrecisionThatTheDriverIgnores) {
  const test::OldBigLittle sysfs;
  const Plan plan = make_plan({.event = "cache-misses:ppp"}, sysfs.catalogue(), sysfs.kernel);
  EXPECT_EQ(plan.sampling.precision, 0U);
  EXPECT_FALSE(plan.sampling.substitute_for);
  EXPECT_THAT(plan.notices, testing::Contains(HasSubstr("takes no notice of :p")));
}

TEST(Plan, TriesOnlyTheKindsOfCoreThatAreChosen) {
  const test::Hybrid sysfs;
  const auto atom_is_imprecise = kernel_that([](const perf_event_attr& attr, auto&) {
    return attr.config >> PERF_PMU_TYPE_SHIFT == 10 && attr.precise_ip > 0 ? EOPNOTSUPP : 0;
  });
  const auto precision = [&](const CpuList& cpus) {
    return make_plan({.event = "cycles:pp", .tasks = {.cpus = cpus}}, sysfs.catalogue(),
                     atom_is_imprecise)
        .sampling.precision;
  };
  EXPECT_EQ(precision({0}), 2U);
  EXPECT_EQ(precision({0, 2}), 0U);
}

TEST(Plan, TakesIntelsLoadEventForTheDataOfCacheMisses) {
  const Plan plan = plan_for({.event = "cache-misses:u", .period = 101, .keys = {Key::kData}}, 3);
  EXPECT_EQ(plan.sampling.event, "mem-loads/ldlat=30/:u");
  EXPECT_EQ(plan.sampling.substitute_for, "cache-misses:u");
  EXPECT_EQ(plan.attr().config, 0x1cdU);
  EXPECT_EQ(plan.attr().config1, 30U);
  EXPECT_EQ(plan.attr().sample_period, 101U);
  EXPECT_EQ(plan.attr().precise_ip + 0, 2);
  // Sapphire Rapids would want a second event beside it for this.
  EXPECT_EQ(plan.attr().sample_type & PERF_SAMPLE_DATA_SRC, 0U);
  EXPECT_THAT([] { plan_for({.keys = {Key::kData}}, 0); },
              ThrowsMessage<Error>(HasSubstr("gives no addresses")));
  EXPECT_THAT([] { plan_for({.event = "cycles:pp", .keys = {Key::kPage}}, 3); },
              ThrowsMessage<Error>(HasSubstr("gives no address")));
  const test::OldBigLittle arm;
  EXPECT_THAT([&] { make_plan({.keys = {Key::kData}}, arm.catalogue(), arm.kernel); },
              ThrowsMessage<Error>(HasSubstr("no precise load event")));
}

TEST(Plan, TheLoadEventIsASubstituteLikeAnyOther) {
  EXPECT_THAT([] { plan_for({.strict = true, .keys = {Key::kData}}, 3); },
              ThrowsMessage<Error>(HasSubstr("cache-misses gives no addresses")));
  test::Hybrid sysfs;
  for (const std::string pmu : {"cpu_core", "cpu_atom"}) {
    sysfs.write(pmu + "/format/ldlat", "config1:0-15\n");
    sysfs.write(pmu + "/events/mem-loads", "event=0xcd,umask=1,ldlat=3\n");
  }
  const Plan plan = make_plan({.event = "cpu_atom/cache-misses/", .keys = {Key::kData}},
                              sysfs.catalogue(), sysfs.kernel);
  ASSERT_EQ(plan.event.encodings.size(), 1U);
  EXPECT_EQ(plan.event.encodings.front().pmu, "cpu_atom");
}

TEST(Plan, RefusesDwarfWithoutAStack) {
  EXPECT_THAT([] { plan_for({.unwind = Unwind::kDwarf, .stack_bytes = 0}, 0); },
              ThrowsMessage<Error>(HasSubstr("needs a copy of the stack")));
}

TEST(Plan, TakesAmdsIbsForTheDataOfCacheMisses) {
  for (const bool follows_tasks : {true, false}) {
    const Plan plan = plan_on_amd({.period = 100'003, .tasks = {.pids = {1}}, .keys = {Key::kData}},
                                  follows_tasks);
    EXPECT_EQ(plan.attr().type, 11U);
    EXPECT_EQ(plan.sampling.period, 100'000U);
    EXPECT_TRUE(plan.keeps_only_misses);
    EXPECT_EQ(plan.moments, Moments::kInterruptRegisters);
    EXPECT_EQ(plan.on_whole_cpus, !follows_tasks);
  }
  EXPECT_EQ(plan_on_amd({.event = "cycles:P"}, true).sampling.precision, 2U);
  EXPECT_THAT([] { plan_on_amd({.event = "cache-misses:u", .keys = {Key::kData}}, true); },
              ThrowsMessage<Error>(HasSubstr("IBS cannot tell user mode")));
}

TEST(Plan, SaysWhenThePrecisionAskedForIsNotGranted) {
  EXPECT_THAT(plan_for({.event = "cycles:pp"}, 1).notices,
              ElementsAre(HasSubstr("precise_ip 1, not 2")));
  EXPECT_EQ(plan_for({.event = "cycles:p"}, 3).sampling.precision, 1U);
  EXPECT_THROW(plan_for({.event = "cycles:pp", .strict = true}, 1), Error);
}

TEST(Plan, SubstitutesAClockWithoutTakingMissesForNanoseconds) {
  const Plan plan = plan_for({.event = "cache-misses:u", .period = 100}, -1);
  EXPECT_EQ(plan.sampling.event, "cpu-clock:u");
  EXPECT_EQ(plan.sampling.substitute_for, "cache-misses:u");
  EXPECT_EQ(plan.sampling.frequency, 999U);
  EXPECT_EQ(plan.sampling.precision, std::nullopt);
  EXPECT_TRUE(plan.attr().exclude_kernel);
  EXPECT_THAT([] { plan_for({.strict = true}, -1); },
              ThrowsMessage<Error>(HasSubstr("cannot sample cache-misses")));
}

TEST(Plan, KeepsToRatesThatTheKernelHonours) {
  EXPECT_THROW(plan_for({.event = "cpu-clock", .period = 9'999}, 0), Error);
  const Plan plan = plan_for({.event = "cpu-clock", .frequency = 2'000'000}, 0);
  EXPECT_LE(plan.sampling.frequency, 100'000U);
  EXPECT_THAT(plan.notices, ElementsAre(HasSubstr("perf_event_max_sample_rate")));
}

TEST(Plan, RefusesAKernelEventInUserMode) {
  EXPECT_THAT([] { plan_for({.event = "cs:u"}, 0); },
              ThrowsMessage<Error>(HasSubstr("happens in the kernel")));
  EXPECT_TRUE(plan_for({.event = "page-faults:u"}, 0).attr().exclude_kernel);
}

TEST(CodeFilter, MatchesNamesAsPeopleWriteThem) {
  for (const char* pattern : {"db::Table::get", "db::*", "_ZNK2db*", "db::Table::get(int) const"}) {
    EXPECT_TRUE(symbol_matches(pattern, "_ZNK2db5Table3getEi")) << pattern;
  }
  EXPECT_TRUE(symbol_matches("A::operator[]", "_ZN1AixEi"));
  EXPECT_TRUE(symbol_matches("parse", "parse.isra.0"));
  EXPECT_FALSE(symbol_matches("parse", "parse_all"));
  for (const char* pattern : {"libc", "libc.so.6", "libc*", "/lib/*", "/lib/libc.so.6"}) {
    EXPECT_TRUE(file_matches(pattern, "/lib/libc.so.6")) << pattern;
  }
  EXPECT_FALSE(file_matches("libc", "/lib/libcap.so.2"));
  EXPECT_TRUE(file_matches("[kernel.kallsyms]", "[kernel.kallsyms]"));
  EXPECT_TRUE(file_matches("ext4", "[ext4]"));
}

TEST(Instruction, LengthsAreObjdumpsThroughoutTheCLibrary) {
  using userfunc::instruction_length, userfunc::kLongestInstruction;
  const auto listing = test::run_shell(
      R"sh(objdump -d --insn-width=15 "$(ldd /bin/sh | grep -o '/.*/libc\.so\.6')" |
           grep -vE 'bad|\.byte|\.inst|\s(fstsw|fstcw|fstenv|fclex|finit|fsave)\b' | cut -sf2 |
           tr -d ' ' | sort -u)sh");
  size_t checked = 0;
  for (const auto line : split(trim(listing.out), '\n')) {
    std::vector<uint8_t> code;
    for (size_t i = 0; i < line.size(); i += 2) {
      code.push_back(to_unsigned(line.substr(i, 2), 16).value());
    }
    const size_t length = code.size();
    ASSERT_EQ(instruction_length(std::span(code).first(length - 1)), 0U) << line;
    code.resize(kLongestInstruction, 0x90);
    ASSERT_EQ(instruction_length(code), length) << line;
    ++checked;
  }
  EXPECT_GT(checked, 10'000U) << listing.err;
}

}  // namespace
}  // namespace readlat::sample
