// --runq: the wait for a CPU, from a wake-up or a preemption until the thread runs. The cookie is
// the site.
//
// A wake-up happens in another task, where the waiter's keys cost ten times as much to read. So a
// thread keeps a slot, whose keys are brought up to date each time that it leaves the CPU. The run
// queue's lock is held at all of these tracepoints, so no two programs work on one slot at once.
#pragma once

#include "core/objects.bpf.h"
#include "filter/other_tasks.bpf.h"
#include "measure/scheduler.bpf.h"

static __always_inline struct runq_thread* runq_of(struct slot* slot) {
  return slot_part(slot, RUNQ);
}

static __always_inline struct slot* find_waiter(__u64 task) {
  return find_slot(task + RUNQ_OWNER_OFFSET);
}

static __always_inline __u32 runq_site(void) {
  return site_of(patched_cookie());
}

// The keys and the filters of a CPU are about the one in whose queue the wait begins.
static __always_inline void begin_wait(struct slot* slot, struct task_struct* task) {
  const __u32 cpu = has(BY_CPU) || has(CPU_FILTER) ? cpu_of_task(task) : 0;
  const struct call call = {.site = runq_site(), .kind = SITE_REQUEST};
  if (!slot->counts || !is_chosen_cpu(cpu) || !read_arguments(slot, call.site, NULL, NO_ARGUMENTS))
    return;
  struct queue_times* queue = &runq_of(slot)->queue;
  if (unlikely(queue->inner_quota)) {
    note_run_queue(queue, (__u64)task);
  } else {
    queue->run_queue = (__u64)run_queue_of(task);
  }
  slot->entered++;
  slot->depth = 1;
  fill_frame(slot, first_frame(slot), &call, true);
  if (has(BY_CPU)) first_frame(slot)->cpu = cpu;
}

// For a thread that has no slot. It is global, so that the verifier follows it once.
__noinline int admit_waiter(__u64 address, __u32 is_leaving) {
  struct task_struct* task = (struct task_struct*)address;
  if (!has(RUNQ) || is_other_ruled_out(task)) return 0;
  const __u32 flags = BPF_CORE_READ(task, flags);
  if ((settings.surveys && flags & PF_KTHREAD) || !other_task_passes(task)) return 0;
  // A thread can be woken before it has gone to sleep.
  if (!is_leaving && BPF_CORE_READ(task, on_cpu)) return 0;
  struct slot* slot = claim_slot(address + RUNQ_OWNER_OFFSET, !(flags & PF_EXITING));
  if (!slot) {
    struct task_keys keys = {};
    read_other_task_keys(&keys, task);
    if (is_chosen_cpu(cpu_of_task(task))) count_without_slot(&keys, runq_site(), LOST_NO_ROOM);
    return 0;
  }
  slot->of_object = slot->counts = true;
  read_other_task_keys(&slot->task, task);
  note_run_queue(&runq_of(slot)->queue, address);
  begin_wait(slot, task);
  release_if_idle(slot);
  return 0;
}

SEC("raw_tp/sched_wakeup")
int on_runq_wakeup(__u64* ctx) {
  if (!state.enabled) return 0;
  struct slot* slot = find_waiter(ctx[0]);
  if (unlikely(!slot)) return admit_waiter(ctx[0], false);
  if (likely(!runq_of(slot)->on_cpu && !slot->depth)) begin_wait(slot, (void*)ctx[0]);
  return 0;
}

SEC("raw_tp/sched_wakeup_new")
int on_runq_birth(__u64* ctx) {
  drop_owner(ctx[0] + RUNQ_OWNER_OFFSET);  // In case the end of an earlier task was not seen.
  return state.enabled ? admit_waiter(ctx[0], false) : 0;
}

// The kernel has not reported the switch that ended the wait. Returns whether the slot stays.
static __noinline bool lose_wait(struct slot* slot) {
  const bool stays = slot->resident;
  retire(slot, first_frame(slot), 0, true);
  bill_retired(slot);
  slot->depth = 0;
  release_if_idle(slot);
  return stays;
}

// These two are global, so that the verifier follows what comes after them once.

