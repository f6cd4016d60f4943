#include "trace/empty_call.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "trace/sources/skeleton.h"
#include "trace/tracer.h"

// The kernel emulates a push at a probe, and single-steps most other instructions, which takes
// several times as long. With a push the figure is the least that any function can read.
#if defined(__x86_64__)
extern "C" [[gnu::naked, gnu::used]] void readlat_empty_call() {
  asm("push %rbp; pop %rbp; ret");
}
#else
extern "C" [[gnu::noinline, gnu::used]] void readlat_empty_call() {
  asm volatile("nop");
}
#endif

namespace readlat::trace {
namespace {

#if defined(__x86_64__)
constexpr const char* kEmptyKernelFunction = "__x64_sys_getppid";
#else
constexpr const char* kEmptyKernelFunction = "__arm64_sys_getppid";
#endif

std::optional<uint64_t> median_of(const Request& request) {
  constexpr int kCalls = 1000;
  try {
    Tracer tracer(request);
    tracer.start();
    void (*volatile empty)() = readlat_empty_call;
    for (int i = 0; i < kCalls; ++i) {
      syscall(SYS_getppid);
      empty();
    }
    return tracer.stop().total().percentile_ns(0.5);
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

std::map<std::string, uint64_t> measure_empty_calls(const Request& request, const Plan& plan) {
  std::map<std::string, Request> trials;
  if (!plan.syscalls.empty()) trials["tracepoint"].syscalls = {"getppid"};
  for (const Backend backend : {Backend::kFentry, Backend::kKprobe}) {
    const std::string name = traits_of(backend).name;
    if (std::ranges::none_of(plan.targets, [&](auto& each) { return each.label.backend == name; }))
      continue;
    trials[name] = {.functions = {kEmptyKernelFunction}, .backend = backend};
    if (plan.uses(&Programs::on_spare_return)) trials[name].backend.reset();
  }
  if (const auto user = std::ranges::find(plan.sites, SITE_USER, &site::kind);
      user != plan.sites.end()) {
    using userfunc::Returns;
    // The trampoline is not forced, since readlat itself may be under a seccomp filter.
    trials["uprobe"] = {
        .functions = {":readlat_empty_call"},
        .returns = (user->flags & SITE_OWN_RETURNS) == 0 ? Returns::kAuto : Returns::kInstructions};
  }
  std::map<std::string, uint64_t> medians;
  for (auto& [backend, trial] : trials) {
    trial.load = request.load;
    trial.tasks.tids = {gettid()};
    trial.strict = true;
    trial.limits = {.threads = 8, .depth = 1};
    if (const auto median = median_of(trial)) medians[backend] = *median;
  }
  return medians;
}

}  // namespace readlat::trace
