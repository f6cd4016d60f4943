#include "trace/read/container_keys.h"

#include <atomic>

namespace readlat::trace {
namespace {

containers::Labels::Options label_options(const Request& request) {
  containers::Labels::Options options{.by_container = request.keyed_by(BY_CONTAINER)};
  // A row is named once, by the first snapshot that has it, and those come often in such a trace.
  constexpr size_t kMaxRemoved = 4096;
  if (request.retire_after) options.max_removed = kMaxRemoved;
  return options;
}

}  // namespace

ContainerKeys::ContainerKeys(const Request& request)
    : labels_(containers::Watch::shared(), label_options(request)),
      by_cgroup_(std::ranges::count(request.by, BY_CGROUP) > 0) {}

void ContainerKeys::share(std::shared_ptr<__u64> numbers) {
  if (by_cgroup_) return;  // The rows need the cgroups' own ids.
  labels_.publish([numbers = std::move(numbers)](uint64_t cgroup, uint32_t number) {
    const std::atomic_ref entry(numbers.get()[container_place(cgroup)]);
    const uint64_t holder = entry.load() >> 32;
    if (cgroup > UINT32_MAX || (holder != 0 && holder != cgroup)) return;
    entry.store(number == 0 ? 0 : cgroup << 32 | number);
  });
}

containers::Label ContainerKeys::label(uint64_t word) {
  if ((word & CONTAINER_NUMBER) == 0) return labels_.of_cgroup(word);
  return labels_.of_number(static_cast<uint32_t>(word));
}

}  // namespace readlat::trace
