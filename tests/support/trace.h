#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "support/process.h"

namespace readlat::test {

constexpr uint64_t kMillisecond = 1'000'000;

/// A number as it is printed, and "null" for null.
using Key = std::map<std::string, std::string>;
using Counts = std::map<std::string, uint64_t>;

struct Bucket {
  uint64_t min, max, count;
};

struct Row {
  std::string target, backend;
  std::optional<std::string> substitute_for;
  Key key;
  bool other = false, partial = false;
  uint64_t count = 0, sum_ns = 0;
  std::optional<uint64_t> min_ns, max_ns, p50_ns, p90_ns, p99_ns, p999_ns;
  std::vector<Bucket> buckets;

  /// The calls in buckets that reach `ns` or more.
  uint64_t at_least(uint64_t ns) const;
};

struct Ledger {
  uint64_t carried_over = 0, entered = 0, recorded = 0, in_flight = 0, unmatched_returns = 0;
  Counts lost;
  std::optional<uint64_t> kernel_missed;
  bool in_flight_at_most = false;

  uint64_t all_lost() const;
};

/// One line of `--format json`.
struct Report {
  double seconds = 0;
  std::vector<Row> rows;
  Ledger ledger;

  uint64_t count(const std::string& target) const;

  /// The calls for each value of one key, without the overflow row.
  Counts counts_by(const std::string& target, const std::string& key) const;

  /// The one row of `target` whose key includes `key`. Throws unless there is exactly one.
  const Row& row(const std::string& target, const Key& key = {}) const;
};

struct Trace : Result {
  std::vector<Report> intervals;
  Report total;
};

/// Reads a run's JSON from `result.out`, and throws if there is no total. Fails the test unless
/// what holds for every run holds: the ledger balances, and buckets, rows and intervals add up.
Trace parse_trace(const Result& result);

/// readlat with these options and `--format json`, on `command` if there is one.
Argv trace_command(const Argv& options, const Argv& command = {});

/// Runs trace_command() to its end, and fails the test unless the status is 0.
Trace trace(const Argv& options, const Argv& command = {});

/// trace_command() in the background. Its probes are live once the constructor returns.
class Tracer : public Process {
 public:
  explicit Tracer(const Argv& options, const Argv& command = {});

  /// Interrupts it, as Ctrl-C would.
  Trace stop();
};

/// Whether this kernel has kprobes or allows fentry. If not, readlat has to time substitutes.
bool kernel_can_probe_functions();

/// "auto", and "kprobe" unless that is what readlat chooses in this guest anyway.
std::vector<std::string> distinct_backends();

/// The workload `calls`, with the words of `script` as its steps.
Argv calls(const std::string& script);

/// The value in a line "LABEL=VALUE" that a workload printed. Throws if there is none.
std::string said(const std::string& output, const std::string& label);

/// Fails the test unless readlat ended with `status` and one short error that has all of `words`,
/// before it traced or printed anything.
void expect_refusal(const Result& result, int status, const std::vector<std::string>& words);

}  // namespace readlat::test
