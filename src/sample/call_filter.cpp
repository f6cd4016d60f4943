#include "sample/call_filter.h"

namespace readlat::sample {
namespace {

trace::Request make_request(const Options& options, bool only_sampled) {
  trace::Request request{.tasks = options.tasks,
                         .slower_than = options.slower_than.value_or(Duration(0)),
                         .only_sampled = only_sampled,
                         .returns = options.returns,
                         .everywhere = options.everywhere,
                         .strict = options.strict,
                         .limits = {.slow_per_second = 0},
                         .load = options.load};
  // A call may begin on another CPU than that of its samples.
  request.tasks.cpus.clear();
  for (const auto& target : options.during) {
    if (target.starts_with(kSyscallPrefix)) {
      request.syscalls.push_back(target.substr(kSyscallPrefix.size()));
    } else {
      request.functions.push_back(target);
    }
  }
  // The sampler's default is not the tracer's, which would take it for an option with no effect.
  if (std::ranges::none_of(request.functions, userfunc::is_user_spec))
    request.returns = userfunc::Returns::kAuto;
  return request;
}

/// One that is nested too deep lies within a longer call, which keeps its samples.
uint64_t lost_calls(const model::Ledger& ledger) {
  const auto nested = ledger.lost.find("too_deep");
  return ledger.total_lost() - (nested == ledger.lost.end() ? 0 : nested->second);
}

}  // namespace

CallFilter::CallFilter(const Options& options, bool only_sampled, Sieve::Keep keep)
    : slower_than_ns_(options.slower_than.value_or(Duration(0)).count()),
      tracer_(make_request(options, only_sampled)),
      sieve_(slower_than_ns_, std::move(keep)) {}

void CallFilter::match(const std::vector<trace::SlowCall>& calls) {
  for (const auto& [call, start_ns] : calls) {
    sieve_.call_ended(call.tid, start_ns, start_ns + call.latency_ns);
  }
}

void CallFilter::advance(const std::function<void()>& read_samples) {
  // In this order: a call's samples are in their rings by the time that it ends.
  const auto calls = tracer_.take_slow_calls();
  read_samples();
  match(calls);
  if (trace::monotonic_now_ns() >= next_sweep_ns_) sweep();
}

bool CallFilter::more_calls_missing(const model::LatencyReport& report) {
  const uint64_t missing = lost_calls(report.ledger) + report.slow_calls_skipped.value_or(0);
  const bool more = std::exchange(calls_missing_, missing) != missing;
  // For the next sweep too: this one may have seen the call still running, or not all its samples.
  return std::exchange(just_missed_, more) || more;
}

void CallFilter::sweep() {
  // Also how long a preempted probe has to report its call.
  constexpr uint64_t kPeriodNs = 300'000'000;
  const uint64_t now_ns = trace::monotonic_now_ns();
  const auto running = tracer_.calls_in_flight();
  auto report = tracer_.snapshot();
  tracer_.add_details(report);
  sieve_.sweep(running, now_ns, more_calls_missing(report));
  next_sweep_ns_ = trace::monotonic_now_ns() + kPeriodNs;
}

model::SampleLedger CallFilter::finish() {
  match(tracer_.take_slow_calls());
  sweep();
  const auto total = tracer_.stop();
  closing_notices_ = tracer_.closing_notices(total);
  match(tracer_.take_slow_calls());
  auto ledger = sieve_.finish(more_calls_missing(total));
  ledger.calls = total.ledger.entered;
  ledger.calls_lost = lost_calls(total.ledger);
  ledger.calls_skipped = total.slow_calls_skipped.value_or(0);
  ledger.calls_unseen = total.ledger.unmatched_returns;
  ledger.probes_missed = total.ledger.kernel_missed;
  ledger.unprobed_processes = total.unprobed_processes;
  return ledger;
}

}  // namespace readlat::sample
