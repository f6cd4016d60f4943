#pragma once

#include <chrono>

#include "sample/options.h"
#include "sample/sieve.h"
#include "trace/tracer.h"

namespace readlat::sample {

/// --during: times the calls, and lets through the samples that fell inside the slow ones.
class CallFilter {
 public:
  /// `only_sampled`: the sampler's BPF program will write to sampled_map(), so that only the calls
  /// that were sampled have to leave the kernel.
  CallFilter(const Options& options, bool only_sampled, Sieve::Keep keep);

  trace::Tracer& tracer() { return tracer_; }
  const trace::Tracer& tracer() const { return tracer_; }

  /// After the tracer's start().
  model::During describe() const { return {tracer_.targets(), slower_than_ns_}; }

  void hold(Sample sample) { sieve_.hold(std::move(sample)); }

  /// Decides what can be decided. `read_samples` passes all that were taken so far to hold().
  void advance(const std::function<void()>& read_samples);

  /// When no more samples will come. It gives what became of those not kept, and of the calls.
  model::SampleLedger finish();

  /// After finish(): the tracer's.
  const std::vector<std::string>& closing_notices() const { return closing_notices_; }

 private:
  void match(const std::vector<trace::SlowCall>& calls);
  void sweep();
  bool more_calls_missing(const model::LatencyReport& report);

  uint64_t slower_than_ns_;
  trace::Tracer tracer_;
  Sieve sieve_;
  std::vector<std::string> closing_notices_;
  uint64_t next_sweep_ns_ = 0;
  uint64_t calls_missing_ = 0;
  bool just_missed_ = false;
};

}  // namespace readlat::sample
