#include "trace/read/address_spaces.h"

namespace readlat::trace {

std::shared_ptr<const symbols::AddressSpace> AddressSpaces::at(const Moment& moment,
                                                               uint64_t address,
                                                               const Lifetime& lifetime) {
  constexpr size_t kMaxReadings = 1024;
  const std::pair key(moment.pid, moment.space);
  if (readings_.size() >= kMaxReadings && !readings_.contains(key)) readings_.clear();
  Reading& reading = readings_[key];
  const auto pid = static_cast<pid_t>(moment.pid);
  if (reading.space) {
    const uint64_t serves_ns = reading.space->find(address) != nullptr
                                   ? lifetime.with_address_ns
                                   : lifetime.without_address_ns;
    if (reading.time_ns == moment.time_ns ||
        (serves_ns > 0 && moment.time_ns < reading.time_ns + serves_ns &&
         !log_.maps_between(pid, reading.time_ns, moment.time_ns)))
      return reading.space;
  }
  auto space = std::make_shared<symbols::AddressSpace>(pid);
  for (const auto& mapping : log_.mappings_at(pid, moment.time_ns)) space->add(mapping, modules_);
  reading.time_ns = moment.time_ns;
  if (!reading.space || !space->empty()) reading.space = std::move(space);
  return reading.space;
}

}  // namespace readlat::trace
