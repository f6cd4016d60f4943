#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <vector>

#include "base/fd.h"
#include "sample/records.h"

namespace readlat::sample {

/// One CPU's perf ring, into which any number of events on that CPU write.
///
/// The ring belongs to a dummy event on readlat itself. A sampled thread's event would report
/// POLLHUP to every poll once the thread had ended.
class Ring {
 public:
  enum class Content { kSamples, kSideBand };

  /// `bytes` is a power of two. The ring is smaller if the limit on locked memory demands it.
  Ring(int cpu, size_t bytes, Content content);

  /// Readable when a part of the ring is full of samples, or at once for a side-band record.
  int fd() const { return owner_.get(); }
  Content content() const { return content_; }

  /// Has `event` write here.
  void connect(const Fd& event) const;

  /// Makes visible what has been written so far.
  void look();

  /// The time of the latest visible record.
  uint64_t latest_time();

  /// The oldest visible record, or an empty one. It is valid until the next call.
  Record front() { return record_at(tail_); }
  void pop();

 private:
  Record record_at(uint64_t position);

  Fd owner_;
  Content content_;
  size_t size_;
  std::shared_ptr<char> pages_;
  perf_event_mmap_page* control_ = nullptr;
  const uint8_t* data_ = nullptr;
  uint64_t head_ = 0;
  uint64_t tail_ = 0;
  /// For the record that wraps around the end.
  std::vector<uint64_t> joined_;
};

/// Hands over the records written so far, from all rings, in the order of their times.
void drain(std::deque<Ring>& rings, const std::function<void(Record, Ring::Content)>& take);

}  // namespace readlat::sample
