// The places in which distributions keep the names of a stripped program's functions.
#include <sstream>
#include <thread>

#include "workshop.h"

namespace readlat::test {
namespace {

class Sources : public Workshop {
 protected:
  Sources() {
    folder_.write("app.c", R"(#include <stdio.h>
      static volatile long sink;
      static __attribute__((noipa)) void grind(long rounds) { while (rounds--) sink += rounds; }
      int main(int count, char** words) {
        for (int i = 0; i < 7; ++i) grind(count > 1 ? 30000000 : 1);
        return fflush(stdout);
      })");
    sh("gcc -O1 -g -o app app.c");
  }

  void expect_names() const {
    expect_calls(":grind", 7);
    EXPECT_THAT(stacks().out, HasSubstr("main;grind "));
  }

  void expect_lines() const {
    const auto result = stacks({"--lines"});
    EXPECT_THAT(result.out, HasSubstr("app.c:3")) << result;
    EXPECT_THAT(result.err, Not(HasSubstr("cannot read")));
  }
};

TEST_F(Sources, MiniDebugInfo) {
  sh("objcopy --only-keep-debug app mini; objcopy -S -K grind -K main mini; xz mini; strip app; "
     "cp app bare; objcopy --add-section .gnu_debugdata=mini.xz app");
  expect_names();
  sh("truncate -s 90 mini.xz; objcopy --add-section .gnu_debugdata=mini.xz bare app");
  expect_refusal(attempt(":grind"), 1, {".gnu_debugdata", "damaged"});
  EXPECT_THAT(stacks().err, HasSubstr(".gnu_debugdata"));
}

TEST_F(Sources, DwarfHoweverItIsPacked) {
  for (const std::string packing : {"zlib", "zlib-gnu", "zstd"}) {
    SCOPED_TRACE(packing);
    sh("gcc -O1 -g -fno-asynchronous-unwind-tables -o app app.c; objcopy -S "
       "--keep-section='.debug_*' "
       "--compress-debug-sections=" +
       packing + " app");
    expect_names();
    expect_lines();
  }
}

TEST_F(Sources, DwarfThatDwzShares) {
  sh("cp app twin; dwz -m $PWD/shared.debug app twin; objcopy --only-keep-debug app app.debug; "
     "objcopy -S --add-gnu-debuglink=app.debug app");
  expect_names();
  expect_lines();
  sh("rm shared.debug");
  EXPECT_THAT(stacks({"--lines"}).err, HasSubstr("shared.debug"));
}

TEST_F(Sources, TheDebugFileOfAnotherBuildIsNamed) {
  sh("gcc -O2 -g -o app.debug app.c; objcopy -S --add-gnu-debuglink=app.debug app");
  expect_refusal(attempt(":grind"), 1, {"app.debug", "another build"});
}

TEST_F(Sources, AnAddressWhereThereIsNoName) {
  const auto start = std::stoull(sh("nm app | grep grind; strip app"), nullptr, 16);
  const auto spec = [](uint64_t address) {
    return (std::ostringstream() << "./app:0x" << std::hex << address).str();
  };
  expect_calls(spec(start), 7);
  expect_refusal(attempt(spec(start + 1)), 1, {"inside", spec(start).substr(6)});
  expect_refusal(attempt(spec(0x7f0000001000)), 1, {"no code there"});
}

TEST_F(Sources, DebuginfodIsAskedOnlyWithTheOption) {
  sh("mkdir served; objcopy --only-keep-debug app served/app.debug; strip app");
  const std::string port = "8002";
  // It has no option for its address, so it gets a network that has nothing but loopback.
  Process server(here() + Argv{"unshare", "--net", "sh", "-ec",
                               "busybox ip link set lo up; exec env -u DEBUGINFOD_URLS debuginfod "
                               "-d :memory: -p " +
                                   port + " -F served"});
  server.await_err("started http server");
  const Argv client = here() + Argv{"DEBUGINFOD_URLS=http://127.0.0.1:" + port,
                                    "DEBUGINFOD_CACHE_PATH=" + folder_ / "cache", "nsenter",
                                    "--net=/proc/" + std::to_string(server.pid()) + "/ns/net"};
  const auto metrics = [&] {
    return run(client + Argv{"curl", "-s", "--noproxy", "*", "127.0.0.1:" + port + "/metrics"}).out;
  };
  for (int tries = 0; metrics().find("found_debuginfo_total") == std::string::npos; ++tries) {
    ASSERT_LT(tries, 300);
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }

  const Argv target{"--func", ":grind"};
  const Argv sample{readlat_path(), "sample", "-e", "cpu-clock", "--lines", "--format", "folded"};
  expect_refusal(run(client + trace_command(target, {"./app"})), 1, {"--debuginfod"});
  EXPECT_THAT(run(client + sample + Argv{"--", "./app", "spin"}).out, Not(HasSubstr("grind")));
  EXPECT_THAT(metrics(), Not(HasSubstr("http_requests_total{type=\"debuginfo\"}")));

  const auto traced = run(client + trace_command(target + Argv{"--debuginfod"}, {"./app"}));
  EXPECT_EQ(parse_trace(traced).total.count(":grind"), 7) << traced;
  EXPECT_THAT(metrics(), HasSubstr("http_requests_total{type=\"debuginfo\"}"));
  EXPECT_THAT(run(client + sample + Argv{"--debuginfod", "--", "./app", "spin"}).out,
              HasSubstr("grind"));
  expect_refusal(run(Argv{"env", "-u", "DEBUGINFOD_URLS"} +
                     trace_command(target + Argv{"--debuginfod"}, {folder_ / "app"})),
                 1, {"DEBUGINFOD_URLS"});
}

}  // namespace
}  // namespace readlat::test
