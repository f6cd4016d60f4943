#include "trace/read/stuck_calls.h"

#include <array>

#include "base/process.h"
#include "model/explain/idle.h"
#include "model/explain/wait_site.h"
#include "trace/read/in_flight.h"
#include "trace/read/lock_holders.h"

namespace readlat::trace {
namespace {

constexpr uint64_t kStuckNs = 100'000'000;
/// A call that copies or computes is slow to be called stuck.
constexpr uint64_t kStuckOnCpuNs = 1'000'000'000;
constexpr size_t kMaxStuck = 1000;

uint64_t time_since(uint64_t since_ns, uint64_t now_ns) {
  return now_ns - std::min(now_ns, since_ns);
}

off_cpu present_blame(const Engine& engine, uint64_t owner) {
  engine.run(&Programs::blame_present_wait, std::array{owner}, "cannot find who has a CPU");
  return engine.present_blame();
}

}  // namespace

StuckCalls::StuckCalls(const Request& request, const LoadedRun& run, DelayReader& delays)
    : run_(run), delays_(delays), earlier_(request, run.plan) {
  for (const auto& call : read_calls_in_flight(run.engine, run.plan, run.names)) {
    if (call.tid) earlier_.leave_out(static_cast<pid_t>(*call.tid));
  }
}

void StuckCalls::read_delay(const Slot& slot, const frame& call, uint64_t now_ns,
                            Sighting& seen) const {
  const auto thread = slot.part<thread_delay>(DELAYS);
  const auto& times = thread.times;
  auto own = slot.part<frame_delay>(call, DELAYS);
  if (own.away_ns == 0) own = {};
  seen.lost = own.lost;
  if (own.away_ns != 0) *seen.task.pid = thread.pid;
  if (times.off_since_ns == 0) {
    const uint64_t on_cpu_ns = time_since(seen.start_ns + own.away_ns, now_ns);
    const unsigned flags = run_.plan.sites.at(seen.site).flags;
    if (on_cpu_ns < kStuckOnCpuNs || (flags & (SITE_MAY_RUN_LONG | SITE_RETURNS_BYTES)) != 0)
      return;
    seen.lost = {.ns = own.lost.ns + on_cpu_ns};
    return;
  }
  const bool sleeps = times.off_activity != IN_RUNQUEUE;
  const uint64_t woken_ns = times.woken_at_ns > times.off_since_ns ? times.woken_at_ns : 0;
  const uint64_t ready_ns = sleeps ? woken_ns : times.off_since_ns;
  if (sleeps && thread.is_idle != 0 && ready_ns == 0) seen.lost = {};
  if (sleeps && thread.is_idle == 0) {
    const uint64_t ns = time_since(times.off_since_ns, ready_ns == 0 ? now_ns : ready_ns);
    seen.lost.ns += ns;
    // A call that makes many short waits is best told by its longest.
    if (ns >= own.longest_ns) {
      seen.lost.file = thread.file;
      seen.lost.wait = times.wait;
      seen.lost.wait.activity = static_cast<__u16>(times.off_activity);
      seen.is_waiting = ready_ns == 0;
      if (seen.is_waiting && times.wait.actor.kind != ACTOR_GO) seen.lost.wait.actor = {};
    }
  }
  if (ready_ns == 0 || run_.plan.has(RUNQ)) return;
  const uint64_t queued_ns = time_since(ready_ns, now_ns);
  if (queued_ns > seen.lost.ns) seen.lost = {.ns = seen.lost.ns, .wait = {.activity = IN_RUNQUEUE}};
  seen.lost.ns += queued_ns;
}

std::vector<StuckCalls::Sighting> StuckCalls::look(uint64_t now_ns) const {
  std::vector<Sighting> stuck;
  for_each_slot(run_.engine, [&](const Slot& slot) {
    slot.for_each_call([&](const frame& call, uint64_t start_ns) {
      // One that is in doubt may have returned long ago.
      if (time_since(start_ns, now_ns) < kStuckNs || load(call.start_ns) != start_ns) return;
      Sighting seen{load(slot.header.owner), load(call.site), call.cpu, start_ns, slot.header.task};
      const site& place = run_.plan.sites.at(seen.site);
      if (is_runq(place)) {
        seen.lost = {.ns = now_ns - start_ns, .wait = {.activity = IN_RUNQUEUE}};
      } else if (runs_in_thread(place) && !slot.awaits_filter(call, run_.plan)) {
        read_delay(slot, call, now_ns, seen);
      }
      if (seen.lost.ns >= kStuckNs && load(call.start_ns) == start_ns) stuck.push_back(seen);
    });
  });
  std::ranges::sort(stuck, {}, &Sighting::start_ns);
  return stuck;
}

std::optional<model::Call> StuckCalls::describe(Sighting seen, uint64_t now_ns) {
  const site& place = run_.plan.sites.at(seen.site);
  const model::Target& target = run_.plan.targets.at(place.target).label;
  if (is_runq(place)) seen.lost.wait = present_blame(run_.engine, seen.owner);
  if (is_runq(place) && seen.lost.wait.activity == ON_CPU) return std::nullopt;
  const auto& named = delays_.name(seen.lost.wait);
  // A doubtful wait that goes on is judged once its holder has been looked for.
  if (named.is_idle && !named.is_doubtful && model::can_be_idle(target, model::IdleRule::kAuto))
    return std::nullopt;
  const auto tid = run_.names.id(*seen.task.tid, seen.task.context);
  if (*seen.task.pid == NO_VALUE && tid) {
    if (const auto pid = process_of(static_cast<pid_t>(*tid))) *seen.task.pid = *pid;
  }
  return model::Call{.target = target,
                     .start_us = time_of_day_us(seen.start_ns),
                     .latency_ns = time_since(seen.start_ns, now_ns),
                     .comm = comm_of(seen.task.comm, seen.task.context),
                     .pid = run_.names.id(*seen.task.pid, seen.task.context),
                     .tid = tid,
                     .file = run_.names.files().file(seen.lost.file),
                     .wait = named.wait,
                     .lost_ns = std::min<uint64_t>(seen.lost.ns, time_since(seen.start_ns, now_ns)),
                     .key = run_.names.key_so_far(seen.task, seen.cpu, seen.lost.file)};
}

model::Call StuckCalls::with_key(EarlierCall earlier) {
  model::Call& call = earlier.call;
  task_keys task{.pid = {static_cast<__u64>(call.pid.value_or(0))},
                 .tid = {static_cast<__u64>(call.tid.value_or(0))},
                 .cgroup = {earlier.cgroup},
                 .uid = {KEY_UNKNOWN}};
  call.key = run_.names.key_so_far(task, earlier.cpu, 0);
  const auto& titles = run_.names.titles();
  for (size_t i = 0; i < titles.size(); ++i) {
    if (titles[i] == kKeys[BY_COMM].name) call.key[i] = call.comm;
    if (titles[i] == kKeys[BY_FILE].name && call.file) call.key[i] = *call.file;
  }
  return call;
}

void StuckCalls::add_to(model::LatencyReport& report, uint64_t now_ns) {
  report.running.clear();
  for (const auto& event : delays_.take_returns())
    earlier_.note_return(static_cast<pid_t>(event.tid), event.time_ns);
  if (earlier_.empty()) std::atomic_ref(run_.engine.state().awaits_earlier_calls).store(0);
  for (auto& earlier : earlier_.still_waiting(now_ns)) {
    if (earlier.call.lost_ns >= kStuckNs && report.running.size() < kMaxStuck)
      report.running.push_back(with_key(std::move(earlier)));
  }
  for (auto& earlier : earlier_.take_ended()) {
    const auto call = with_key(std::move(earlier));
    const uint64_t ns = call.lost_ns.value_or(0);
    if (ns == 0 || !call.wait) continue;
    auto& delays = report.rows[{.target = call.target, .key = call.key}].delays;
    if (!delays) delays.emplace();
    delays->lost_ns += ns;
    delays->causes[{*call.wait, call.file, call.pid}].add(ns, ns);
  }
  LockHolders finder;
  const Holders known = std::exchange(holders_, {});
  for (const Sighting& seen : look(now_ns)) {
    if (report.running.size() == kMaxStuck) break;
    auto call = describe(seen, now_ns);
    if (!call) continue;
    if (seen.is_waiting && call->wait && call->wait->lock && call->pid && call->tid) {
      const std::pair id(seen.owner, seen.start_ns);
      call->wait->holder = holders_[id] =
          known.contains(id)
              ? known.at(id)
              : finder.find(static_cast<pid_t>(*call->pid), static_cast<pid_t>(*call->tid));
    }
    // An idle thread would seem stuck for good, so a lock needs more evidence here.
    if (delays_.name(seen.lost.wait).is_doubtful && call->wait && !call->wait->holder) continue;
    report.running.push_back(*std::move(call));
  }
}

}  // namespace readlat::trace
