#include <fmt/core.h>
#include <unistd.h>

#include <chrono>

#include "base/units.h"
#include "selftest/selftest.h"
#include "selftest/workloads.h"
#include "trace/tracer.h"

namespace readlat::selftest {
namespace {

using trace::Backend;
using userfunc::Returns;

constexpr uint64_t kCalls = 200;
constexpr long kSleepNs = 100'000;

#if defined(__x86_64__)
constexpr const char* kKernelFunction = "__x64_sys_clock_nanosleep";
#else
constexpr const char* kKernelFunction = "__arm64_sys_clock_nanosleep";
#endif

Outcome time_calls(const char* subject, trace::Request request) {
  request.tasks.tids = {gettid()};
  request.strict = true;
  request.limits = {.threads = 8, .depth = 1};
  std::optional<trace::Tracer> tracer;
  try {
    tracer.emplace(std::move(request));
    tracer->start();
  } catch (const Error& error) {
    return {.subject = subject, .detail = error.what()};
  }
  void (*volatile sleep)(long) = readlat_test_sleep;
  const auto start = std::chrono::steady_clock::now();
  for (uint64_t i = 0; i < kCalls; ++i) sleep(kSleepNs);
  const auto own_ns =
      static_cast<uint64_t>(Duration(std::chrono::steady_clock::now() - start).count());
  const auto calls = tracer->stop().total();
  const bool right = calls.count() == kCalls && calls.min_ns >= kSleepNs && calls.sum_ns <= own_ns;
  return Outcome::of(subject, right,
                     fmt::format("{} of {} sleeps timed: {} in all, which must be from {} to {}",
                                 calls.count(), kCalls, format_ns(calls.sum_ns),
                                 format_ns(kCalls * kSleepNs), format_ns(own_ns)));
}

}  // namespace

std::vector<Outcome> test_backends(const kernel::LoadOptions& load) {
  const std::vector<std::string> own{":readlat_test_sleep"};
  return {
      time_calls("fentry",
                 {.functions = {kKernelFunction}, .backend = Backend::kFentry, .load = load}),
      time_calls("kprobes",
                 {.functions = {kKernelFunction}, .backend = Backend::kKprobe, .load = load}),
      time_calls("tracepoints", {.syscalls = {"clock_nanosleep"}, .load = load}),
      // The trampoline is not forced, since readlat itself may be under a seccomp filter.
      time_calls("uprobes", {.functions = own, .load = load}),
      time_calls("uprobes at returns",
                 {.functions = own, .returns = Returns::kInstructions, .load = load}),
  };
}

}  // namespace readlat::selftest
