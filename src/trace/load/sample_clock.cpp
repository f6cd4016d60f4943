#include "trace/load/sample_clock.h"

#include <sched.h>

#include "base/file.h"
#include "kernel/probes.h"
#include "trace/sources/skeleton.h"

namespace readlat::trace {
namespace {

CpuList cpus_set_apart() {
  CpuList cpus;
  for (const std::string name : {"isolated", "nohz_full"}) {
    const auto list = read_setting("/sys/devices/system/cpu/" + name).value_or("");
    if (list.empty() || list == "(null)") continue;
    std::ranges::copy(parse_cpu_list(list), std::back_inserter(cpus));
  }
  return cpus;
}

}  // namespace

SampleClock::SampleClock(const Engine& engine, const CpuList& chosen) {
  const CpuList apart = cpus_set_apart();
  const int program = bpf_program__fd(engine.program(&Programs::on_sample));
  for (const int cpu : online_cpus()) {
    if (std::ranges::count(apart, cpu) > 0 && std::ranges::count(chosen, cpu) == 0) continue;
    auto timer = kernel::attach_timer(program, cpu, SAMPLES_PER_SECOND);
    if (timer) {
      timers_.push_back(std::move(timer.fd));
    } else if (timer.error != ENODEV) {  // The CPU has just gone offline.
      const auto denial = kernel::perf_denial(timer.error);
      obstacle_ = "time on the CPU is not sampled, since no timer can be set: " +
                  (denial ? denial->what() + (". " + denial->remedy()) : errno_name(timer.error));
      timers_.clear();
      break;
    }
  }
  const sched_param none{};
  if (sched_getscheduler(0) == SCHED_OTHER) sched_setscheduler(0, SCHED_BATCH, &none);
}

}  // namespace readlat::trace
