#include "trace/read/earlier_calls.h"

#include <fmt/core.h>

#include <utility>

#include "base/escape.h"
#include "base/file.h"
#include "base/process.h"
#include "base/strings.h"
#include "base/units.h"
#include "trace/read/earlier_threads.h"
#include "trace/read/earlier_waits.h"
#include "trace/read/in_flight.h"

namespace readlat::trace {
namespace {

/// Null if the run does not time that call.
const model::Target* target_of_blocked(const BlockedCall& call, const Plan& plan) {
  if (!call.number) {
    const auto faults = std::ranges::find_if(plan.targets, [](const PlannedTarget& target) {
      return target.label.name == model::kFaultTarget;
    });
    return faults == plan.targets.end() ? nullptr : &faults->label;
  }
  for (const auto& [site, numbers] : plan.syscalls) {
    if (numbers.at(call.abi) == call.number) return &plan.target_of(site).label;
  }
  return nullptr;
}

model::Activity activity_in_state(char state) {
  return state == 'D' ? model::Activity::kBlocked : model::Activity::kSleeping;
}

/// How often the thread has left a CPU. Nothing unless it is in a sleep of this kind now.
std::optional<uint64_t> switches_while(model::Activity activity, ThreadId thread) {
  const auto status = thread.read("status");
  const auto voluntary = to_unsigned(named_field(status, "voluntary_ctxt_switches"));
  const auto forced = to_unsigned(named_field(status, "nonvoluntary_ctxt_switches"));
  const char state = activity == model::Activity::kBlocked ? 'D' : 'S';
  if (!voluntary || !forced || !named_field(status, "State").starts_with(state))
    return std::nullopt;
  return *voluntary + *forced;
}

bool holder_has_ended(const model::Wait& wait) {
  if (!wait.holder) return false;
  const model::Waker& task = wait.holder->task;
  return task.tid ? !thread_is_alive(static_cast<pid_t>(*task.tid))
                  : !process_is_alive(static_cast<pid_t>(task.pid.value_or(0)));
}

}  // namespace

EarlierCalls::EarlierCalls(const Request& request, const Plan& plan)
    : start_ns_(monotonic_now_ns()) {
  if (!request.where.empty() || !request.files.empty()) return;
  if (plan.syscalls.empty() && !request.faults) return;
  EarlierThreads threads(request.tasks);
  EarlierWaits waits;
  for (const ThreadId thread : threads.list()) {
    if (waiters_.size() == request.limits.threads) break;
    look_at(thread, plan, threads, waits);
  }
}

void EarlierCalls::look_at(ThreadId thread, const Plan& plan, EarlierThreads& threads,
                           EarlierWaits& waits) {
  const auto stat = parse_thread_stat(thread.read("stat"));
  if (!stat || !threads.is_chosen_sleeper(*stat)) return;
  const auto text = try_read_file(thread.path("syscall"));
  if (!text && (errno == EACCES || errno == EPERM) && threads.chosen_cgroup(thread)) ++hidden_;
  const auto blocked = parse_blocked_call(text.value_or(""));
  const auto activity = activity_in_state(stat->state);
  if (!blocked || (activity == model::Activity::kSleeping && !may_be_held_up(*blocked))) return;
  const auto* target = target_of_blocked(*blocked, plan);
  const auto cgroup = target != nullptr ? threads.chosen_cgroup(thread) : std::nullopt;
  const auto switches = cgroup ? switches_while(activity, thread) : std::nullopt;
  if (!cgroup || !switches) return;
  auto call = waits.describe(thread, *blocked, activity);
  // All that was read is of one sleep if the call is the same now, and there has been no switch.
  if (!call || thread.read("syscall") != text || switches_while(activity, thread) != switches)
    return;
  call->target = *target;
  call->start_us = time_of_day_us(start_ns_);
  call->comm = escape_name(stat->comm);
  call->pid = thread.pid;
  call->tid = thread.tid;
  call->began_earlier = true;
  waiters_.push_back({.thread = thread,
                      .start_ticks = stat->start_ticks,
                      .switches = *switches,
                      .syscall = blocked->number ? *text : "",
                      .found = {*std::move(call), *cgroup, stat->cpu}});
}

void EarlierCalls::leave_out(pid_t tid) {
  std::erase_if(waiters_, [tid](const Waiter& waiter) { return waiter.thread.tid == tid; });
}

void EarlierCalls::note_return(pid_t tid, uint64_t time_ns) {
  const auto waiter = std::ranges::find(waiters_, tid, [](auto& each) { return each.thread.tid; });
  if (waiter == waiters_.end() || waiter->syscall.empty()) return;
  model::Call& call = waiter->found.call;
  call.lost_ns = call.latency_ns = time_ns - std::min(time_ns, start_ns_);
  ended_.push_back(std::move(waiter->found));
  waiters_.erase(waiter);
}

std::vector<EarlierCall> EarlierCalls::still_waiting(uint64_t now_ns) {
  std::vector<Waiter> remaining;
  std::vector<EarlierCall> calls;
  LockHolders holders;
  for (Waiter& waiter : waiters_) {
    model::Call& call = waiter.found.call;
    model::Wait& wait = call.wait.value();
    const auto stat = parse_thread_stat(waiter.thread.read("stat"));
    const bool lives = stat && stat->start_ticks == waiter.start_ticks;
    // A system call can sleep many times, and a thread that runs does not show its call.
    if (lives && stat->state == 'R' && !waiter.syscall.empty()) {
      remaining.push_back(std::move(waiter));
      continue;
    }
    if (!lives ||
        (waiter.syscall.empty() ? switches_while(wait.activity, waiter.thread) != waiter.switches
                                : waiter.thread.read("syscall") != waiter.syscall)) {
      // One that was never seen a second time has lost no time that is known.
      if (call.lost_ns) ended_.push_back(std::move(waiter.found));
      continue;
    }
    // A lock can pass to a waiter further up the queue while this one sleeps on.
    if (holder_has_ended(wait)) wait.holder = holders.find(waiter.thread.pid, waiter.thread.tid);
    call.lost_ns = call.latency_ns = now_ns - std::min(now_ns, start_ns_);
    calls.push_back(waiter.found);
    remaining.push_back(std::move(waiter));
  }
  waiters_ = std::move(remaining);
  return calls;
}

std::vector<EarlierCall> EarlierCalls::take_ended() {
  return std::exchange(ended_, {});
}

std::optional<std::string> EarlierCalls::notice() const {
  if (hidden_ == 0) return std::nullopt;
  return fmt::format(
      "/proc hides the calls of {}, so one that was stuck before the start may be missing. Run as "
      "root to see them.",
      format_count(hidden_, "sleeping thread"));
}

}  // namespace readlat::trace
