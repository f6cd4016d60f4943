#include "trace/read/in_flight.h"

#include "trace/read/slots.h"

namespace readlat::trace {

std::vector<CallInFlight> read_calls_in_flight(const Engine& engine, const Plan& plan,
                                               const KeyNames& names) {
  std::vector<CallInFlight> calls;
  for_each_slot(engine, [&](const Slot& slot) {
    slot.for_each_call([&](const frame& call, uint64_t start_ns) {
      const unsigned flags = plan.sites.at(load(call.site)).flags;
      calls.push_back({names.id(load(*slot.header.task.tid), slot.header.task.context), start_ns,
                       (flags & (SITE_MAY_MISS_RETURN | SITE_MAY_UNWIND)) != 0});
    });
  });
  return calls;
}

}  // namespace readlat::trace
