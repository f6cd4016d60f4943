#include "model/explain/idle.h"

#include <algorithm>

#include "model/explain/wait_site.h"

namespace readlat::model {
namespace {

double idle_sleep_ns(const CellId& id, const Cell& cell) {
  uint64_t known = 0;
  uint64_t idle = 0;
  for (const auto& [wait, ns] : cell.waits) {
    if (wait.activity != Activity::kSleeping) continue;
    known += ns;
    if (is_idle(kind_of(wait, id.filetype))) idle += ns;
  }
  // The waits that were kept stand for the others. With none, the file decides.
  const double share = known > 0 ? static_cast<double>(idle) / static_cast<double>(known)
                                 : (is_idle(kind_of({}, id.filetype)) ? 1 : 0);
  return share * static_cast<double>(time_in(cell.ns, Activity::kSleeping));
}

}  // namespace

bool can_be_idle(const Target& target, IdleRule rule) {
  if (rule != IdleRule::kAuto) return rule == IdleRule::kDrop;
  return target.backend != "uprobe" && !is_span(target);
}

bool mostly_idles(const CellId& id, const Cell& cell) {
  return idle_sleep_ns(id, cell) > static_cast<double>(total_of(cell.ns)) / 2;
}

uint64_t own_time_ns(const CellId& id, const Cell& cell) {
  uint64_t ns = time_in(cell.ns, Activity::kOnCpu) + time_in(cell.ns, Activity::kSleeping) +
                time_in(cell.ns, Activity::kBlocked);
  for (const auto& [wait, time] : cell.waits) {
    if (wait.waker.kind == "quota") ns += time;
  }
  return ns - std::min(ns, static_cast<uint64_t>(std::min(idle_sleep_ns(id, cell), 0x1p63)));
}

bool is_idle(const Call& call, IdleRule rule) {
  if (!can_be_idle(call.target, rule) || !call.wait) return false;
  const bool sleeps =
      !call.split || time_in(*call.split, Activity::kSleeping) > total_of(*call.split) / 2;
  return sleeps && is_idle(kind_of(*call.wait, call.filetype));
}

}  // namespace readlat::model
