// Expressions as labels, and keys that come and go.
#include <thread>

#include "served.h"

namespace readlat::test {
namespace {

constexpr const char* kCalls = "readlat_latency_seconds_count";

TEST(ServeKeys, ExpressionsAreLabelsAndDroppedCallsAreCounted) {
  Server server({"--func", workload("arguments") + ":dispatch", "--everywhere", "--by",
                 "args.tenant,arg0 & 3,caller", "--where", "ret > 0"},
                {"sh", "-c", workload("arguments") + " serve; echo done; cat"});
  server.await_out("done");
  const auto scrape = server.scrape();
  scrape.expect_valid();
  EXPECT_EQ(scrape.sum(kCalls, R"(args_tenant="red",arg0_3="1",caller=)"), 30);
  EXPECT_EQ(scrape.sum("readlat_calls_entered_total"), 50);
  EXPECT_EQ(scrape.sum("readlat_calls_dropped_total"), 10);
}

TEST(ServeKeys, RowsAreReusedForGoodAndNoSeriesFalls) {
  const TempDir folder;
  Server server(
      {"--syscall", "getppid", "--by", "pid", "--max-keys", "4", "--retire-after", "10ms"},
      {workload("requests"), folder.path(), "processes"});
  std::map<std::string, double> highest;
  double made = 0;
  // Far more than there are rows.
  for (int round = 1; round <= 600; ++round) {
    server.send("1\n400\n");
    made += 401;
    std::string out;
    while (std::ranges::count(out = server.await_out("done="), '\n') < 2 * round)
      server.await_more();
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    const auto scrape = server.scrape();
    const auto last = said(out.substr(out.rfind("done=")), "done");
    ASSERT_GE(scrape.sum(kCalls, "pid=\"" + last + '"'), 300) << round;
    ASSERT_EQ(scrape.sum(kCalls) + scrape.sum("readlat_calls_retired_total"), made);
    ASSERT_EQ(scrape.sum("readlat_calls_entered_total"), made);
    ASSERT_LE(scrape.series(kCalls), 4 + 64 + 1);
    for (const auto& [series, value] : scrape.values) {
      if (!series.starts_with(kCalls)) continue;
      ASSERT_GE(value, std::exchange(highest[series], value)) << series;
    }
  }
}

TEST(ServeKeys, AKeyThatComesBackStartsAnotherSeries) {
  const TempDir folder;
  Server server(
      {"--syscall", "getppid", "--by", "comm", "--max-keys", "1", "--retire-after", "1ms"},
      {workload("requests"), folder.path(), "processes"});
  server.send("50\n");
  server.await_out("done=");
  const std::string first = R"(readlat_latency_seconds_count{target="getppid",comm="requests"})";
  EXPECT_EQ(server.scrape().values.at(first), 50);
  while (server.scrape().values.contains(first))
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  server.send("7\n");
  while (std::ranges::count(server.await_out("done="), '\n') < 2) server.await_more();
  const auto scrape = server.scrape();
  EXPECT_EQ(scrape.sum(kCalls, R"(comm="requests",since=")"), 7);
  EXPECT_FALSE(scrape.values.contains(first));
}

}  // namespace
}  // namespace readlat::test
