#pragma once

#include <array>
#include <compare>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "model/explain/breakdown.h"
#include "model/explain/tail.h"
#include "model/latency/delays.h"
#include "model/latency/events.h"
#include "model/latency/histogram.h"
#include "model/run_info.h"

namespace readlat::model {

/// What was timed, and how.
struct Target {
  std::string name;
  /// "fentry", "kprobe", "tracepoint" or "uprobe".
  std::string backend;
  /// What the user asked for, if this stands in for it, and why it has to.
  std::optional<std::string> substitute_for;
  std::optional<std::string> substitute_reason;

  auto operator<=>(const Target&) const = default;
};

/// The names of the targets that are neither functions nor system calls, besides "disk".
constexpr const char* kRunqTarget = "runq";
/// Each of its calls is one sleep in a page fault. A fault that needs no sleep is not seen.
constexpr const char* kFaultTarget = "page_fault";

/// A span's name is its two points, with a comma between them.
inline bool is_span(const Target& target) {
  const size_t comma = target.name.find(',');
  // A C++ or Rust function can have commas too, but only within brackets.
  return comma != std::string::npos &&
         (comma < target.name.find_first_of("(<[") || target.name.starts_with("func:") ||
          target.name.starts_with("return:") || target.name.starts_with("usdt:"));
}

/// In an overflow row: the part of the key whose values found no room.
struct GivenUp {
  auto operator<=>(const GivenUp&) const = default;
};

/// A key has no value if the call lacks that property: an interrupt has no pid. Text is escaped.
/// Only a number that does not fit the signed type has the unsigned one.
using KeyValue = std::variant<std::monostate, int64_t, uint64_t, std::string, GivenUp>;

KeyValue unsigned_key(uint64_t number);

/// Nothing unless it is a number or a text.
std::optional<std::string> key_text(const KeyValue& value);

struct RowId {
  Target target;
  /// An overflow row, for the calls whose keys found no room.
  bool other = false;
  /// One value for each of the report's `by`, except for those at the end that were given up.
  std::vector<KeyValue> key;
  /// In a trace that retires rows: when a row that came late got its key, in microseconds since
  /// 1970. It is 0 for any other row.
  int64_t since_us = 0;

  bool has_given_up(size_t position) const {
    return position >= key.size() || std::holds_alternative<GivenUp>(key[position]);
  }

  /// Brings `other` and the length of `key` in line with its values, in a report of `count` keys.
  void normalize(size_t count);

  auto operator<=>(const RowId&) const = default;
};

struct Row {
  Histogram latency;
  /// The part of the time that was not spent in other traced calls.
  std::optional<uint64_t> self_ns;
  /// What the calls transferred, with a file or size key, where the target's result says so.
  std::optional<uint64_t> bytes;
  /// With -e, where the target's calls run in one thread.
  std::optional<RowEvents> events;
  /// With --explain, in a total.
  std::optional<Breakdown> breakdown;
  /// With `top` or --runq, where the target's calls belong to a thread. Only a total and the
  /// intervals of `top` have causes.
  std::optional<Delays> delays;
  /// Some of its calls may be in an overflow row, mostly because its key came late.
  bool partial = false;

  /// Divides by the time spent in the calls, so that it does not depend on how often they are made.
  std::optional<double> bytes_per_second() const;

