#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <span>
#include <unordered_map>

#include "sample/sample.h"
#include "trace/read/in_flight.h"

namespace readlat::sample {

/// Holds each sample until it is known whether it fell inside a slow call.
/// Every sample is in the end kept, or counted in the ledger. Samples are passed on as their calls
/// end, so that is the order of --format script too.
class Sieve {
 public:
  using Keep = std::function<void(Sample)>;

  static constexpr size_t kMaxBytes = size_t{64} << 20;

  Sieve(uint64_t slower_than_ns, Keep keep, size_t max_bytes = kMaxBytes)
      : slower_than_ns_(slower_than_ns), keep_(std::move(keep)), room_(max_bytes) {}

  /// Each thread's samples must come in the order of their times.
  void hold(Sample sample);

  /// Keeps the samples inside a slow call. All samples up to the call's end must be held already.
  void call_ended(std::optional<int64_t> tid, uint64_t start_ns, uint64_t end_ns);

  /// `running` was read after `now_ns`, and after all the samples held. A call leaves that list
  /// before it is reported, so a sample is dropped only when two sweeps find it in none.
  /// `calls_missing`: since the last sweep a call has ended that will never be reported.
  void sweep(std::span<const trace::CallInFlight> running, uint64_t now_ns, bool calls_missing);

  /// Call this after the last sweep and the last call. It fills in `filtered` and the undecided
  /// samples.
  model::SampleLedger finish(bool calls_missing);

 private:
  enum class Seen : uint8_t { kNotYet, kInCall, kOutside };
  struct Held {
    Sample sample;
    Seen seen = Seen::kNotYet;
    /// It may have been in a call that cannot be matched to it.
    bool doubtful = false;
  };
  using Queue = std::deque<Held>;

  /// Of one thread's running calls: the earliest start, and that of one that is known to be slow.
  struct Starts {
    uint64_t any_ns = UINT64_MAX;
    uint64_t slow_ns = UINT64_MAX;
  };

  static size_t bytes_of(const Sample& sample);
  static std::ranges::subrange<Queue::iterator> between(Queue& queue, uint64_t start_ns,
                                                        uint64_t end_ns);
  void keep_between(Queue& queue, uint64_t start_ns, uint64_t end_ns);
  void sweep_thread(Queue& queue, const Starts& starts, bool calls_missing);
  void drop(const Held& held);

  uint64_t slower_than_ns_;
  Keep keep_;
  size_t room_;
  std::unordered_map<int64_t, Queue> threads_;
  model::SampleLedger ledger_;
};

}  // namespace readlat::sample
