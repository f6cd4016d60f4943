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

// The keys and the filters of a CPU are about the one in whose queue the wait begins.
static __always_inline void begin_wait(struct slot* slot, struct task_struct* task, __u32 site) {
  const __u32 cpu = has(BY_CPU) || has(CPU_FILTER) ? cpu_of_task(task) : 0;
  const struct call call = {.site = site_of(site), .kind = SITE_REQUEST};
  if (!slot->counts || !is_chosen_cpu(cpu) || !read_arguments(slot, call.site, NULL, NO_ARGUMENTS))
    return;
  struct queue_times* queue = &runq_of(slot)->queue;
  if (unlikely(queue->inner_quota)) {
    note_run_queue(queue, (__u64)task);
  } else {
    queue->run_queue = (__u64)run_queue_of(task);
  }
  push_only_frame(slot, &call, true);
  if (has(BY_CPU)) first_frame(slot)->cpu = cpu;
}

// For a thread that has no slot. It is global, so that the verifier follows it once.
__noinline int admit_waiter(__u64 address, __u32 site, __u32 is_leaving) {
  barrier_var(site);  // As in switch_in().
  struct task_struct* task = (struct task_struct*)address;
  if (!has(RUNQ) || is_other_ruled_out(task)) return 0;
  const __u32 flags = BPF_CORE_READ(task, flags);
  if ((settings.surveys && flags & PF_KTHREAD) || !other_task_passes(task)) return 0;
  // A thread can be woken before it has gone to sleep.
  if (!is_leaving && is_on_cpu(task)) return 0;
  struct slot* slot = claim_slot(address + RUNQ_OWNER_OFFSET, !(flags & PF_EXITING));
  if (!slot) {
    struct task_keys keys = {};
    read_other_task_keys(&keys, task);
    if (is_chosen_cpu(cpu_of_task(task))) count_without_slot(&keys, site, LOST_NO_ROOM);
    return 0;
  }
  slot->of_object = slot->counts = true;
  read_other_task_keys(&slot->task, task);
  note_run_queue(&runq_of(slot)->queue, address);
  begin_wait(slot, task, site);
  release_if_idle(slot);
  return 0;
}

SEC("raw_tp/sched_wakeup")
int on_runq_wakeup(__u64* ctx) {
  if (!state.enabled) return 0;
  struct slot* slot = find_waiter(ctx[0]);
  if (unlikely(!slot)) return admit_waiter(ctx[0], patched_cookie(), false);
  if (likely(!runq_of(slot)->on_cpu && !slot->depth))
    begin_wait(slot, (void*)ctx[0], patched_cookie());
  return 0;
}

SEC("raw_tp/sched_wakeup_new")
int on_runq_birth(__u64* ctx) {
  drop_owner(ctx[0] + RUNQ_OWNER_OFFSET);  // In case the end of an earlier task was not seen.
  return state.enabled ? admit_waiter(ctx[0], patched_cookie(), false) : 0;
}

// These three are global, so that the verifier follows what comes after them once.

// Returns true, and does nothing, if the kernel has not reported the end of the thread's last wait.
__noinline int leave_cpu(__u64 address, __u32 site, __u32 preempted) {
  struct task_struct* task = current_task();
  if (!has(RUNQ) || raw_tid(task) == 0 || is_ruled_out()) return 0;
  struct slot* slot = find_waiter(address);
  const bool waits = preempted || current_state(task) == 0;
  if (unlikely(!slot)) return waits ? admit_waiter(address, site, true) : 0;
  if (unlikely(slot->depth)) return true;
  struct runq_thread* own = runq_of(slot);
  own->on_cpu = false;
  if (has(COMM_FILTER) || has(CGROUP_FILTER)) slot->counts = names_pass();
  if (has(DELAYS) && *slot->task.pid == NO_VALUE) slot->raw_tid = 0;  // As in open_delays().
  refresh_task_keys(slot);
  if (has_quotas() && unlikely((__u64)current_field(task, sched_task_group) != own->queue.group))
    note_run_queue(&own->queue, address);
  if (waits) begin_wait(slot, (void*)address, site);
  return 0;
}

