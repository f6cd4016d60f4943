#pragma once

#include <atomic>

#include "trace/load/engine.h"
#include "trace/sources/skeleton.h"

/// Reads the slots while the programs write them.
namespace readlat::trace {

/// An acquiring load: whatever is read after it is at least as new.
template <class T>
T load(const T& place) {
  return std::atomic_ref(const_cast<T&>(place)).load(std::memory_order_acquire);
}

/// A slot, with what follows it in this run.
struct Slot {
  const slot& header;
  const struct settings& settings;

  /// As slot_part() and frame_part() in the programs.
  template <class Part>
  const Part& part(feature measurement) const {
    return at<Part>(&header, settings.slot_parts[measurement]);
  }
  template <class Part>
  const Part& part(const frame& call, feature measurement) const {
    return at<Part>(&call, settings.frame_parts[measurement]);
  }
  template <class Part>
  static const Part& at(const void* start, size_t offset) {
    return *reinterpret_cast<const Part*>(static_cast<const std::byte*>(start) + offset);
  }

  /// Whether only its return will show if the filters let the call count.
  bool awaits_filter(const frame& call, const Plan& plan) const {
    const uint64_t conditions = (uint64_t{1} << settings.condition_count) - 1;
    return (conditions != 0 && (load(part<values>(call, VALUES).pending) & conditions) != 0) ||
           (plan.has(FILE_FILTER) && load(part<io>(call, FILE_IO).file) == VALUE_UNREADABLE);
  }

  /// The same, or a survey may yet drop it as idle.
  bool is_undecided(const frame& call, const Plan& plan) const {
    if (settings.surveys == 0 || header.of_object != 0) return awaits_filter(call, plan);
    const auto& thread = part<thread_delay>(DELAYS);
    const auto& times = thread.times;
    return load(times.off_since_ns) == 0 || load(times.off_activity) == IN_RUNQUEUE ||
           load(thread.is_idle) != 0;
  }

  /// Visits the frame and the start of each call in flight.
  template <class Visit>
  void for_each_call(Visit visit) const {
    for (size_t i = 0; i < std::min<size_t>(load(header.depth), settings.max_depth); ++i) {
      const auto& call = at<frame>(&header, settings.first_frame + i * settings.frame_size);
      if (const uint64_t start_ns = load(call.start_ns) & ~FRAME_IN_DOUBT; start_ns > FRAME_MUTED)
        visit(call, start_ns);
    }
  }
};

template <class Visit>
void for_each_slot(const Engine& engine, Visit visit) {
  const Layout& layout = engine.layout();
  engine.for_each_value(&Maps::slots, layout.slot_size, layout.settings.slot_count,
                        [&](const std::byte* value) {
                          visit(Slot{*reinterpret_cast<const slot*>(value), layout.settings});
                        });
}

}  // namespace readlat::trace
