#include <poll.h>
#include <sys/socket.h>

#include <chrono>
#include <csignal>
#include <sstream>

#include "base/file.h"
#include "served.h"
#include "support/pods.h"

namespace readlat::test {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

constexpr const char* kCount = "readlat_latency_seconds_count";

void expect_no_counter_fell(const Scrape& before, const Scrape& after) {
  for (const auto& [series, value] : before.values) {
    if (!series.starts_with("readlat_latency") &&
        !(series.starts_with("readlat_") && series.find("_total") != std::string::npos))
      continue;
    ASSERT_TRUE(after.values.contains(series)) << series;
    ASSERT_GE(after.values.at(series), value) << series;
  }
}

void expect_unprivileged(const Server& server, uint64_t capabilities) {
  EXPECT_EQ(server.status("Uid"), "65534\t65534\t65534\t65534");
  EXPECT_EQ(server.status("Gid"), "65534\t65534\t65534\t65534");
  EXPECT_EQ(std::stoull(server.status("CapPrm"), nullptr, 16), capabilities);
  EXPECT_EQ(server.status("NoNewPrivs"), "1");
}

/// What it takes to pass a signal on to the command, and to call bpf() on an old kernel.
constexpr uint64_t kKill = 1ULL << 5, kBpf = 1ULL << 39;

TEST(Serve, CountsExactlyAndKeepsNamesAsText) {
  Server server(
      {"--syscall", "getppid,read", "--by", "comm"},
      calls(
          R"(name=a"b\c getppid=70 name=plain getppid=30 thread=2 [ park=1 ] parked=2 say=done wait)"));
  server.await_out("done");
  const auto scrape = server.scrape();
  scrape.expect_valid();
  EXPECT_EQ(scrape.sum(kCount, R"({target="getppid",comm="a\"b\\\\c"})"), 70);
  EXPECT_EQ(scrape.sum(kCount, R"({target="getppid",comm="plain"})"), 30);
  EXPECT_GE(scrape.sum("readlat_calls_in_flight"), 2);
  EXPECT_EQ(scrape.sum("readlat_calls_lost_total"), 0);
  EXPECT_EQ(scrape.sum("readlat_read_failed"), 0);
  EXPECT_EQ(http_get(server.port(), "/"), "");

  server.signal(SIGTERM);
  EXPECT_EQ(server.finish().status, 128 + SIGTERM);
}

TEST(Serve, CountsWaitsForACpu) {
  Server server({"--runq", "--by", "comm"},
                calls("cpu=0 thread=2 [ name=rival spin=200 ] join name=main repeat=50 [ sleep=2 ] "
                      "say=done wait"));
  server.await_out("done");
  const auto scrape = server.scrape();
  scrape.expect_valid();
  EXPECT_GE(scrape.sum(kCount, R"({target="runq",comm="main"})"), 40);
  EXPECT_GE(scrape.sum("readlat_latency_seconds_sum", R"({target="runq",comm="rival"})"), 0.1);
}

TEST(Serve, KeepsTheReleasedMetrics) {
  Server server({"--syscall", "pread64", "--by", "comm,file", "-e", "page-faults"},
                calls("name=app pread=10 say=done wait"));
  server.await_out("done");
  const auto scrape = server.scrape();
  std::istringstream released(
      read_file(source_path("tests/fixtures/released/0.1.0/output/metrics.txt")));
  for (std::string line; std::getline(released, line);) {
    // A "# TYPE" line counts whole. Of a series, the name and the labels count, but not the value.
    const auto kept = line.starts_with('#') ? line + "\n" : line.substr(0, line.rfind(' ') + 1);
    EXPECT_THAT(scrape.text, HasSubstr("\n" + kept));
  }
  EXPECT_EQ(scrape.sum("readlat_calls_with_events_total", R"(comm="app")"), 10);
}

TEST(Serve, NamesFilesAndSubstitutesWithoutPrivileges) {
  Process program(calls("say=ready wait read=25 say=done wait"));
  program.await_out("ready");
  Server server({"--func", "vfs_read", "--by", "file", "-p", std::to_string(program.pid())});
  const bool keeps_bpf = server.await_err("Serving").find("CAP_BPF") != std::string::npos;
  expect_unprivileged(server, keeps_bpf ? kBpf : 0);
  program.send("\n");
  program.await_out("done");
  const auto scrape = server.scrape();
  scrape.expect_valid();
  EXPECT_EQ(scrape.sum(kCount, R"(="vfs_read",file="/dev/zero")"), 25);
  EXPECT_EQ(scrape.sum("readlat_transferred_bytes_total", "/dev/zero"), 25);
  const bool substitute = !kernel_can_probe_functions();
  EXPECT_EQ(scrape.sum(kCount, substitute ? R"(substitute_for="vfs_read",file="/dev/zero")"
                                          : R"(target="vfs_read",file="/dev/zero")"),
            25);
  program.finish();
  EXPECT_EQ(server.finish().status, 0);
}

TEST(Serve, SlowClientsStallNothing) {
  // 2,000 keys make an answer of 6 MB, which is more than the sockets' buffers take.
  Server server(
      {"--syscall", "getppid", "--by", "pid", "--max-keys", "2000"},
      calls("repeat=40 [ fork=50 [ getppid=1 ] join ] say=full wait getppid=9 say=done wait"));
  server.await_out("full");
  const auto start = [&](std::string_view request) {
    Fd client = connect_to(server.port());
    send(client.get(), request.data(), request.size(), MSG_NOSIGNAL);
    return client;
  };
  const Fd never_reads = start("GET /metrics HTTP/1.0\r\n\r\n");
  pollfd answer{.fd = never_reads.get(), .events = POLLIN};
  ASSERT_EQ(poll(&answer, 1, 120'000), 1);
  std::vector<Fd> never_ask;
  never_ask.reserve(16);
  for (int i = 0; i < 16; ++i) never_ask.push_back(start(i % 2 == 0 ? "" : "GET /met"));

  server.send("\n");
  server.await_out("done");
  const auto body = http_get(server.port(), "/metrics");
  pollfd first{.fd = never_ask.front().get(), .events = POLLIN};
  EXPECT_EQ(poll(&first, 1, 0), 0) << "the scrape had to wait until a slow client was dropped";
  EXPECT_EQ(Scrape(body).sum(kCount), 2009);
}

TEST(Serve, MemoryStaysFlatThroughAHundredThousandProcesses) {
  const std::string batch = " [ fork=10 [ getppid=1 ] join ] ";
  std::string script;
  for (int round = 1; round <= 10; ++round) {
    script += "repeat=1000" + batch + "say=round" + std::to_string(round) + " wait ";
  }
  // Process ids may wrap around. The names show whether a stranger with a used id has been counted.
  Server server({"--syscall", "getppid", "--by", "comm,pid", "--max-keys", "200"}, calls(script));
  server.await_out("round1");
  auto last = server.scrape();
  server.scrape();
  const long settled_kib = server.resident_kib();
  for (int round = 2; round <= 10; ++round) {
    server.send("\n");
    auto meanwhile = server.scrape();
    expect_no_counter_fell(last, meanwhile);
    server.await_out("round" + std::to_string(round));
    last = server.scrape();
    expect_no_counter_fell(meanwhile, last);
    EXPECT_EQ(last.sum(kCount), round * 10'000);
  }
  for (const auto& [series, count] : last.values) {
    if (series.starts_with(kCount)) {
      EXPECT_THAT(series, HasSubstr(R"(comm="calls")")) << count;
    }
  }
  EXPECT_EQ(last.sum("readlat_calls_entered_total"), 100'000);
  // A call that was preempted for long is a late key that matters.
  EXPECT_THAT(last.series(kCount), testing::AllOf(testing::Gt(200), testing::Le(200 + 64 + 1)));
  EXPECT_GT(last.sum(kCount, R"x(pid="(other)")x"), 90'000);
  EXPECT_EQ(last.sum("readlat_calls_overflowed_total"), last.sum(kCount, "(other)"));
  EXPECT_LT(server.resident_kib(), settled_kib + 4096);
  EXPECT_THAT(server.finish().err, HasSubstr("--max-keys"));
}

TEST(Serve, RefusesClearly) {
  const auto serve = [](const Argv& options) {
    return run_readlat(Argv{"serve", "--syscall", "read"} + options + Argv{"--", "echo", "ran"});
  };
  const Server first({"--syscall", "read"}, calls("wait"));
  expect_refusal(serve({"--listen", std::to_string(first.port())}), 1, {"in use", "--listen"});
  expect_refusal(serve({"--listen", ":0"}), 2, {"--listen", "127.0.0.1:9436"});
  expect_refusal(serve({"--listen", "0", "--user", "no such user"}), 1, {"no such user", "--user"});
  expect_refusal(run_readlat({"serve", "--listen", "0"}), 2, {"nothing to time"});
}

TEST(ServeGuest, FilesAndEventsWhereBpfIsForThePrivileged) {
  ASSERT_THAT(read_file("/proc/sys/kernel/unprivileged_bpf_disabled"),
              testing::Not(StartsWith("0")));
  Server server({"--func", "vfs_read", "--by", "file", "-e", "cpu-clock"},
                calls("read=25 say=first wait read=5 say=second wait"));
  expect_unprivileged(server, kKill | (guest_series() == "5.10" ? kBpf : 0));
  server.await_out("first");
  const auto first = server.scrape();
  server.send("\n");
  server.await_out("second");
  const auto second = server.scrape();
  expect_no_counter_fell(first, second);
  const std::string zero = R"({target="vfs_read",file="/dev/zero")";
  EXPECT_EQ(first.sum(kCount, zero), 25);
  EXPECT_EQ(second.sum(kCount, zero), 30);
  EXPECT_EQ(second.sum("readlat_calls_with_events_total", zero), 30);
  EXPECT_GT(second.sum("readlat_call_events_total", zero + R"(,event="cpu-clock")"),
            first.sum("readlat_call_events_total", zero));
  EXPECT_EQ(server.finish().status, 0);
}

TEST(ServeGuest, NamesContainersThatStartAfterItHasDroppedItsPrivileges) {
  Server server({"--syscall", "getppid", "--by", "container,pod", "--container", "shop/*"});
  constexpr uint64_t kReadAnyFile = 1ULL << 2;
  expect_unprivileged(server, kReadAnyFile | (guest_series() == "5.10" ? kBpf : 0));
  for (const char* space : {"shop", "test", "shop"}) {
    const PodContainer app(space, "web-0", "a\"b");
    server.scrape();  // After this, it knows of the container.
    run(app.inside(calls("getppid=20")));
  }
  const auto scrape = server.scrape();
  EXPECT_EQ(scrape.sum(kCount, R"({target="getppid",container="a\"b",pod="shop/web-0"})"), 40);
  EXPECT_EQ(scrape.series(kCount), 1U);
}

TEST(Serve, NoClientHoldsUpItsExit) {
  Process subject(calls("say=ready wait"));
  subject.await_out("ready");
  Server server({"--syscall", "*", "-p", std::to_string(subject.pid())});
  // More than are served at once: silent ones, unfinished ones, and ones that never read.
  std::vector<Fd> clients;
  for (int i = 0; i < 20; ++i) {
    for (const std::string_view request : {"", "GET /met", "GET /metrics HTTP/1.0\r\n\r\n"}) {
      send(clients.emplace_back(connect_to(server.port())).get(), request.data(), request.size(),
           MSG_NOSIGNAL);
    }
  }
  pollfd answer{.fd = clients[2].get(), .events = POLLIN};
  ASSERT_EQ(poll(&answer, 1, 120'000), 1);
  const auto start = std::chrono::steady_clock::now();
  server.signal(SIGTERM);
  EXPECT_EQ(server.finish().status, 0);
  EXPECT_LT(std::chrono::steady_clock::now() - start, std::chrono::seconds(4));
}

TEST(Serve, SpeaksHttpOverIpv6) {
  Process server(Argv{readlat_path(), "serve", "--syscall", "read", "--listen", "[::1]:0", "--"} +
                 calls("wait"));
  const auto said = server.await_err("/metrics");
  const size_t start = said.find("http://[::1]:");
  const auto url = said.substr(start, said.find("/metrics") - start) + "/metrics";
  const auto curl = [&](const Argv& options) {
    return run(Argv{"curl", "-sig", "--noproxy", "*", url} + options).out;
  };
  EXPECT_THAT(curl({"--head"}), StartsWith("HTTP/1.1 200"));
  EXPECT_THAT(curl({"--compressed"}), testing::AllOf(HasSubstr("Content-Encoding: gzip"),
                                                     HasSubstr("readlat_read_failed 0")));
  EXPECT_THAT(curl({"-H", "Accept-Encoding: identity, gzip;q=0"}),
              HasSubstr("exposer_scrapes_total 2"));
}

}  // namespace
}  // namespace readlat::test