  /// If one row has calls whose `self_ns` or `bytes` were not measured, the sum lacks that figure.
  /// `events` and `breakdown` are kept, since they say how many of the calls they cover.
  void merge(const Row& other);
  Row since(const Row& earlier) const;
};

/// One call: a slow one, or one that has not returned.
struct Call {
  Target target;
  /// When it was entered, in microseconds since 1970.
  int64_t start_us = 0;
  /// For a call that is still running, this is its age.
  uint64_t latency_ns = 0;
  std::string comm;
  std::optional<int64_t> pid;
  std::optional<int64_t> tid;
  std::optional<std::string> file;
  std::optional<std::string> filetype;
  std::optional<int64_t> offset;
  std::optional<uint64_t> size;
  std::optional<int64_t> result;
  /// "ENOENT", if the result is an errno.
  std::optional<std::string> error;
  /// With -e, once it has returned.
  EventCounts events;
  /// With --explain: where its time went, and its longest wait, or the one that it is in now.
  std::optional<Split> split;
  std::optional<Wait> wait;
  /// Those of --by and --show that are read from the call, each with its name.
  std::vector<std::pair<std::string, KeyValue>> values;
  /// For a call that `top` finds stuck: the time that it has lost so far, and the key of the row
  /// that it will be in. `wait` is what holds it up.
  std::optional<uint64_t> lost_ns;
  std::vector<KeyValue> key;
  /// It was waiting when the run began, so `latency_ns` is only the part of its age since then.
  bool began_earlier = false;
};

/// The calls that --where has kept out of the ledger.
struct Dropped {
  std::set<std::string> conditions;
  uint64_t calls = 0;
  /// Those of them for which a value could not be read.
  uint64_t unreadable = 0;
  /// Calls that are still running, and whose return will decide.
  uint64_t undecided = 0;
};

/// Why a call can be lost, in the order of the programs' `enum loss`.
inline constexpr std::array kLossReasons{"return_missed", "never_returned", "too_deep", "no_room",
                                         "end_unseen",    "pushed_out",     "no_id"};

/// What became of every call: carried_over + entered = recorded + in_flight + the sum of lost.
struct Ledger {
  /// In an interval, the calls that were in flight when it began.
  uint64_t carried_over = 0;
  uint64_t entered = 0;
  uint64_t recorded = 0;
  uint64_t in_flight = 0;
  /// Some of those in flight may have returned unseen.
  bool in_flight_at_most = false;
  std::optional<uint64_t> oldest_in_flight_ns;
  /// The lost calls by reason. Reasons without a call are left out.
  std::map<std::string, uint64_t> lost;
  uint64_t unmatched_returns = 0;
  /// The kernel's own count of probes that it skipped, where it keeps one.
  std::optional<uint64_t> kernel_missed;
  /// The skipped probes that may have hidden a call from the ledger. The kernel's count takes in
  /// every process. Kretprobes are left out here, since a skipped one shows as a lost call.
  uint64_t skipped_unseen = 0;
  Dropped dropped;

  uint64_t total_lost() const;
  bool balances() const { return carried_over + entered == recorded + in_flight + total_lost(); }

  /// Without the calls that never returned, which have no latency to miss.
  Ledger without_exits() const;

  /// The share of the calls that were lost, from 0 to 1.
  double lost_share() const;

  /// If either of these holds, the percentiles are not to be trusted.
  bool lost_too_many() const { return too_many_missing(total_lost(), entered); }
  bool kernel_skipped_too_many() const { return too_many_missing(skipped_unseen, entered); }

  /// Balances a ledger whose counters were read while calls went on. Calls that began during the
  /// reading are left to the next one. `entered` never falls below `entered_before`.
  void settle(uint64_t entered_before);

  /// What each count has gained. The figures of the calls in flight are the present ones.
  Ledger since(const Ledger& earlier) const;
};

/// The lost calls of one row, or of those rows that have the same values of some keys.
struct LossyRow {
  Target target;
  /// By name. It lacks the keys whose values were lost with the calls.
  std::map<std::string, KeyValue> key;
  uint64_t lost = 0;
  uint64_t recorded = 0;

  /// "vfs_read with comm cat lost 40 of its 100 calls".
  std::string text() const;
};

/// One more run that would tell more about a target.
struct NextRun {
  /// "To get more samples".
  std::string purpose;
  /// readlat and its options, quoted for a shell.
  std::string command;
  /// What follows them after "--", if anything. It can hold secrets.
  std::string traced;
};

/// What a run of `readlat top` was given.
struct TopRun {
  /// Without targets, it times every system call, page faults and the waits for a CPU, by comm, pid
  /// and, where the machine can tell, container. It drops idle calls. The rows of a process have no
  /// pid until that is a second old or has had a long delay.
  bool has_targets = false;
  /// The options that chose the targets, and those that chose whom, quoted for a shell.
  std::string target_options;
  std::string whom_options;
  /// The processes were a command's, and have probably ended.
  bool had_command = false;

  bool operator==(const TopRun&) const = default;
};

struct LatencyReport {
  using Rows = std::map<RowId, Row>;

  RunInfo info;
  std::vector<Target> targets;
  std::vector<std::string> by;
  Rows rows;
  Ledger ledger;
  std::optional<TopRun> top;

  // The rest is in totals only.

