#include "trace/read/orphans.h"

#include <array>

#include "trace/read/slots.h"

namespace readlat::trace {

void drop_orphans(const Engine& engine, const std::set<uint64_t>& ended) {
  if (ended.empty()) return;
  uint64_t index = 0;
  for_each_slot(engine, [&](const Slot& slot) {
    const std::array<uint64_t, 2> arguments{index++, load(slot.header.owner)};
    if (!ended.contains(load(slot.header.process))) return;
    engine.run(&Programs::drop_orphan, arguments,
               "cannot free the calls of a process that has ended");
  });
}

}  // namespace readlat::trace
