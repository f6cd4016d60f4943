#include "trace/load/sample_clock.h"

#include <sched.h>

#include "base/cpus.h"
#include "kernel/probes.h"
#include "trace/sources/skeleton.h"

namespace readlat::trace {

SampleClock::SampleClock(const Engine& engine) {
  const int program = bpf_program__fd(engine.program(&Programs::on_sample));
  for (const int cpu : online_cpus()) {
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