  /// With --slowest, the slowest first.
  std::vector<Call> slowest;
  /// With --explain too: as many of the slowest calls that are not idle, if `slowest` lacks some.
  std::vector<Call> slowest_not_idle;
  /// With --explain, the oldest of the calls that have not returned, the oldest first. With `top`,
  /// in intervals too, those that are stuck.
  std::vector<Call> running;
  /// With --explain, what each backend reads for a call that does nothing, where it was measured.
  std::map<std::string, uint64_t> empty_call_ns;
  /// With --explain, the waits that found no room for themselves or their stacks.
  uint64_t dropped_waits = 0;
  /// With --explain, the samples, and the calls' values, that found no room.
  uint64_t dropped_samples = 0;
  uint64_t dropped_values = 0;
  /// With --slower-than, the calls that the rate limit kept from being printed.
  std::optional<uint64_t> slow_calls_skipped;
  /// In a live run: a warning for each span of which most starts had no end.
  std::vector<std::string> unended_spans;
  /// The command's descendants in which a shared library was not probed.
  uint64_t unprobed_processes = 0;
  /// An upper bound on the descendants whose start was not seen.
  uint64_t missed_births = 0;
  /// The processes that may have lost their probes when their first thread ended.
  uint64_t first_threads_ended = 0;
  /// In a live run: such a process certainly lost its probes, or no call was seen at all.
  bool probes_lost = false;
  /// The disk requests that kernel threads submitted for tasks that cannot be named. It is 0 unless
  /// the run chooses or tells apart tasks.
  uint64_t worker_requests = 0;
  /// The rows that lost too many calls, in a run that did not as a whole. The worst comes first.
  std::vector<LossyRow> lossy_rows;
  /// In a trace that retires rows: the recorded calls that were in those.
  std::optional<uint64_t> retired_calls;
  /// Which calls the renderers take for the tail of a row's breakdown.
  Tail tail;
  /// By the name of an explained target. They are not read back from saved runs.
  std::map<std::string, NextRun> next_runs;

  /// The rows, with the greatest total time first.
  std::vector<const Rows::value_type*> ranked() const;

  /// All the calls of one target, or of all.
  Histogram total(const Target* target = nullptr) const;

  uint64_t overflowed_calls() const;
  size_t partial_rows() const;
};

/// A count of things whose calls may be in no row, and not in the ledger either.
struct Gap {
  uint64_t LatencyReport::* count;
  /// The gap's name in JSON and in the metrics.
  const char* name;
  const char* what;
};

inline constexpr Gap kGaps[] = {
    {&LatencyReport::unprobed_processes, "unprobed_processes",
     "descendants of the command in which a shared library was not probed"},
    {&LatencyReport::missed_births, "missed_births",
     "new tasks that the kernel did not report, and whose calls may be missing"},
    {&LatencyReport::first_threads_ended, "first_threads_ended",
     "processes whose first thread ended, and whose later calls may be missing"},
    {&LatencyReport::worker_requests, "worker_requests",
     "disk requests from kernel workers that could not be billed to the tasks behind them"}};

/// A count of things that --explain had no room for.
struct Overflow {
  uint64_t LatencyReport::* count;
  /// Its name in JSON.
  const char* name;
  const char* noun;
  /// What follows from it, and the remedy.
  const char* effect;
};

inline constexpr Overflow kOverflows[] = {
    {&LatencyReport::dropped_waits, "dropped_waits", "wait",
     "stacks, ids, locks or peers are missing. Trace fewer processes."},
    {&LatencyReport::dropped_samples, "dropped_samples", "sample",
     "the time on the CPU is divided by the others. Trace fewer processes."},
    {&LatencyReport::dropped_values, "dropped_values", "value",
     "one that sets the tail apart may be missed. Use --by for exact rows."}};

/// A line for each overflow that the report has.
std::vector<std::string> describe_overflows(const LatencyReport& report);

/// Keeps the few that lost the most calls, in that order.
void keep_worst(std::vector<LossyRow>& rows);

/// The worst of `losses` that are too many for their rows in `report`, with `recorded` filled in.
std::vector<LossyRow> heavy_losses(const LatencyReport& report,
                                   const std::vector<LossyRow>& losses);

/// A line for each gap and each lossy row that the report has.
std::vector<std::string> describe_gaps(const LatencyReport& report);

/// Turns growing totals into intervals that add up to the last of them.
class Intervals {
 public:
  /// What `total` has gained since the last call.
  LatencyReport next(const LatencyReport& total, const RunInfo& info);

 private:
  LatencyReport::Rows reported_;
  Ledger ledger_;
};

}  // namespace readlat::model
