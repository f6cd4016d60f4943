#pragma once

#include <atomic>
#include <chrono>

#include "trace/load/engine.h"

/// Reads the threads' slots while the programs write them.
namespace readlat::trace {

/// Later loads see at least as new a state.
template <class T>
T load(const T& place) {
  return std::atomic_ref(const_cast<T&>(place)).load(std::memory_order_acquire);
}

/// The programs' clock.
inline uint64_t monotonic_now_ns() {
  const std::chrono::nanoseconds now = std::chrono::steady_clock::now().time_since_epoch();
  return static_cast<uint64_t>(now.count());
}

/// A slot and what follows it; see abi.h for which parts a run has.
struct Slot {
  const thread& header;
  const struct settings& settings;

  const thread_times& times() const { return *reinterpret_cast<const thread_times*>(&header + 1); }
  static const io& io_of(const frame& call) { return *reinterpret_cast<const io*>(&call + 1); }
  static const frame_times& times_of(const frame& call) {
    return *reinterpret_cast<const frame_times*>(&io_of(call) + 1);
  }

  /// Visits the frame and the start of each call in flight.
  template <class Visit>
  void for_each_call(Visit visit) const {
    const auto* frames = reinterpret_cast<const std::byte*>(&header) + settings.first_frame;
    for (size_t i = 0; i < std::min(load(header.depth), settings.max_depth); ++i) {
      const auto& call = *reinterpret_cast<const frame*>(frames + i * settings.frame_size);
      if (const uint64_t start_ns = load(call.start_ns); start_ns > FRAME_MUTED)
        visit(call, start_ns);
    }
  }
};

template <class Visit>
void for_each_slot(const Engine& engine, Visit visit) {
  const Layout& layout = engine.layout();
  kernel::for_each_value(engine.map_fd("threads"), layout.slot_size, layout.settings.thread_slots,
                         [&](const std::byte* value) {
                           visit(Slot{*reinterpret_cast<const thread*>(value), layout.settings});
                         });
}

}  // namespace readlat::trace