__noinline int leave_cpu(__u64 address, __u32 preempted) {
  struct task_struct* task = current_task();
  if (!has(RUNQ) || raw_tid(task) == 0 || is_ruled_out()) return 0;
  struct slot* slot = find_waiter(address);
  const bool waits = preempted || current_state(task) == 0;
  if (unlikely(!slot || (slot->depth && !lose_wait(slot))))
    return waits ? admit_waiter(address, true) : 0;
  struct runq_thread* own = runq_of(slot);
  own->on_cpu = false;
  if (has(COMM_FILTER) || has(CGROUP_FILTER)) slot->counts = names_pass();
  if (has(DELAYS) && *slot->task.pid == NO_VALUE) slot->raw_tid = 0;  // As in open_delays().
  refresh_task_keys(slot);
  if (has_quotas() && unlikely((__u64)current_field(task, sched_task_group) != own->queue.group))
    note_run_queue(&own->queue, address);
  if (waits) begin_wait(slot, (void*)address);
  return 0;
}

__noinline int blame_wait(__u64 address, __u64 ns, __u64 now_ns) {
  struct slot* slot = has(RUNQ) ? find_waiter(address) : NULL;
  if (!slot) return 0;
  struct queue_times* queue = &runq_of(slot)->queue;
  struct delay* delay = queue_delay_of(first_frame(slot));
  delay->ns = ns;
  delay->pid = task_pid((struct task_struct*)address);
  delay->wait = (struct off_cpu){.activity = IN_RUNQUEUE};
  if (has(DELAYS)) single_out(slot, ns, delay->pid);
  if (ns < LONG_TURN_NS) {
    describe_current_task(&delay->wait.actor, false);
    return 0;
  }
  if (!queue->inner_quota || throttled_part(queue, ns, &delay->wait) < ns / 2)
    blame_for_queue(&delay->wait, address, queue, now_ns - ns, now_ns);
  // The cgroup may have got a quota since the last look.
  if (ns < LONG_DELAY_NS || queue->inner_quota) return 0;
  queue->group = 0;
  note_run_queue(queue, address);
  return 0;
}

static __always_inline void take_cpu(__u64 task, __u64 now_ns) {
  struct slot* slot = find_waiter(task);
  if (!slot) return;
  runq_of(slot)->on_cpu = true;
  if (unlikely(!slot->depth)) {
    // No filter has left the wait out, so the kernel has not reported its start.
    if (slot->counts && !has(CPU_FILTER) && !reads_arguments()) count_unmatched(runq_site());
    return;
  }
  struct frame* frame = first_frame(slot);
  const __u64 ns = elapsed_ns(frame->start_ns, now_ns);
  const __u64 weight_ns = draw_delay(frame->start_ns, ns);
  if (unlikely(weight_ns || is_slow(ns))) {
    queue_delay_of(frame)->weight_ns = weight_ns;
    blame_wait(task, ns, now_ns);
  }
  end_call_at(now_ns, slot, frame, 0, true, runq_site(), 0);
  release_if_idle(slot);
}

// It runs after on_switch(), and ends the turn for both.
SEC("raw_tp/sched_switch")
int on_runq_switch(__u64* ctx) {
  if (!state.enabled) return 0;
  leave_cpu(ctx[1], (__u8)ctx[0]);
  const __u64 now_ns = bpf_ktime_get_ns();
  take_cpu(ctx[2], now_ns);
  end_turn(now_ns);
  return 0;
}

// User space runs this for a wait that has not ended, with its slot's owner. It leaves here who
// keeps the thread from the CPU now.
struct off_cpu present_blame = {};

SEC("raw_tp")
int blame_present_wait(__u64* ctx) {
  struct cfs_rq* queue = run_queue_of((struct task_struct*)(ctx[0] - RUNQ_OWNER_OFFSET));
  struct task_struct* runner = task_on(queue);
  present_blame = (struct off_cpu){.activity = IN_RUNQUEUE};
  if (is_throttled(queue)) {
    struct task_group* group = BPF_CORE_READ(queue, tg);
    struct task_group* used_up = nearest_quota(group, true);
    name_quota(used_up ? used_up : nearest_quota(group, false), &present_blame);
  } else if ((__u64)runner == bpf_get_current_task()) {
    const struct turns* cpu = this_cpu_turns();  // readlat has only just taken that CPU.
    if (cpu) present_blame.actor = cpu->actor;
  } else if (runner) {
    describe_task(runner, &present_blame.actor);
  }
  return 0;
}
