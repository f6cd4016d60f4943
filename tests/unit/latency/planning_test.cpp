#include <gmock/gmock.h>
#include <sys/syscall.h>

#include "fake_kernel.h"
#include "trace/advice.h"
#include "trace/load/layout.h"
#include "trace/names/kernel_functions.h"
#include "trace/spec/top.h"

namespace readlat::trace {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const symbols::KernelSymbols& table() {
  static const symbols::KernelSymbols symbols(
      "1000 T __pfx_foo\n1010 T foo\n1020 t foo.cold\n1030 t foo.constprop.0\n1040 t foo.part.0\n"
      "1050 t only.isra.0\n1060 t twin\n1070 T alias_a\n1070 T alias_b\n1080 D foo_data\n"
      "2000 t twin\t[module]\n3000 t foo_prog\t[bpf]\n");
  return symbols;
}

std::vector<std::string> bodies(const char* pattern) {
  std::vector<std::string> names;
  for (const auto& function : find_kernel_functions(table(), Pattern(pattern, false))) {
    for (const auto& body : function.bodies) names.emplace_back(body.name);
  }
  return names;
}

TEST(KernelFunctions, TakeInTheCompilersCopiesButNotItsPieces) {
  EXPECT_THAT(bodies("foo"), ElementsAre("foo", "foo.constprop.0"));
  EXPECT_THAT(bodies("*foo*"), ElementsAre("foo", "foo.constprop.0"));
  EXPECT_THAT(bodies("foo.part.0"), ElementsAre("foo.part.0"));
  EXPECT_THAT(find_kernel_functions(table(), Pattern("only", false)).at(0).remark(),
              HasSubstr("only.isra.0"));
}

TEST(KernelFunctions, CountEachAddressOnce) {
  EXPECT_THAT(bodies("twin"), ElementsAre("twin", "twin"));
  EXPECT_THAT(bodies("alias_*"), ElementsAre("alias_a"));
  EXPECT_THAT(bodies("alias_b"), ElementsAre("alias_b"));
}

TEST(Syscalls, HaveTheNumbersOfTheHeaders) {
  EXPECT_EQ(syscall_table().at("read")[ABI_NATIVE], SYS_read);
  EXPECT_EQ(syscall_table().at("mmap")[ABI_NATIVE], SYS_mmap);
  EXPECT_EQ(syscall_table().at("cachestat")[ABI_NATIVE], 451U);
}

TEST(Syscalls, StandInOnlyForTheirBodies) {
  EXPECT_THAT(substitute_for("vfs_read")->syscalls, ElementsAre("read", "pread64"));
  EXPECT_THAT(substitute_for("ksys_write")->syscalls, ElementsAre("write"));
  EXPECT_THAT(substitute_for("__do_sys_newuname")->syscalls, ElementsAre("uname"));
  EXPECT_FALSE(substitute_for("tcp_sendmsg"));
  EXPECT_FALSE(substitute_for("ksys_nothing"));
}

TEST(Layouts, FitIn64MiBOn256Cpus) {
  FakeKernel facts;
  const Request request{.functions = {"vfs_read"}, .by = {BY_COMM}};
  const Layout layout = make_layout(request, make_plan(request, facts), 256);
  RecordProperty("bytes", std::to_string(layout.kernel_bytes()));
  EXPECT_LE(layout.kernel_bytes(), 64U << 20);
  EXPECT_GE(layout.settings.slot_count - layout.settings.max_residents, 10'000U);
  EXPECT_GE(layout.rows - layout.settings.max_cpu_rows, 1'000U);
}

TEST(Top, NeedsOnlyTracepointsAndFitsIn128MiBOn256Cpus) {
  FakeKernel facts;
  const Request request = for_top({});
  const Plan plan = make_plan(request, facts);
  for (const auto& attachment : plan.attachments)
    EXPECT_STREQ(traits_of(attachment.backend).name, "tracepoint") << attachment.name;
  EXPECT_LE(make_layout(request, plan, 256).kernel_bytes(), 128U << 20);
}

TEST(Top, KnowsWhichSleepsMayBeIdle) {
  FakeKernel facts;
  const Plan plan = make_plan(for_top({}), facts);
  const auto rule = [&plan](const char* name) {
    return plan.sleep_rules.at(syscall_table().at(name)[ABI_NATIVE].value())[ABI_NATIVE];
  };
  EXPECT_EQ(+rule("epoll_pwait").kind, SLEEP_AWAITS_WORK);
  EXPECT_EQ(+rule("read").kind, SLEEP_AWAITS_INPUT);
  EXPECT_EQ(+rule("clone").kind, SLEEP_AWAITS_CHILD);
  EXPECT_EQ(+rule("write").kind, SLEEP_DELAYS);
  EXPECT_EQ(+rule("flock").kind, SLEEP_DELAYS);
  EXPECT_EQ(+rule("fsync").file_source, FILE_DESCRIPTOR);
  EXPECT_EQ(+rule("unlinkat").file_source, FILE_PATH_AT);
  EXPECT_EQ(+rule("execve").file_source, FILE_NONE);
}

TEST(Strict, AllowsOnePercent) {
  model::LatencyReport total{
      .ledger = {.entered = 1000, .recorded = 990, .lost = {{"too_deep", 10}}}};
  EXPECT_FALSE(strict_failure(total));
  total.ledger = {.entered = 1000, .recorded = 989, .lost = {{"too_deep", 11}}};
  EXPECT_TRUE(strict_failure(total));
  EXPECT_THAT(warnings_for(total, {}), ElementsAre(HasSubstr("--max-depth")));
}

TEST(Strict, CountsWhatTheKernelSkipped) {
  const model::LatencyReport total{
      .targets = {{.name = "vfs_read", .backend = "fentry"}},
      .ledger = {.entered = 1000, .recorded = 1000, .skipped_unseen = 200}};
  EXPECT_TRUE(strict_failure(total));
  // The advice leads from a named backend to the default, and from there to no other backend.
  EXPECT_THAT(warnings_for(total, {.backend = Backend::kFentry}),
              ElementsAre(HasSubstr("Without --backend")));
  EXPECT_THAT(warnings_for(total, {}), ElementsAre(testing::Not(HasSubstr("--backend"))));
}

TEST(Advice, NamesTheKretprobePoolThoughOtherProbesWereSkippedToo) {
  const model::LatencyReport total{.targets = {{.name = "vfs_read", .backend = "kprobe"}},
                                   .ledger = {.entered = 1200,
                                              .recorded = 10,
                                              .lost = {{"return_missed", 1190}},
                                              .skipped_unseen = 56}};
  EXPECT_THAT(warnings_for(total, {}),
              ElementsAre(HasSubstr("few kretprobes"),
                          testing::AllOf(HasSubstr("skipped 56 probes"),
                                         testing::Not(HasSubstr("--backend kprobe")))));
}

TEST(Layouts, KeepRecentPathsHoweverManyCpusTakeABatch) {
  FakeKernel facts;
  const Request request{.syscalls = {"read"}, .slowest = 1};
  const auto maps = make_layout(request, make_plan(request, facts), 48).maps;
  const auto paths = std::ranges::find(maps, Map{&Maps::texts}, &MapSize::map);
  EXPECT_GE(paths->entries, 4096U + 48 * 128);
}

}  // namespace
}  // namespace readlat::trace
