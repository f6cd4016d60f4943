#include <csignal>

#include "base/file.h"
#include "jobs.h"

namespace readlat::test {
namespace {

constexpr const char* kOrders = "usdt::order__start,usdt::order__done";

TEST(Usdt, EverySiteCountsWithItsOwnOperands) {
  for (const char* program : {"probes", "probes_plain"}) {
    const auto result =
        trace({"--span", kOrders, "--by", "str(arg0),arg1"}, {workload(program), "sites"});
    EXPECT_EQ(keyed(result), (Counts{{R"("register"|-7)", 1},
                                     {R"("constant"|-42)", 2},
                                     {R"("global"|-5000000000)", 3},
                                     {R"("array"|30)", 4},
                                     {R"("field"|-300)", 5}}))
        << program;
  }
}

TEST(Usdt, WhereChoosesAmongTheStarts) {
  const auto result = trace({"--span", kOrders, "--where", "arg1 < -100", "--by", "caller"},
                            {workload("probes"), "sites"});
  EXPECT_EQ(keyed(result), (Counts{{R"("in_global")", 3}, {R"("in_field")", 5}}));
  EXPECT_EQ(result.total.ledger.unmatched_returns, 0u);
}

TEST(Usdt, ItsSemaphoreIsSetOnlyWhileReadlatLives) {
  Process shop({workload("probes"), "guarded"});
  int line = 0;
  const auto semaphore = [&] {
    const auto label = "semaphore" + std::to_string(++line);
    shop.send("\n");
    return said(shop.await_out(label + '='), label);
  };
  EXPECT_EQ(semaphore(), "0");
  const Argv options{"--span", kOrders, "-p", std::to_string(shop.pid())};
  Tracer stopped(options);
  EXPECT_NE(semaphore(), "0");
  EXPECT_EQ(stopped.stop().total.count(kOrders), 1u);
  EXPECT_EQ(semaphore(), "0");

  Tracer killed(options);
  EXPECT_NE(semaphore(), "0");
  killed.signal(SIGKILL);
  killed.finish();
  // The kernel may take a link down after its process has gone.
  while (semaphore() != "0" && line < 500) usleep(20'000);
  EXPECT_EQ(semaphore(), "0");
}

TEST(Usdt, MayBeAFunctionsFirstInstruction) {
  const std::string forth = "func::constant,usdt::order__start";
  const std::string back = "usdt::order__start,func::in_global";
  const auto result = trace({"--span", forth, "--span", back, "--func", ":constant"},
                            {workload("probes"), "sites"});
  EXPECT_EQ(result.total.count(":constant"), 2u);
  EXPECT_EQ(result.total.count(forth), 2u);
  EXPECT_EQ(result.total.count(back), 3u);
}

TEST(Usdt, AProviderTellsTwoProbesOfOneNameApart) {
  const Argv audits{workload("probes"), "audits"};
  expect_refusal(run_readlat(words("--span usdt::audit,usdt::audit --") + audits), 2,
                 {"bank and shop", "PROVIDER"});
  const std::string span = "usdt:" + audits[0] + ":bank:audit,usdt::shop:audit";
  const auto result = trace({"--span", span}, audits);
  EXPECT_EQ(result.total.row(span).count, 1u);
  EXPECT_GE(result.total.row(span).min_ns, 5 * kMillisecond);
}

TEST(Usdt, ListShowsProbesAndArguments) {
  Process shop({workload("probes"), "guarded"});
  shop.await_out("semaphore");
  for (const Argv& where : {Argv{workload("probes")}, Argv{"-p", std::to_string(shop.pid())}}) {
    EXPECT_THAT(run_readlat(words("list usdt") + where).out,
                testing::ContainsRegex("probes:shop:order__start +5  uint64 arg0, int16 or "));
  }
}

TEST(Usdt, WhatIsNotThereIsRefused) {
  const auto refusal = [](const std::string& options, const std::string& program) {
    return run_readlat(words(options) + Argv{"--", workload(program)});
  };
  expect_refusal(refusal("--span usdt::order__strat,usdt::order__done", "probes"), 1,
                 {"order__strat", "order__start", "list usdt"});
  expect_refusal(refusal(std::string("--by arg2 --span ") + kOrders, "probes"), 2, {"arg2"});
  expect_refusal(run_readlat({"list", "usdt", workload("requests")}), 1, {"no USDT probes"});
}

TEST(Usdt, ADamagedNoteIsNeverProbed) {
  const TempDir folder;
  const std::string sound = read_file(workload("probes"));
  const size_t provider = sound.find(std::string("shop") + '\0' + "order__start");
  ASSERT_NE(provider, std::string::npos);
  const auto with_bit_changed = [&](size_t before_provider) {
    std::string bytes = sound;
    bytes[provider - before_provider] ^= 0x40;
    const auto file = folder.write("probes", bytes);
    return run_readlat(
        {"--span", "usdt:" + file + ":order__start,func:" + file + ":main", "--", "true"});
  };
  // Before the provider come the note's size and, last, three addresses.
  expect_refusal(with_bit_changed(22), 1, {"order__start", "nop"});
  expect_refusal(with_bit_changed(6), 1, {"order__start", "semaphore"});
  expect_refusal(with_bit_changed(38), 1, {"notes", "damaged"});
}

TEST(Usdt, CountsEachOfPythonsCollections) {
  // It leaves without the collections of a tidy exit, which its figures could not include.
  const auto result =
      trace(words("--span usdt::gc__start,usdt::gc__done --by arg0"), {"/usr/bin/python3", "-c", R"(
import gc, os
kept = [[[]] for _ in range(200000)]
gc.disable()
for generation, stats in enumerate(gc.get_stats()):
    print(f"generation{generation}={stats['collections']}", flush=True)
os._exit(0))"});
  Counts own;
  for (const std::string generation : {"0", "1", "2"})
    own[generation] = std::stoull(said(result.err, "generation" + generation));
  EXPECT_GT(own.at("2"), 0u);
  EXPECT_EQ(keyed(result), own);
}

}  // namespace
}  // namespace readlat::test
