#include "kernel/preemption.h"

#include <fmt/core.h>
#include <sys/klog.h>
#include <sys/utsname.h>

#include <algorithm>

#include "base/file.h"
#include "kernel/tracefs.h"

namespace readlat::kernel {
namespace {

bool mentions(std::string_view text, std::string_view part) {
  return text.find(part) != text.npos;
}

std::string read_kernel_log() {
  constexpr int kReadAll = 3, kBufferSize = 10;
  // The text of a message is longer than its record.
  std::string log(size_t{2} * std::max(klogctl(kBufferSize, nullptr, 0), 0), '\0');
  log.resize(std::max(klogctl(kReadAll, log.data(), static_cast<int>(log.size())), 0));
  return log;
}

}  // namespace

bool is_preemptible(const PreemptionSigns& signs) {
  if (!mentions(signs.version, "PREEMPT_DYNAMIC")) return mentions(signs.version, "PREEMPT");
  if (!signs.modes.empty())
    return !mentions(signs.modes, "(none)") && !mentions(signs.modes, "(voluntary)");
  constexpr std::string_view kAnnouncement = "Dynamic Preempt: ";
  if (const size_t last = signs.log.rfind(kAnnouncement); last != signs.log.npos) {
    const auto mode = std::string_view(signs.log).substr(last + kAnnouncement.size());
    return !mode.starts_with("none") && !mode.starts_with("voluntary");
  }
  // The command line proves nothing, because recent kernels ignore preempt=none and voluntary.
  return mentions(signs.command_line, "preempt=full") ||
         mentions(signs.command_line, "preempt=lazy") ||
         (!mentions(signs.config, "\nCONFIG_PREEMPT_NONE=y") &&
          !mentions(signs.config, "\nCONFIG_PREEMPT_VOLUNTARY=y"));
}

bool is_preemptible() {
  utsname names{};
  uname(&names);
  PreemptionSigns signs{.version = names.version,
                        .modes = read_debugfs("sched/preempt").value_or("")};
  if (signs.modes.empty()) {
    signs.log = read_kernel_log();
    signs.config = try_read_file(fmt::format("/boot/config-{}", names.release)).value_or("");
    signs.command_line = try_read_file("/proc/cmdline").value_or("");
  }
  return is_preemptible(signs);
}

}  // namespace readlat::kernel
