#include "saved/identity.h"

#include <fmt/core.h>

#include <cmath>
#include <set>

#include "base/strings.h"
#include "model/counters/merge.h"
#include "model/profile/merge.h"

namespace readlat::saved {
namespace {

/// FNV-1a. Merged files keep these values, so they may never change.
uint64_t hash(const model::RunInfo& info, const std::string& content) {
  uint64_t sum = 0xcbf29ce484222325;
  for (const char byte : fmt::format("{}\n{}\n{} {:.6f}\n{}", info.id, info.host, info.start_ms,
                                     info.seconds, content)) {
    sum = (sum ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  }
  return sum;
}

}  // namespace

int64_t end_ms_of(int64_t start_ms, double seconds) {
  return start_ms + std::llround(seconds * 1000);
}

uint64_t fingerprint(const model::LatencyReport& report) {
  const auto all = report.total();
  auto content = fmt::format("{} {} {}", all.count(), all.sum_ns, report.ledger.entered);
  for (const auto& target : report.targets) content += '\n' + target.name + ' ' + target.backend;
  return hash(report.info, content);
}

uint64_t fingerprint(const model::CounterReport& report) {
  std::string content = report.subject;
  for (const auto& row : report.rows) content += fmt::format(" {}", row.tally.estimate);
  return hash(report.info, content + model::shape_of(report));
}

uint64_t fingerprint(const model::Profile& report) {
  const auto all = model::total_of(report);
  return hash(report.info, fmt::format("{} {} {}", model::shape_of(report), all.count, all.weight));
}

uint64_t fingerprint(const model::EventList& report) {
  std::string content;
  for (const auto& row : report.rows) content += row.name + '\n';
  return hash(report.info, content);
}

std::string id_from(uint64_t fingerprint) {
  return fmt::format("{:016x}", fingerprint);
}

model::RunPart part_of(const model::RunInfo& info, std::string id) {
  return {std::move(id), info.host, info.start_ms, info.seconds};
}

Error counted_twice(const std::string& earlier_place) {
  return Error(fmt::format("this run was read before ({}), and would count twice", earlier_place),
               "Give each run once. A merged file holds all the runs that it was made of, and an "
               "interval that was edited no longer counts as a part of its run.");
}

Error too_many_copies(const std::string& what) {
  return Error(fmt::format("{} has more copies than the limit of {}", what, kMaxCopies),
               "Give each run once.");
}

void SeenRuns::add(const std::string& kind, const model::RunPart& run, const std::string& place) {
  const Seen added{run.start_ms, end_ms_of(run.start_ms, run.seconds), place};
  // A total has the same fingerprint as its interval if that is the only one.
  const auto ids = split(run.id, kIdSeparator);
  for (const auto id : std::set(ids.begin(), ids.end())) {
    auto& pieces = seen_[fmt::format("{}\n{}\n{}", kind, run.host, id)];
    for (const auto& piece : pieces) {
      const int64_t shared_ms =
          std::min(piece.end_ms, added.end_ms) - std::max(piece.start_ms, added.start_ms);
      if (shared_ms > kSlackMs || piece.start_ms == added.start_ms)
        throw counted_twice(piece.place);
    }
    pieces.push_back(added);
  }
}

}  // namespace readlat::saved
