#include "model/latency/loss_causes.h"

#include <algorithm>

#include "base/units.h"

namespace readlat::model {
namespace {

/// A merged target can have two backends in its name.
bool has_backend(const LatencyReport& total, std::string_view backend) {
  return std::ranges::any_of(total.targets, [&](const Target& target) {
    return target.backend.find(backend) != std::string::npos;
  });
}

std::string more_than(std::optional<uint64_t> limit, const char* if_unknown) {
  return limit ? "more than " + format_count(*limit) : if_unknown;
}

std::string explain_missed_returns(const LatencyReport& total) {
  const auto missed = total.ledger.lost.find("return_missed");
  // Each skipped program accounts for one lost call at most.
  if (!has_backend(total, "kprobe") || missed == total.ledger.lost.end() ||
      total.ledger.skipped_unseen > missed->second / 2) {
    return "the kernel skipped their return probes, or may have.";
  }
  return "the kernel has few kretprobes for each function, and calls that sleep, in any process, "
         "use them up.";
}

}  // namespace

std::string remedy_for_skips(const LatencyReport& total, const LossOptions& options) {
  if (!has_backend(total, "fentry") && !has_backend(total, "kprobe")) return "";
  if (options.chose_backend.value_or(false))
    return " Without --backend and -k, readlat takes the backend that loses least.";
  // If readlat chose the backend, it took the one that loses least, so no other is advised.
  return std::string(options.chose_backend ? " No backend loses less here: time" : " Time") +
         " a system call with --syscall, or see what readlat doctor says of kprobe sessions.";
}

std::string explain_overflow(const LatencyReport& total, std::optional<uint64_t> max_keys) {
  const size_t partial = total.partial_rows();
  return "there were " +
         (max_keys ? "more than " + format_count(*max_keys, "key") : "too many keys") + ", so " +
         format_count(total.overflowed_calls(), "call") + " went to (other)" +
         (partial == 0 ? "" : ", which leaves " + format_count(partial, "row") + " short") +
         ". Raise --max-keys.";
}

std::string explain_loss(const std::string& reason, const LatencyReport& total,
                         const LossOptions& options) {
  const auto too_many = more_than(options.max_threads, "too many");
  if (reason == "too_deep")
    return "they were nested " + more_than(options.max_depth, "too") + " deep. Raise --max-depth.";
  if (reason == "no_room") return too_many + " were under way at once. Raise --max-threads.";
  if (reason == "pushed_out") {
    return too_many +
           " spans were open at once, so old ones were given up. If they do end, raise "
           "--max-threads.";
  }
  if (reason == "no_id") {
    return "the memory that --span-id points to could not be read, or is a string of over 255 "
           "bytes. str(X, N) takes the first N.";
  }
  if (reason == "never_returned" && std::ranges::any_of(total.targets, is_span)) {
    return "they had no end. The start fired again first, as after an error that skips the end, "
           "or the thread or the process ended.";
  }
  if (reason == "never_returned")
    return "they never returned, as after an exit, an exception or a panic.";
  if (reason == "end_unseen") {
    return "they ended by jumping to code whose returns cannot be probed. If no exception, "
           "cancellation or stack switch can pass through them, and the process has no seccomp "
           "filter, use --returns trampoline.";
  }
  if (reason == "return_missed")
    return explain_missed_returns(total) + remedy_for_skips(total, options);
  if (reason == "cut_off") {
    return "their times were in the part of the saved run that was cut off. A run that ends by -d "
           "or Ctrl-C is saved whole.";
  }
  return "this version of readlat does not know the reason. Use the one that saved the run.";
}

}  // namespace readlat::model
