#pragma once

#include <string>
#include <vector>

#include "model/latency/report.h"

/// Made-up calls for the arithmetic to explain.
namespace readlat::test {

constexpr uint64_t kUs = 1'000;
constexpr uint64_t kMs = 1'000'000;

inline model::Wait wait_in(model::Activity activity, std::vector<std::string> kernel,
                           model::Waker waker, const std::vector<std::string>& user = {}) {
  kernel.insert(kernel.begin(), {"__schedule", "schedule"});
  kernel.insert(kernel.end(), {"do_syscall_64", "entry_SYSCALL_64_after_hwframe"});
  const size_t kernel_frames = kernel.size();
  kernel.insert(kernel.end(), user.begin(), user.end());
  return {activity, std::move(waker), std::move(kernel), kernel_frames};
}

inline model::Wait disk_wait() {
  return wait_in(model::Activity::kBlocked,
                 {"io_schedule", "folio_wait_bit", "filemap_read", "vfs_read"},
                 {"interrupt", "virtio0"}, {"pread", "load_page", "main"});
}

inline model::Wait pipe_wait() {
  return wait_in(model::Activity::kSleeping, {"pipe_read", "vfs_read"}, {"task", "producer"});
}

inline model::Wait cpu_wait() {
  return wait_in(model::Activity::kRunqueue, {}, {"task", "hog"});
}

/// Calls that take `ns` each: all on the CPU, or all but a microsecond in `wait`.
struct Calls {
  uint64_t count = 0;
  uint64_t ns = 0;
  std::optional<model::Wait> wait;
  std::optional<std::string> file;
  std::optional<std::string> filetype;
  std::optional<uint64_t> bytes;
  uint64_t faults = 0;
  std::optional<uint64_t> misses;
  /// The samples in all of these calls together.
  std::map<model::Sample, uint64_t> samples;
  std::vector<model::NamedValue> values;
  /// How many of the calls had their values looked at, if not all.
  std::optional<uint64_t> seen;
};

inline model::Row row_of(const std::vector<Calls>& all) {
  model::Row row{.breakdown = model::Breakdown{}};
  for (const auto& calls : all) {
    const uint64_t count = calls.count;
    const uint64_t waited = calls.wait ? calls.ns - kUs : 0;
    const auto cause = calls.wait ? calls.wait->activity : model::Activity::kOnCpu;
    model::Cell cell{.count = count,
                     .ns = {(calls.ns - waited) * count},
                     .page_faults = calls.faults * count,
                     .context_switches = calls.wait ? count : 0};
    cell.ns.at(static_cast<size_t>(cause)) += waited * count;
    if (calls.wait) cell.waits[*calls.wait] = waited * count;
    if (calls.bytes) cell.bytes_asked = *calls.bytes * count;
    if (calls.misses) cell.counters["cache-misses"] = *calls.misses * count;
    cell.samples = calls.samples;
    if (!calls.values.empty()) cell.inspected = {calls.seen.value_or(count), count};
    for (const auto& value : calls.values) cell.values[value] = cell.inspected;
    const bool on_lock = calls.wait && calls.wait->lock;
    row.breakdown->cells[{model::band_for(calls.ns), cause, calls.file, calls.filetype, on_lock}]
        .merge(cell);
    row.latency.record(calls.ns, count);
  }
  return row;
}

inline model::LatencyReport report_of(const std::vector<Calls>& all,
                                      const model::Target& target = {"vfs_read", "fentry"}) {
  model::LatencyReport report{.targets = {target}, .rows = {{{target}, row_of(all)}}};
  report.ledger.entered = report.ledger.recorded = report.total().count();
  return report;
}

}  // namespace readlat::test
