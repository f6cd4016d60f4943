#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "readlat/error.h"

namespace readlat {

/// What to time, and for whom. Each field means what the program's option does.
struct LatencyOptions {
  /// --func: names or globs. FILE:SYMBOL is a function in user space.
  std::vector<std::string> functions;
  /// --syscall: a name or a glob in each.
  std::vector<std::string> syscalls;
  bool disk = false;

  /// With none of these, every process but this one is traced. Pass getpid() to trace this one.
  std::vector<int> pids;
  std::vector<int> tids;
  std::vector<std::string> comms;
  std::vector<std::string> cgroups;

  /// --by: "comm", "pid", "file" and so on, or an expression such as "args.fd"; one in each.
  std::vector<std::string> by;
  /// --max-keys. Until stop(), keys that came late can add a quarter as many rows, or 64.
  std::optional<unsigned> max_keys;
  /// Throw rather than measure a substitute.
  bool strict = false;
  /// --children: `pids` stand for their present and future descendants too.
  bool children = false;
  /// --where: a condition such as "ret < 0" in each.
  std::vector<std::string> where;

  /// --span: two points such as "usdt::query__start,usdt::query__done" in each.
  std::vector<std::string> spans;
  /// --span-id: one expression for both points of each span, or one for each point.
  std::vector<std::string> span_id;
  /// --across-processes: an id means the same in every process.
  bool across_processes = false;
};

/// The calls of one target that have one key.
struct LatencyRow {
  /// Both bounds are inclusive.
  struct Bucket {
    uint64_t min_ns = 0;
    uint64_t max_ns = 0;
    uint64_t count = 0;
  };

  std::string target;
  /// "fentry", "kprobe", "tracepoint" or "uprobe".
  std::string backend;
  /// What was asked for, if `target` stands in for it.
  std::optional<std::string> substitute_for;
  /// By the names of LatencyOptions::by. A key that a call lacks, as an interrupt lacks a pid, is
  /// left out. Bytes that cannot be printed are escaped as in the program's JSON.
  std::map<std::string, std::string> key;
  /// This row holds calls whose keys found no room. `key` lacks the parts that had too many values.
  bool other = false;

  uint64_t count = 0;
  uint64_t sum_ns = 0;
  /// Nothing without a call.
  std::optional<uint64_t> min_ns;
  std::optional<uint64_t> max_ns;
  /// In rising order, without the empty ones.
  std::vector<Bucket> buckets;
  /// Some of its calls may be in a row that is `other`, mostly because its key came late.
  bool partial = false;

  /// Within 6.25%; nothing without a call. Throws Error unless `share` is from 0 to 1.
  std::optional<uint64_t> percentile_ns(double share) const;
};

/// The totals since the start of a trace.
struct LatencySnapshot {
  /// What became of every call: entered = recorded + in_flight + the sum of lost.
  struct Ledger {
    uint64_t entered = 0;
    uint64_t recorded = 0;
    uint64_t in_flight = 0;
    /// Some of those in flight may have returned unseen.
    bool in_flight_at_most = false;
    /// By reason.
    std::map<std::string, uint64_t> lost;
    uint64_t unmatched_returns = 0;
    /// Probes that the kernel skipped, where it counts them.
    std::optional<uint64_t> kernel_missed;
  };

  std::chrono::nanoseconds elapsed{};
  /// The greatest total time first.
  std::vector<LatencyRow> rows;
  Ledger ledger;

  /// The calls that `where` has kept out of the ledger.
  struct Dropped {
    uint64_t calls = 0;
    /// Those of them for which a value could not be read.
    uint64_t unreadable = 0;
    /// Calls that are still running, and whose return will decide.
    uint64_t undecided = 0;
  };
  Dropped dropped;
};

/// Times calls from its construction until stop() or its destruction.
///
///   readlat::LatencyTrace trace({.syscalls = {"fsync"}, .pids = {getpid()}});
///   work();
///   for (const auto& row : trace.snapshot().rows) use(row.percentile_ns(0.99));
///
/// It starts no thread, prints nothing and handles no signal. Use it from one thread at a time.
/// While the constructor runs, libbpf has no logger; the program's own is then put back.
class LatencyTrace {
 public:
  /// The probes are live when this returns. It needs the privileges that the program does.
  /// Throws Error, with the cause and the remedy, if it cannot trace.
  explicit LatencyTrace(const LatencyOptions& options);
  /// A trace that was moved from can only be assigned to, or destroyed.
  LatencyTrace(LatencyTrace&& other) noexcept;
  LatencyTrace& operator=(LatencyTrace&& other) noexcept;
  ~LatencyTrace();

  /// What the program would tell its user: substitutes and targets that were left out, and after
  /// stop(), heavy losses and why a target had no calls.
  const std::vector<std::string>& notices() const noexcept;

  /// Leaves the trace running. After stop(), gives the same as it did. With the key "stack" or
  /// "caller", the trace learns here how to unwind a program, so take one soon after the start.
  LatencySnapshot snapshot();

  /// Removes the probes, and gives the last totals.
  LatencySnapshot stop();

 private:
  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace readlat
