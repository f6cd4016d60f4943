#include "trace/advice.h"

#include <fmt/core.h>

#include "base/units.h"
#include "kernel/selection.h"
#include "model/latency/loss_causes.h"

namespace readlat::trace {
namespace {

bool uses(const model::LatencyReport& total, std::string_view backend) {
  return std::ranges::find(total.targets, backend, &model::Target::backend) != total.targets.end();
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
  const model::LossOptions options{request.max_depth(), request.limits.threads,
                                   request.backend.has_value()};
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
                                   model::explain_loss(commonest, total, options)));
  }
  if (!total.lossy_rows.empty() && !ledger.without_exits().lost.empty()) {
    warnings.push_back(
        fmt::format("{}, so its percentiles cannot be trusted: {}", total.lossy_rows.front().text(),
                    model::explain_loss(commonest_loss(ledger.without_exits()), total, options)));
  }
  if (ledger.kernel_skipped_too_many()) {
    warnings.push_back(fmt::format(
        "the kernel skipped {}, so calls may be missing from the ledger, and the "
        "percentiles cannot be trusted. It skips a program while that is preempted or "
        "interrupted on the same CPU.{}",
        format_count(ledger.skipped_unseen, "probe"), model::remedy_for_skips(total, options)));
  }
  if (total.overflowed_calls() > 0)
    warnings.push_back(model::explain_overflow(total, request.max_keys()));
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
