#include "base/paranoia.h"

#include <fmt/core.h>
#include <linux/capability.h>

#include <cstdlib>

#include "base/file.h"
#include "base/process.h"

namespace readlat {

std::optional<int> perf_paranoia() {
  const auto text = read_setting("/proc/sys/kernel/perf_event_paranoid");
  if (!text) return std::nullopt;
  return static_cast<int>(std::strtol(text->c_str(), nullptr, 10));
}

std::optional<Error> perf_events_closed() {
  const int level = perf_paranoia().value_or(0);
  if (level <= 2 || has_capability(CAP_SYS_ADMIN)) return std::nullopt;
  return Error(fmt::format("kernel.perf_event_paranoid is {}, which forbids perf events without "
                           "CAP_SYS_ADMIN",
                           level),
               "Run as root, or lower it: sysctl kernel.perf_event_paranoid=2");
}

}  // namespace readlat
