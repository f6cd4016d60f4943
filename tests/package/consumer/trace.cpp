#include <readlat/latency.h>
#include <unistd.h>

#include <cstdio>
#include <source_location>
#include <thread>

extern "C" [[gnu::noinline]] void nap() {
  std::this_thread::sleep_for(std::chrono::milliseconds(2));
}

namespace {

using readlat::LatencyTrace;

void require(bool holds, std::source_location where = std::source_location::current()) {
  if (!holds)
    throw std::runtime_error("the check in line " + std::to_string(where.line()) + " failed");
}

template <class Action>
bool refused(const std::string& cause, const Action& action) {
  try {
    action();
  } catch (const readlat::Error& error) {
    return std::string(error.what()).find(cause) != std::string::npos;
  }
  return false;
}

void values_split_and_drop_calls() {
  LatencyTrace trace({.syscalls = {"getpgid"},
                      .pids = {getpid()},
                      .by = {"comm", "args.pid"},
                      .max_keys = 2,
                      .where = {"ret == -ESRCH"}});
  getpgid(0);
  for (int i = 1; i <= 5; ++i) getpgid(-i);
  for (int i = 0; i < 1000; ++i) getpgid(-77);
  const auto total = trace.stop();
  require(total.ledger.entered == 1005 && total.dropped.calls == 1 && total.rows.size() == 3);
  int late = 0, overflow = 0;
  for (const auto& row : total.rows) {
    late += row.partial && row.key.at("args.pid") == "-77" && row.count > 900 ? 1 : 0;
    overflow += row.other && row.key.size() == 1 && row.key.at("comm") == "trace" ? 1 : 0;
  }
  require(late == 1 && overflow == 1);
}

void snapshots_grow_until_the_stop() {
  LatencyTrace trace({.syscalls = {"getppid"}, .pids = {getpid()}, .by = {"pid", "comm"}});
  for (int i = 0; i < 100; ++i) getppid();
  require(trace.snapshot().rows.at(0).count == 100);
  LatencyTrace moved = std::move(trace);
  for (int i = 0; i < 50; ++i) getppid();
  const auto total = moved.stop();
  getppid();
  require(moved.snapshot().ledger.entered == 150 && moved.stop().elapsed == total.elapsed);
  require(total.rows.size() == 1 && total.ledger.recorded == 150 && total.ledger.lost.empty());
  const auto& row = total.rows[0];
  require(row.target == "getppid" && row.backend == "tracepoint" && !row.substitute_for);
  require(row.key.at("pid") == std::to_string(getpid()) && row.key.at("comm") == "trace");
}

void times_a_function_of_its_own() {
  LatencyTrace trace({.functions = {":nap"}, .pids = {getpid()}});
  const auto empty = trace.snapshot().rows.at(0);
  require(empty.count == 0 && !empty.max_ns && !empty.percentile_ns(0.5));
  for (int i = 0; i < 10; ++i) nap();
  const auto total = trace.stop();
  const auto& row = total.rows.at(0);
  require(row.count == 10 && row.min_ns >= 2'000'000);
  require(row.percentile_ns(0.5) >= row.min_ns && row.percentile_ns(0.5) <= row.max_ns);
  require(row.buckets.front().min_ns <= row.min_ns && row.buckets.back().max_ns >= row.max_ns);
  require(std::chrono::nanoseconds(row.sum_ns) <= total.elapsed);
  require(refused("from 0 to 1", [&] { row.percentile_ns(99); }));
}

void refuses_bad_options() {
  const auto start = [](readlat::LatencyOptions options) {
    options.pids = {getpid()};
    return [options] { const LatencyTrace trace(options); };
  };
  require(refused("nothing to time", start({})));
  require(refused("raed", start({.syscalls = {"raed"}})));
  require(refused("colour", start({.syscalls = {"read"}, .by = {"colour"}})));
  require(refused("max_keys", start({.syscalls = {"read"}, .max_keys = 0})));
}

}  // namespace

int main() try {
  snapshots_grow_until_the_stop();
  values_split_and_drop_calls();
  times_a_function_of_its_own();
  refuses_bad_options();
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
