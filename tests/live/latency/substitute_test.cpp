// A kernel that can probe no function, as on many virtual machines.
#include "base/file.h"
#include "ways.h"

namespace readlat::test {
namespace {

class Substitute : public testing::Test {
 protected:
  void SetUp() override {
    if (kernel_can_probe_functions()) GTEST_SKIP() << "this kernel can probe functions";
  }
};

TEST_F(Substitute, DdIsMeasuredThroughItsSystemCalls) {
  const auto result = trace({"--func", "vfs_read", "--by", "comm"},
                            {"dd", "if=/dev/zero", "of=/dev/null", "bs=1", "count=100000"});
  const Row& row = result.total.row("read", {{"comm", "dd"}});
  // The dynamic loader reads a few times too.
  EXPECT_GE(row.count, 100'000u);
  EXPECT_LE(row.count, 100'010u);
  EXPECT_EQ(result.total.ledger.entered, result.total.ledger.recorded);
  for (const auto* word : {"vfs_read", "pread64", "fentry", "kprobe"}) {
    EXPECT_THAT(result.err, HasSubstr(word));
  }
}

TEST_F(Substitute, EveryRowSaysWhatItStandsFor) {
  const auto result = trace({"--func", "vfs_read", "--func", "vfs_write", "--syscall", "getppid"},
                            calls("read=5 pread=7 write=9 getppid=11"));
  const auto expect_row = [&](const std::string& target, uint64_t count,
                              const std::optional<std::string>& function) {
    const Row& row = result.total.row(target);
    EXPECT_EQ(row.count, count);
    EXPECT_EQ(row.backend, "tracepoint");
    EXPECT_EQ(row.substitute_for, function);
  };
  expect_row("read", 5, "vfs_read");
  expect_row("pread64", 7, "vfs_read");
  expect_row("write", 9, "vfs_write");
  expect_row("getppid", 11, std::nullopt);
}

TEST_F(Substitute, ForTheBodiesOfSystemCalls) {
#ifdef __x86_64__
  const std::string wrapper = "__x64_sys_getppid";
#else
  const std::string wrapper = "__arm64_sys_getppid";
#endif
  const auto result =
      trace({"--func", "ksys_read", "--func", wrapper}, calls("read=5 pread=7 getppid=11"));
  EXPECT_EQ(result.total.row("read").substitute_for, "ksys_read");
  EXPECT_EQ(result.total.row("getppid").substitute_for, wrapper);
  EXPECT_EQ(result.total.ledger.recorded, 16u);
}

TEST_F(Substitute, TheTitleSaysSo) {
  const Result result = run_readlat(Argv{"--func", "vfs_read", "--"} + calls("read=5"));
  EXPECT_THAT(result.out, ContainsRegex("substitut[^\n]*vfs_read|vfs_read[^\n]*substitut"));
  EXPECT_THAT(result.out, Not(ContainsRegex(R"(vfs_read \((fentry|kprobe)\))")));
}

TEST_F(Substitute, NotForOtherFunctionsNorWhenStrict) {
  expect_refusal(run_readlat({"--func", "schedule", "--", "true"}), 1,
                 {"schedule", "fentry", "kprobe", "--syscall"});
  expect_refusal(run_readlat({"--func", "vfs_read", "--strict", "--", "true"}), 1,
                 {"vfs_read", "fentry", "kprobe", "--syscall"});
}

TEST_F(Substitute, NotForANamedBackend) {
  const auto with = [](const Argv& backend) {
    return run_readlat(Argv{"--func", "vfs_read"} + backend + Argv{"--", "true"});
  };
  expect_refusal(with({"--backend", "fentry"}), 1, {"fentry"});
  expect_refusal(with({"--backend", "kprobe"}), 1, {"kprobe"});
  expect_refusal(with({"-k"}), 1, {"kprobe"});
}

}  // namespace
}  // namespace readlat::test
