#include "kernel/mapping.h"
#include "trace/read/snapshot.h"
#include "trace/sources/skeleton.h"

namespace readlat::trace {

/// A call that was lost before a key's value was known is held against all the rows that it may
/// belong to.
std::vector<model::LossyRow> read_lossy_rows(const LoadedRun& run,
                                             const model::LatencyReport& total) {
  // The calls of a row that has been retired are not there to be compared with.
  if (total.ledger.without_exits().lost_too_many() || total.retired_calls > 0) return {};
  std::vector<model::LossyRow> losses;
  kernel::for_each_entry<row_key, uint64_t>(
      run.engine.map_fd(&Maps::row_losses), [&](const row_key& key, uint64_t lost) {
        losses.push_back({.target = run.plan.targets.at(key.target).label,
                          .key = run.names.known_values(key),
                          .lost = lost});
      });
  return model::heavy_losses(total, losses);
}

}  // namespace readlat::trace
