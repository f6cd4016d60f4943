#include "model/explain/idle.h"

#include "model/explain/wait_site.h"

namespace readlat::model {

bool can_be_idle(const Target& target, IdleRule rule) {
  if (rule != IdleRule::kAuto) return rule == IdleRule::kDrop;
  return target.backend != "uprobe" && !is_span(target);
}

bool mostly_idles(const CellId& id, const Cell& cell) {
  uint64_t known = 0;
  uint64_t idle = 0;
  for (const auto& [wait, ns] : cell.waits) {
    if (wait.activity != Activity::kSleeping) continue;
    known += ns;
    if (is_idle(kind_of(wait, id.filetype))) idle += ns;
  }
  // A call keeps only its longest waits, which stand for the others. With none, its file decides.
  const double share = known > 0 ? static_cast<double>(idle) / static_cast<double>(known)
                                 : (is_idle(kind_of({}, id.filetype)) ? 1 : 0);
  return share * static_cast<double>(time_in(cell.ns, Activity::kSleeping)) >
         static_cast<double>(total_of(cell.ns)) / 2;
}

bool is_idle(const Call& call, IdleRule rule) {
  if (!can_be_idle(call.target, rule) || !call.wait) return false;
  const bool sleeps =
      !call.split || time_in(*call.split, Activity::kSleeping) > total_of(*call.split) / 2;
  return sleeps && is_idle(kind_of(*call.wait, call.filetype));
}

}  // namespace readlat::model
