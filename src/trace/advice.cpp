#include "trace/advice.h"

#include <fmt/core.h>

#include "base/units.h"
#include "kernel/selection.h"

namespace readlat::trace {
namespace {

bool uses(const model::LatencyReport& total, std::string_view backend) {
  return std::ranges::find(total.targets, backend, &model::Target::backend) != total.targets.end();
}

/// What to do about probes that the kernel skips. Once readlat has chosen the backend, it has taken
/// the one that loses least, so the advice is never to name another.
std::string remedy_for_skips(const model::LatencyReport& total, const Request& request) {
  if (!uses(total, "fentry") && !uses(total, "kprobe")) return "";
  if (request.backend)
    return " Without --backend and -k, readlat takes the backend that loses least.";
  return " No backend loses less here: time a system call with --syscall, or see what readlat "
         "doctor says of kprobe sessions.";
}

std::string explain_loss(const std::string& reason, const model::LatencyReport& total,
                         const Request& request) {
  if (reason == "too_deep") {
    return fmt::format("they were nested more than {} deep. Raise --max-depth.",
                       request.max_depth());
  }
  if (reason == "no_room") {
    return fmt::format("more than {} were under way at once. Raise --max-threads.",
                       format_count(request.limits.threads));
  }
  if (reason == "pushed_out") {
    return fmt::format(
        "more than {} spans were open at once, so old ones were given up. If they do end, raise "
        "--max-threads.",
        format_count(request.limits.threads));
  }
  if (reason == "no_id") {
    return "the memory that --span-id points to could not be read, or is a string of over 255 "
           "bytes. str(X, N) takes the first N.";
  }
  if (reason == "never_returned" && !request.spans.empty()) {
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
  // Each skipped program accounts for one lost call at most.
  if (!uses(total, "kprobe") || total.ledger.skipped_unseen > total.ledger.lost.at(reason) / 2)
    return "the kernel skipped their return probes, or may have." +
           remedy_for_skips(total, request);
  return "the kernel has few kretprobes for each function, and calls that sleep, in any process, "
         "use them up." +
         remedy_for_skips(total, request);
}

std::string commonest_loss(const model::Ledger& ledger) {
  return std::ranges::max_element(ledger.lost, {}, [](auto& entry) { return entry.second; })->first;
}

}  // namespace

std::optional<std::string> strict_failure(const model::LatencyReport& total) {
  const auto& ledger = total.ledger;
  if (ledger.lost_too_many()) {
    return fmt::format("{} of {} were lost", format_count(ledger.total_lost()),
                       format_count(ledger.entered, "call"));
  }
  if (ledger.kernel_skipped_too_many())
    return "the kernel skipped " + format_count(ledger.skipped_unseen, "probe");
  if (total.unprobed_processes > 0) return "some of the command's descendants were not probed";
  if (total.missed_births > 0) return "some descendants may not have been traced";
  if (total.probes_lost) return "a process lost its probes during the run";
  if (!ledger.balances()) return "the ledger does not balance";
  return std::nullopt;
}

std::vector<std::string> warnings_for(const model::LatencyReport& total, const Request& request) {
  std::vector<std::string> warnings = total.unended_spans;
  const auto& ledger = total.ledger;
  // Calling exit is no loss worth a warning; only an exception's is.
  // Nor is the last start of a span from a point to itself.
  const bool only_gaps =
      request.functions.empty() && std::ranges::all_of(request.spans, [](const Span& span) {
        return span.start.title == span.end.title;
      });
  const bool only_exits = (!uses(total, "uprobe") || !warnings.empty() || only_gaps) &&
                          ledger.lost.size() == 1 && ledger.lost.contains("never_returned");
  if (ledger.lost_too_many() && !only_exits) {
    const auto commonest = commonest_loss(ledger);
    const bool spoils = commonest != "never_returned";
    warnings.push_back(fmt::format("{} of the calls were lost{}: {}",
                                   format_share(ledger.lost_share()),
                                   spoils ? ", so the percentiles cannot be trusted" : "",
                                   explain_loss(commonest, total, request)));
  }
  if (!total.lossy_rows.empty() && !ledger.without_exits().lost.empty()) {
    warnings.push_back(
        fmt::format("{}, so its percentiles cannot be trusted: {}", total.lossy_rows.front().text(),
                    explain_loss(commonest_loss(ledger.without_exits()), total, request)));
  }
  if (ledger.kernel_skipped_too_many()) {
    warnings.push_back(fmt::format(
        "the kernel skipped {}, so calls may be missing from the ledger, and the "
        "percentiles cannot be trusted. It skips a program while that is preempted or "
        "interrupted on the same CPU.{}",
        format_count(ledger.skipped_unseen, "probe"), remedy_for_skips(total, request)));
  }
  if (const uint64_t lumped = total.overflowed_calls()) {
    warnings.push_back(fmt::format(
        "there were more than {}, so {} went to (other){}. Raise --max-keys.",
        format_count(request.max_keys(), "key"), format_count(lumped, "call"),
        total.partial_rows() == 0
            ? ""
            : fmt::format(", which leaves {} short", format_count(total.partial_rows(), "row"))));
  }
  std::ranges::move(model::describe_overflows(total), std::back_inserter(warnings));
  if (total.worker_requests > 0) {
    warnings.push_back(fmt::format(
        "kernel workers submitted {} for others, as for dm-crypt, io.max and writeback. readlat "
        "cannot tell for which task, so those are billed to the workers, and a filter on tasks "
        "leaves them out. readlat --disk --by comm shows them.",
        format_count(total.worker_requests, "disk request")));
  }
  if (total.unprobed_processes > 0) {
    warnings.push_back(
        fmt::format("the calls of the command's descendants ({}) to a shared file are missing. "
                    "Other programs use that file "
                    "too, so it was probed in the command's own process only. --everywhere probes "
                    "it in all, and slows them all.",
                    format_count(total.unprobed_processes)));
  }
  if (total.missed_births > 0)
    warnings.push_back(kernel::describe_missed_births(total.missed_births));
  if (total.first_threads_ended > 0) {
    warnings.push_back(fmt::format(
        "a process ended its first thread, by which the kernel knows where to set the probes, so "
        "its later calls may be missing. With {}, the probes stay.",
        request.tasks.follows_command() ? "--everywhere" : "-p and --children"));
  }
  if (!ledger.balances())
    warnings.emplace_back("the ledger does not balance. That is a bug in readlat.");
  return warnings;
}

}  // namespace readlat::trace
