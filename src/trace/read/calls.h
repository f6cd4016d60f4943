#pragma once

#include <set>
#include <vector>

#include "trace/read/delays.h"
#include "trace/read/inspections.h"

namespace readlat::trace {

/// A slow call, with its start on CLOCK_MONOTONIC, which is also the sampler's clock.
struct SlowCall {
  model::Call call;
  uint64_t start_ns;
};

/// Reads single calls: the slow ones as they end, the slowest, and those still running.
class CallReader {
 public:
  explicit CallReader(const LoadedRun& run);

  /// Readable when drain() has something to do; -1 if the run sends no events.
  int fd() const;

  /// The slow calls that have ended since the last time. It takes in new stacks too.
  std::vector<SlowCall> drain();

  /// Takes in what the programs have sent, and keeps the slow calls for drain().
  void receive();

  void add_slowest(model::LatencyReport& report);

  /// The oldest few.
  std::vector<model::Call> running(uint64_t now_ns);

  /// Null unless the run has delays.
  DelayReader* delays() { return delays_ ? &*delays_ : nullptr; }

  Stacks& stacks() { return stacks_; }

  /// With --explain: gives each row of `report` that it covers its breakdown.
  void add_breakdowns(const RowIds& ids, model::LatencyReport& report);

 private:
  static int on_event(void* reader, void* data, size_t size);
  void take_in(std::string_view event);
  void add_result(const call_record& record, model::Call& call) const;
  model::Call describe(const call_record& record);
  model::Call describe_ended(const call_record& record);

  LoadedRun run_;
  Stacks stacks_;
  Cgroups cgroups_;
  /// With --explain or delays.
  std::optional<Waits> waits_;
  std::optional<DelayReader> delays_;
  std::optional<Inspections> inspections_;
  std::unique_ptr<ring_buffer, kernel::Deleter<ring_buffer__free>> ring_;
  std::vector<call_record> ended_;
  /// The other events, as they were sent.
  std::vector<std::string> events_;
  size_t event_bytes_ = 0;
  std::set<uint64_t> ended_processes_;
};

}  // namespace readlat::trace
