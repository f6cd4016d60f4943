#include "trace/read/delays.h"

#include "model/explain/frame_names.h"
#include "model/explain/idle.h"
#include "model/explain/wait_site.h"
#include "trace/read/slots.h"

namespace readlat::trace {

DelayReader::DelayReader(const LoadedRun& run, Waits& waits, Stacks& stacks, Cgroups& cgroups)
    : run_(run), waits_(waits), stacks_(stacks), cgroups_(cgroups) {}

const DelayReader::Named& DelayReader::name(const off_cpu& wait) {
  // Naming a stack is slow, and ids are what differs most often.
  off_cpu shared = wait;
  shared.actor.pid = shared.actor.tid = 0;
  const auto [entry, added] =
      names_.try_emplace(std::string(reinterpret_cast<const char*>(&shared), sizeof shared));
  Named& named = entry->second;
  // A stack can be on its way still.
  if (added || (wait.stack != 0 && named.wait.frames.empty())) {
    named.wait = waits_.describe(shared);
    named.is_doubtful =
        wait.object_kind == OBJECT_FUTEX && named.wait.lock &&
        model::primitive_of(model::user_frames_of(named.wait)) != model::Primitive::kLock &&
        model::site_of(named.wait).find("lock_pi") == std::string::npos;
    // Such a wait that no task has ended has timed out, as few waits for a lock do.
    named.is_idle = model::is_idle(model::kind_of(named.wait)) ||
                    (named.is_doubtful && wait.actor.kind != ACTOR_TASK);
  }
  named.wait.waker = waker_of(wait.actor);
  return named;
}

void DelayReader::add(const delay_event& event) {
  const delay& raw = event.delay;
  const Named& named = name(raw.wait);
  const model::DelayCause cause{named.wait, run_.names.files().file(raw.file),
                                run_.names.id(raw.pid, IN_TASK)};
  Gathered& gathered = gathered_[event.row];
  model::Delays& sums = named.is_idle ? gathered.idle : gathered.delays;
  sums.causes[cause].add(raw.ns, raw.weight_ns);
  sums.lost_ns += raw.weight_ns;
  sums.trim();
}

/// The programs double the step after every 128 draws, so this rate allows about 500 a second.
void DelayReader::ease_draws(uint64_t now_ns) {
  constexpr uint64_t kHalvingNs = 250'000'000, kMaxHalvings = 16;
  const uint64_t halvings = (now_ns - eased_ns_) / kHalvingNs;
  eased_ns_ += halvings * kHalvingNs;
  const std::atomic_ref step_ns(run_.engine.state().delay_step_ns);
  if (halvings > 0 && step_ns.load() != 0) {
    step_ns.store(
        std::max<__u64>(step_ns.load() >> std::min(halvings, kMaxHalvings), LEAST_DELAY_STEP_NS));
  }
}

/// The programs send each stack again when they next see it. A holder that is being noted at this
/// very moment loses its name.
void DelayReader::renew_kernel_tables() {
  const Engine& engine = run_.engine;
  const stack_layout none{};
  for (uint32_t place = 0; place < STACK_LAYOUTS; ++place)
    bpf_map_update_elem(engine.map_fd(&Maps::stack_layouts), &place, &none, BPF_ANY);
  for (const uint64_t id : stacks_.begin_generation())
    bpf_map_delete_elem(engine.map_fd(&Maps::sent_stacks), &id);
  std::atomic_ref(engine.state().wait_stacks).store(0);
  waits_.forget_known();
  std::atomic_ref(engine.state().known_waits).store(0);
  names_.clear();
}

void DelayReader::end_batch(uint64_t now_ns) {
  ease_draws(now_ns);
  // The tables of stacks and holders only fill up, so they are emptied long before they are full.
  if (run_.plan.has(DELAYS) && (stacks_.received() > MAX_WAIT_STACKS / 2 ||
                                load(run_.engine.state().known_waits) > MAX_CELLS / 4))
    renew_kernel_tables();
  constexpr size_t kMaxNames = 4096;
  if (names_.size() > kMaxNames) {
    names_.clear();
    cgroups_.forget();
  }
  if (run_.plan.has(DELAYS)) run_.names.files().keep_at_most(kMaxNames);
}

void DelayReader::move_into(const RowIds& ids, model::LatencyReport& report) {
  for (auto at = gathered_.begin(); at != gathered_.end();) {
    auto& [delays, idle] = at->second;
    const auto id = ids.find(at->first);
    const auto row = id == ids.end() ? report.rows.end() : report.rows.find(id->second);
    if (row != report.rows.end() && row->second.delays) {
      model::Delays& sums = *row->second.delays;
      if (!model::can_be_idle(row->first.target, model::IdleRule::kAuto))
        delays.merge(std::exchange(idle, {}));
      sums.merge({.causes = std::exchange(delays, {}).causes});
      sums.trim();
      // An event can come before its call is in the row, and then the next interval pays.
      const uint64_t paid = std::min(idle.lost_ns, sums.lost_ns);
      sums.lost_ns -= paid;
      idle = {.lost_ns = idle.lost_ns - paid};
    }
    const bool is_done =
        delays.causes.empty() && idle.causes.empty() && (idle.lost_ns == 0 || id == ids.end());
    at = is_done ? gathered_.erase(at) : std::next(at);
  }
}

}  // namespace readlat::trace
