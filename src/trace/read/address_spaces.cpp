#include "trace/read/address_spaces.h"

namespace readlat::trace {

std::shared_ptr<const symbols::AddressSpace> AddressSpaces::at(const Moment& moment,
                                                               uint64_t address,
                                                               const Lifetime& lifetime) {
  constexpr size_t kMaxReadings = 1024;
  const std::pair key(moment.space, moment.pid);
  if (readings_.size() >= kMaxReadings && !readings_.contains(key)) readings_.clear();
  const auto pid = static_cast<pid_t>(moment.pid);
  if (const auto known = readings_.find(key); known != readings_.end()) {
    const auto& [read_ns, space] = known->second;
    const auto serves_ns =
        space->find(address) != nullptr ? lifetime.with_address_ns : lifetime.without_address_ns;
    if (read_ns == moment.time_ns || (serves_ns && moment.time_ns < read_ns + *serves_ns &&
                                      !log_.maps_between(pid, read_ns, moment.time_ns)))
      return space;
  }
  auto read = std::make_shared<symbols::AddressSpace>(pid);
  for (const auto& mapping : log_.mappings_at(pid, moment.time_ns)) read->add(mapping, modules_);
  std::shared_ptr<const symbols::AddressSpace> space = std::move(read);
  if (space->empty()) {
    auto last = readings_.find(key);
    if (last == readings_.end()) last = readings_.lower_bound({moment.space, 0});
    if (last != readings_.end() && last->first.first == moment.space) space = last->second.space;
  }
  readings_[key] = {moment.time_ns, space};
  return space;
}

}  // namespace readlat::trace
