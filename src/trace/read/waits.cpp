#include "trace/read/waits.h"

#include <fmt/core.h>

#include <array>
#include <cstring>

#include "base/escape.h"
#include "model/explain/wait_site.h"
#include "trace/read/stack_names.h"
#include "trace/sources/skeleton.h"

namespace readlat::trace {
model::Waker waker_of(const actor& who) {
  constexpr std::array kSoftirqs{"HI",       "TIMER",   "NET_TX", "NET_RX",  "BLOCK",
                                 "IRQ_POLL", "TASKLET", "SCHED",  "HRTIMER", "RCU"};
  const auto* bytes = reinterpret_cast<const char*>(who.name);
  const auto name = escape_name({bytes, strnlen(bytes, sizeof who.name)});
  const auto id = [](uint32_t number) {
    return number == 0 ? std::nullopt : std::optional<int64_t>(number);
  };
  switch (who.kind) {
    case ACTOR_TASK:
      return {"task", name, id(who.pid), id(who.tid), who.number != 0};
    case ACTOR_IDLE:
      return {"idle", "idle"};
    case ACTOR_IRQ:
      return {"interrupt", name.empty() ? "unknown" : name};
    case ACTOR_VECTOR:
      return {"interrupt", who.number == 0 ? "timer" : interrupt_vectors().at(who.number)};
    case ACTOR_SOFTIRQ:
      return {"softirq", who.number < kSoftirqs.size() ? kSoftirqs.at(who.number)
                                                       : std::to_string(who.number)};
    case ACTOR_GO:
      return {"go", "goroutines"};
    case ACTOR_QUOTA:
      return {"quota", "quota"};
    default:
      return {"unknown", "unknown"};
  }
}

Waits::Waits(const Engine& engine, const Plan& plan, KeyNames& names, Stacks& stacks,
             Cgroups& cgroups)
    : places_(plan.follows_waits() ? WAIT_PLACES : 1),
      known_(engine.map_fd(&Maps::known_waits), 0, places_ * sizeof(known_wait)),
      names_(names),
      stacks_(stacks),
      cgroups_(cgroups) {}

const off_cpu& Waits::known(size_t number) const {
  return known_.as<known_wait>()[number % places_].wait;
}

/// The programs take a wait for one on a lock by little evidence, which its stack can overrule.
void Waits::name_lock(const off_cpu& wait, model::Wait& described) {
  // Who ended the wait does not matter here: one that timed out was for a lock all the same.
  const auto kind = model::kind_of({.activity = described.activity,
                                    .frames = described.frames,
                                    .kernel_frames = described.kernel_frames});
  if (wait.object_kind == OBJECT_FILE_LOCK) {
    described.lock = names_.files().file(wait.object);
  } else if (wait.object_kind == OBJECT_KERNEL_LOCK) {
    if (kind != model::WaitKind::kLock && !model::site_of(described).empty()) return;
    described.lock = symbol_name(wait.object, stacks_.kernel());
  } else {
    if (kind == model::WaitKind::kCondition) return;
    const uint64_t address = wait.object % (uint64_t{1} << FUTEX_ADDRESS_BITS);
    const auto* stack = stacks_.find(wait.stack);
    const auto variable = stack != nullptr && stack->space ? stack->space->variable(address) : "";
    described.lock = variable.empty() ? fmt::format("{:#x}", address) : escape_name(variable);
  }
  if (wait.holder == 0) return;
  const off_cpu& holder = known(wait.holder - 1);
  if (holder.actor.kind == ACTOR_UNKNOWN) return;  // See forget_known().
  auto stack = stacks_.frames_of(holder.stack, "try_to_wake_up");
  described.holder = {waker_of(holder.actor), std::move(stack.frames), stack.kernel_frames};
}

model::Wait Waits::describe(const off_cpu& wait) {
  auto stack = stacks_.frames_of(wait.stack, "__schedule");
  model::Wait described{.activity = static_cast<model::Activity>(wait.activity),
                        .waker = waker_of(wait.actor),
                        .frames = std::move(stack.frames),
                        .kernel_frames = stack.kernel_frames};
  if (is_lock(wait.object_kind) != 0) name_lock(wait, described);
  if (wait.object_kind == OBJECT_PEER) described.peer = names_.values().peer(wait.object);
  const auto in_kernel = model::kernel_frames_of(described);
  if (wait.object_kind >= OBJECT_CGROUP &&
      (wait.activity == IN_RUNQUEUE || model::passes_reclaim(in_kernel) ||
       model::passes_dirty_throttling(in_kernel)))
    described.cgroup = cgroups_.name(wait.object, wait.object_kind == OBJECT_CPU_CGROUP);
  return described;
}

const model::Wait& Waits::describe(size_t number) {
  const auto found = described_.find(number);
  return found != described_.end() ? found->second : described_[number] = describe(known(number));
}

void Waits::forget_known() {
  std::fill_n(known_.as<known_wait>(), places_, known_wait{});
}

std::optional<std::string> Waits::lock_name(uint64_t object) {
  for (size_t number = 0; number < WAIT_PLACES; ++number) {
    const off_cpu& wait = known(number);
    if (wait.object == object && is_lock(wait.object_kind) != 0) return describe(wait).lock;
  }
  return std::nullopt;
}

}  // namespace readlat::trace