// `now_ns` is 0 if it is too late to tell.
__noinline int blame_wait(__u64 address, __u64 ns, __u64 now_ns) {
  struct slot* slot = has(RUNQ) ? find_waiter(address) : NULL;
  if (!slot) return 0;
  struct queue_times* queue = &runq_of(slot)->queue;
  struct delay* delay = queue_delay_of(first_frame(slot));
  delay->ns = ns;
  delay->pid = task_pid((struct task_struct*)address);
  delay->wait = (struct off_cpu){.activity = IN_RUNQUEUE};
  if (has(DELAYS)) single_out(slot, ns, delay->pid);
  if (!now_ns) return 0;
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

// `is_seen`: the task is getting the CPU at this very switch.
__noinline int end_wait(__u64 task, __u32 site, __u64 now_ns, __u32 is_seen) {
  barrier_var(site);
  struct slot* slot = has(RUNQ) ? find_waiter(task) : NULL;
  if (!slot) return 0;
  runq_of(slot)->on_cpu = true;
  if (unlikely(!slot->depth)) {
    // No filter has left the wait out, so the kernel has not reported its start.
    if (slot->counts && !has(CPU_FILTER) && !reads_arguments()) count_unmatched(site);
    return 0;
  }
  struct frame* frame = first_frame(slot);
  const __u64 ns = frame->start_ns & FRAME_IN_DOUBT ? 0 : elapsed_ns(frame->start_ns, now_ns);
  const __u64 weight_ns = draw_delay(frame->start_ns, ns);
  if (unlikely(weight_ns || is_slow(ns))) {
    queue_delay_of(frame)->weight_ns = weight_ns;
    blame_wait(task, ns, is_seen ? now_ns : 0);
  }
  end_call_at(now_ns, slot, frame, 0, true, site_of(site), 0);
  release_if_idle(slot);
  return 0;
}

// Returns when the current task got its CPU. If that is not known, its wait is lost.
static __noinline __u64 find_unseen_end(void) {
  const __u64 now_ns = bpf_ktime_get_ns(), ran_ns = present_turn_ns();
  struct slot* slot = find_waiter(bpf_get_current_task());
  if (!slot) return now_ns;
  if (ran_ns <= now_ns - first_frame(slot)->start_ns) return now_ns - ran_ns;
  first_frame(slot)->start_ns |= FRAME_IN_DOUBT;
  return now_ns;
}

// It runs after on_switch(), and ends the turn for both.
SEC("raw_tp/sched_switch")
int on_runq_switch(__u64* ctx) {
  if (!state.enabled) return 0;
  const __u32 site = patched_cookie();
  if (unlikely(leave_cpu(ctx[1], site, (__u8)ctx[0]))) {
    end_wait(ctx[1], site, find_unseen_end(), false);
    leave_cpu(ctx[1], site, (__u8)ctx[0]);
  }
  const __u64 now_ns = bpf_ktime_get_ns();
  end_wait(ctx[2], site, now_ns, true);
  end_turn(now_ns);
  return 0;
}

// User space runs this for a wait that has not ended, with its slot's owner. It leaves here who
// keeps the thread from the CPU now.
struct off_cpu present_blame = {};

SEC("raw_tp")
int blame_present_wait(__u64* ctx) {
  struct task_struct* task = (struct task_struct*)(ctx[0] - RUNQ_OWNER_OFFSET);
  struct cfs_rq* queue = run_queue_of(task);
  struct task_struct* runner = task_on(queue);
  present_blame = (struct off_cpu){.activity = IN_RUNQUEUE};
  if (is_on_cpu(task)) {
    present_blame.activity = ON_CPU;  // The wait has ended unseen, or just now.
  } else if (is_throttled(queue)) {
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
