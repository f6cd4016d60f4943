#include "sample/ring.h"

#include <sys/ioctl.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <ctime>
#include <queue>

#include "base/bytes.h"
#include "events/event.h"
#include "events/open.h"

namespace readlat::sample {
namespace {

/// It holds the largest record.
constexpr size_t kSmallestRing = size_t{64} << 10;

Fd open_owner(int cpu, size_t wake_at_bytes) {
  auto attr = events::make_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
  attr.disabled = attr.exclude_kernel = attr.exclude_hv = attr.watermark = attr.use_clockid = 1;
  attr.clockid = CLOCK_MONOTONIC;
  attr.wakeup_watermark = static_cast<uint32_t>(wake_at_bytes);
  auto opened = events::open_event(attr, {.cpu = cpu});
  if (!opened.fd) throw events::explain_refusal("a ring", attr, {.cpu = cpu}, opened.error);
  return std::move(opened.fd);
}

}  // namespace

Ring::Ring(int cpu, size_t bytes, Content content)
    : content_(content), size_(std::max(bytes, kSmallestRing)) {
  for (;; size_ /= 2) {
    owner_ = open_owner(cpu, content == Content::kSamples ? size_ / 16 : 1);
    pages_ = map_pages(getpagesize() + size_, PROT_READ | PROT_WRITE, MAP_SHARED, fd());
    if (pages_) break;
    if (size_ == kSmallestRing || (errno != EPERM && errno != ENOMEM)) {
      throw os_error("cannot map a ring for the samples", errno,
                     "Run as root, or raise `ulimit -l` or kernel.perf_event_mlock_kb.");
    }
  }
  control_ = reinterpret_cast<perf_event_mmap_page*>(pages_.get());
  data_ = reinterpret_cast<const uint8_t*>(pages_.get()) + getpagesize();
}

void Ring::connect(const Fd& event) const {
  if (ioctl(event.get(), PERF_EVENT_IOC_SET_OUTPUT, fd()) != 0) {
    throw os_error("cannot connect an event to its ring");
  }
}

void Ring::look() {
  head_ = std::atomic_ref(control_->data_head).load(std::memory_order_acquire);
}

Record Ring::record_at(uint64_t position) {
  if (position >= head_) return {};
  const size_t start = position & (size_ - 1);
  const size_t size = header_of({data_ + start, sizeof(perf_event_header)}).size;
  if (size < sizeof(perf_event_header)) throw Error("the kernel wrote a record of no size");
  if (start + size <= size_) return {data_ + start, size};
  joined_.resize(size / sizeof(uint64_t) + 1);
  auto* copy = reinterpret_cast<uint8_t*>(joined_.data());
  std::memcpy(copy, data_ + start, size_ - start);
  std::memcpy(copy + size_ - start, data_, start + size - size_);
  return {copy, size};
}

uint64_t Ring::latest_time() {
  uint64_t latest = 0;
  Record record;
  for (uint64_t at = tail_; !(record = record_at(at)).empty(); at += record.size()) {
    latest = std::max(latest, time_of(record));
  }
  return latest;
}

void Ring::pop() {
  tail_ += header_of({data_ + (tail_ & (size_ - 1)), sizeof(perf_event_header)}).size;
  std::atomic_ref(control_->data_tail).store(tail_, std::memory_order_release);
}

void drain(std::deque<Ring>& rings, const std::function<void(Record, Ring::Content)>& take) {
  // Whatever led up to a record was written before it. So a second look at every ring finds all
  // that the records of the first look depend on, such as the mapping of a sampled address.
  uint64_t limit = 0;
  for (auto& ring : rings) {
    ring.look();
    limit = std::max(limit, ring.latest_time());
  }
  using Next = std::pair<uint64_t, Ring*>;
  std::priority_queue<Next, std::vector<Next>, std::greater<>> queue;
  const auto enqueue = [&](Ring& ring) {
    const Record record = ring.front();
    if (!record.empty() && time_of(record) <= limit) queue.emplace(time_of(record), &ring);
  };
  for (auto& ring : rings) {
    ring.look();
    enqueue(ring);
  }
  while (!queue.empty()) {
    Ring& ring = *queue.top().second;
    queue.pop();
    take(ring.front(), ring.content());
    ring.pop();
    enqueue(ring);
  }
}

}  // namespace readlat::sample
