#include "sample/sieve.h"

#include <algorithm>

namespace readlat::sample {
namespace {

/// An interrupt's call has no thread, and the idle tasks of all CPUs are thread 0.
bool names_one_thread(std::optional<int64_t> tid) {
  return tid.value_or(0) != 0;
}

}  // namespace

size_t Sieve::bytes_of(const Sample& sample) {
  return sizeof(Held) + sample.stack.frames.capacity() * sizeof(uint32_t) +
         sample.places.capacity() * sizeof(Place) +
         sample.stack.key.capacity() * sizeof(std::string);
}

void Sieve::hold(Sample sample) {
  const size_t bytes = bytes_of(sample);
  if (bytes > room_) {
    ++ledger_.undecided_no_room;
    return;
  }
  room_ -= bytes;
  Queue& queue = threads_[sample.tid];
  queue.push_back({std::move(sample)});
}

std::ranges::subrange<Sieve::Queue::iterator> Sieve::between(Queue& queue, uint64_t start_ns,
                                                             uint64_t end_ns) {
  const auto taken_at = [](const Held& held) { return held.sample.time_ns; };
  return {std::ranges::lower_bound(queue, start_ns, {}, taken_at),
          std::ranges::upper_bound(queue, end_ns, {}, taken_at)};
}

void Sieve::keep_between(Queue& queue, uint64_t start_ns, uint64_t end_ns) {
  const auto inside = between(queue, start_ns, end_ns);
  for (Held& held : inside) {
    room_ += bytes_of(held.sample);
    keep_(std::move(held.sample));
  }
  queue.erase(inside.begin(), inside.end());
}

void Sieve::call_ended(std::optional<int64_t> tid, uint64_t start_ns, uint64_t end_ns) {
  if (names_one_thread(tid)) {
    const auto thread = threads_.find(tid.value_or(0));
    if (thread != threads_.end()) keep_between(thread->second, start_ns, end_ns);
    return;
  }
  for (auto& [id, queue] : threads_) {
    if (tid && id != *tid) continue;
    for (Held& held : between(queue, start_ns, end_ns)) held.doubtful = true;
  }
}

void Sieve::drop(const Held& held) {
  room_ += bytes_of(held.sample);
  ++(held.doubtful ? ledger_.undecided_unmatched : ledger_.filtered);
}

void Sieve::sweep_thread(Queue& queue, const Starts& starts, bool calls_missing) {
  keep_between(queue, starts.slow_ns, UINT64_MAX);
  Queue left;
  // One shrinks as the other grows, or a full sieve would take twice its memory.
  for (; !queue.empty(); queue.pop_front()) {
    Held& held = queue.front();
    const bool in_call = held.sample.time_ns >= starts.any_ns;
    if (!in_call && calls_missing) held.doubtful = true;
    if (!in_call && held.seen == Seen::kOutside) {
      drop(held);
    } else {
      held.seen = in_call ? Seen::kInCall : Seen::kOutside;
      left.push_back(std::move(held));
    }
  }
  queue = std::move(left);
}

void Sieve::sweep(std::span<const trace::CallInFlight> running, uint64_t now_ns,
                  bool calls_missing) {
  std::unordered_map<int64_t, Starts> starts;
  for (const auto& call : running) {
    if (!call.tid) continue;
    Starts& own = starts[*call.tid];
    own.any_ns = std::min(own.any_ns, call.start_ns);
    if (names_one_thread(call.tid) && !call.may_be_over &&
        call.start_ns + slower_than_ns_ <= now_ns) {
      own.slow_ns = std::min(own.slow_ns, call.start_ns);
    }
  }
  for (auto& [tid, queue] : threads_) sweep_thread(queue, starts[tid], calls_missing);
  std::erase_if(threads_, [](const auto& thread) { return thread.second.empty(); });
}

model::SampleLedger Sieve::finish(bool calls_missing) {
  for (auto& [tid, queue] : threads_) {
    for (Held& held : queue) {
      held.doubtful = held.doubtful || calls_missing;
      if (held.seen == Seen::kInCall) {
        ++ledger_.undecided_running;
      } else {
        drop(held);
      }
    }
  }
  threads_.clear();
  return ledger_;
}

}  // namespace readlat::sample
