// Uses every public name that include/readlat/ had in release 0.1.0, with its type. If this file
// has to change in order to compile, other people's programs have to as well.
#include <gtest/gtest.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <type_traits>

#include "readlat/counters.h"
#include "readlat/error.h"
#include "readlat/latency.h"

namespace readlat::test {
namespace {

using Names = std::vector<std::string>;

/// Compiles only if `value` has exactly the type T.
template <typename T, typename Actual>
T typed(const Actual& value) {
  static_assert(std::is_same_v<T, Actual>);
  return value;
}

template <typename T>
constexpr bool kMovesWithoutThrowing =
    std::is_nothrow_move_constructible_v<T> && std::is_nothrow_move_assignable_v<T>;

TEST(ReleasedHeaders, Error) {
  static_assert(std::is_base_of_v<std::runtime_error, Error>);
  const Error full("cause", "remedy", 2);
  EXPECT_STREQ(full.what(), "cause");
  EXPECT_EQ(typed<std::string>(full.remedy()), "remedy");
  EXPECT_EQ(typed<int>(full.exit_status()), 2);
  EXPECT_EQ(Error("cause").remedy(), "");
  EXPECT_EQ(Error("cause", "remedy").exit_status(), 1);
}

TEST(ReleasedHeaders, Counters) {
  static_assert(kMovesWithoutThrowing<CounterGroup>);
  static_assert(std::is_nothrow_constructible_v<CounterGroup::Scope, CounterGroup&>);
  CounterGroup first{"page-faults"};
  first = CounterGroup(Names{"page-faults"});
  first = CounterGroup(Names{"task-clock", "page-faults"}, Names{});
  CounterGroup group(std::move(first));
  EXPECT_EQ(typed<Count::Status>(group[size_t{0}].status()), Count::Status::kNotCounted);

  static_assert(noexcept(group.start()) && noexcept(group.stop()) && noexcept(group.measure()));
  group.start();
  group.stop();
  {
    const CounterGroup::Scope scope = group.measure();
  }
  EXPECT_EQ(typed<std::vector<Count>>(group.counts()).size(), 2U);
  const Count& clock = group[std::string_view("task-clock")];
  EXPECT_EQ(typed<std::string>(clock.name()), "task-clock");
  EXPECT_EQ(clock.status(), Count::Status::kCounted);
  EXPECT_NE(clock.status(), Count::Status::kNotSupported);
  EXPECT_TRUE(typed<bool>(clock.counted()));
  EXPECT_EQ(typed<uint64_t>(clock.value()), typed<uint64_t>(clock.raw()));
  EXPECT_GT(typed<double>(clock.amount()), 0);
  EXPECT_EQ(typed<std::string>(clock.unit()), "msec");
  EXPECT_EQ(typed<uint64_t>(clock.enabled_ns()), typed<uint64_t>(clock.running_ns()));
  EXPECT_FALSE(typed<bool>(clock.user_only()));
  EXPECT_THROW(group["cycles"], Error);
}

void expect_five_calls(const LatencyRow& row) {
  EXPECT_EQ(typed<std::string>(row.target), "getppid");
  EXPECT_EQ(typed<std::string>(row.backend), "tracepoint");
  EXPECT_FALSE(typed<std::optional<std::string>>(row.substitute_for));
  const auto key = typed<std::map<std::string, std::string>>(row.key);
  EXPECT_EQ(key.at("pid"), std::to_string(getpid()));
  EXPECT_FALSE(typed<bool>(row.other));
  EXPECT_EQ(typed<uint64_t>(row.count), 5U);
  EXPECT_GE(typed<uint64_t>(row.sum_ns), typed<std::optional<uint64_t>>(row.max_ns).value());
  const auto buckets = typed<std::vector<LatencyRow::Bucket>>(row.buckets);
  EXPECT_LE(typed<uint64_t>(buckets.at(0).min_ns), typed<std::optional<uint64_t>>(row.min_ns));
  EXPECT_GE(typed<uint64_t>(buckets.at(0).max_ns), row.min_ns);
  EXPECT_GT(typed<uint64_t>(buckets.at(0).count), 0U);
  EXPECT_GE(typed<std::optional<uint64_t>>(row.percentile_ns(0.5)), row.min_ns);
}

void expect_five_calls(const LatencySnapshot::Ledger& ledger) {
  EXPECT_EQ(typed<uint64_t>(ledger.entered), 5U);
  EXPECT_EQ(typed<uint64_t>(ledger.recorded), 5U);
  EXPECT_EQ(typed<uint64_t>(ledger.in_flight), 0U);
  EXPECT_FALSE(typed<bool>(ledger.in_flight_at_most));
  EXPECT_TRUE((typed<std::map<std::string, uint64_t>>(ledger.lost).empty()));
  EXPECT_EQ(typed<uint64_t>(ledger.unmatched_returns), 0U);
  EXPECT_EQ(typed<std::optional<uint64_t>>(ledger.kernel_missed).value_or(0), 0U);
}

TEST(ReleasedHeaders, Latency) {
  static_assert(kMovesWithoutThrowing<LatencyTrace>);
  // Designated initialisers depend on the order of the fields.
  const LatencyOptions options{.functions = Names{},
                               .syscalls = Names{"getppid"},
                               .disk = false,
                               .pids = std::vector<int>{getpid()},
                               .tids = std::vector<int>{},
                               .comms = Names{},
                               .cgroups = Names{},
                               .by = Names{"pid"},
                               .max_keys = std::optional<unsigned>(10),
                               .strict = true};
  LatencyTrace first(options);
  LatencyTrace trace(std::move(first));
  first = std::move(trace);
  for (int i = 0; i < 5; ++i) syscall(SYS_getppid);
  EXPECT_EQ(typed<LatencySnapshot>(first.snapshot()).rows.size(), 1U);

  const auto last = typed<LatencySnapshot>(first.stop());
  EXPECT_EQ(typed<Names>(first.notices()), Names{});
  EXPECT_GT(typed<std::chrono::nanoseconds>(last.elapsed).count(), 0);
  expect_five_calls(typed<std::vector<LatencyRow>>(last.rows).at(0));
  expect_five_calls(last.ledger);
}

}  // namespace
}  // namespace readlat::test
