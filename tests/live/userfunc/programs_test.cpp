// Programs that were not written for these tests.

#include <netinet/in.h>
#include <sys/socket.h>

#include "user.h"

namespace readlat::test {
namespace {

/// The shell steps once for each row, and once more.
Argv sqlite_with_rows(int rows) {
  return {"sqlite3", "-init", "/dev/null",
          ":memory:", "select value from generate_series(1, " + std::to_string(rows) + ")"};
}

TEST(Sqlite, StepsOnceForEachRow) {
  const std::string step = "libsqlite3:sqlite3_step";
  const auto few = trace(funcs(step), sqlite_with_rows(1));
  const auto many = trace(funcs(step), sqlite_with_rows(501));
  EXPECT_EQ(many.total.count(step) - few.total.count(step), 500) << many;
  EXPECT_THAT(many.err, HasSubstr("\n501\n"));
  expect_clean(many);
}

TEST(Sqlite, AsAWholeFamily) {
  const auto result = trace(funcs("libsqlite3:sqlite3_*"), sqlite_with_rows(100));
  EXPECT_THAT(result.err, HasSubstr("\n100\n"));
  EXPECT_GT(result.total.rows.size(), 30);
  EXPECT_GE(result.total.count("libsqlite3:sqlite3_step"), 101);
  expect_counts(result,
                {{"libsqlite3:sqlite3_column_text", 100}, {"libsqlite3:sqlite3_open_v2", 1}});
  // Some of them end by jumping to the allocator, through a pointer.
  const auto& ledger = result.total.ledger;
  EXPECT_EQ(ledger.lost, (Counts{{"end_unseen", ledger.entered - ledger.recorded}})) << result;
  EXPECT_EQ(ledger.unmatched_returns, 0);
}

std::string free_port() {
  const Fd probe(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  EXPECT_EQ(bind(probe.get(), reinterpret_cast<sockaddr*>(&address), size), 0);
  EXPECT_EQ(getsockname(probe.get(), reinterpret_cast<sockaddr*>(&address), &size), 0);
  return std::to_string(ntohs(address.sin_port));
}

TEST(Redis, CommandsAreCountedAndTimed) {
  const TempDir folder;
  const auto port = free_port();
  Process server({"redis-server", "--bind", "127.0.0.1", "--port", port, "--dir", folder.path(),
                  "--save", "", "--enable-debug-command", "local"});
  server.await_out("Ready to accept");
  const auto send = [&](const std::string& words) {
    return run(Argv{"redis-cli", "-h", "127.0.0.1", "-p", port} + words_of(words)).out;
  };
  Tracer tracer(funcs(":setCommand :getCommand :debugCommand") +
                Argv{"-p", std::to_string(server.pid())});
  send("-r 200 set key value");
  send("-r 300 get key");
  send("debug sleep 0.05");
  send("ping");  // By its answer, the calls before it have returned.
  const auto result = tracer.stop();
  expect_counts(result, {{":setCommand", 200}, {":getCommand", 300}, {":debugCommand", 1}});
  expect_clean(result);
  EXPECT_GE(result.total.row(":debugCommand").min_ns, 50 * kMillisecond);
  EXPECT_EQ(send("get key"), "value\n");
}

}  // namespace
}  // namespace readlat::test
