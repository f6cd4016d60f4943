// Who had the CPU during a long wait for it. The last task to have it may have run
// for an instant, so each CPU remembers its longest recent turn.
#pragma once

#include "core/globals.bpf.h"
#include "filter/other_tasks.bpf.h"

// A shorter wait for a CPU is simply put down to the last task that had it, by its name alone.
enum { LONG_TURN_NS = 100000 };

struct turns {
  __u64 switched_ns;  // When the current one began.
  __u64 from_ns;
  __u64 to_ns;
  struct actor actor;
  __u64 cgroup;
};

struct {
  __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
  __uint(max_entries, 1);
  __type(key, __u32);
  __type(value, struct turns);
} turns SEC(".maps");

static __always_inline struct turns* this_cpu_turns(void) {
  const __u32 only = 0;
  return bpf_map_lookup_elem(&turns, &only);
}

// Returns the task's cgroup, or 0 for the idle task.
static __noinline __u64 describe_task(struct task_struct* task, struct actor* actor) {
  *actor = (struct actor){.kind = ACTOR_IDLE};
  if (BPF_CORE_READ(task, pid) == 0) return 0;
  bpf_core_read_str(actor->name, sizeof actor->name, &task->comm);
  actor->kind = ACTOR_TASK;
  actor->number = BPF_CORE_READ(task, prio) < MAX_RT_PRIO;
  actor->pid = task_pid(task);
  actor->tid = task_tid(task);
  return cgroup_of_task(task);
}

// Call it at each switch, once the wait of the next task has been billed.
static __always_inline void end_turn(__u64 now_ns) {
  struct turns* cpu = this_cpu_turns();
  if (!cpu) return;
  const __u64 from_ns = cpu->switched_ns, longest_ns = cpu->to_ns - cpu->from_ns;
  cpu->switched_ns = now_ns;
  if (likely(now_ns - from_ns < LONG_TURN_NS) || from_ns == 0 || raw_tid(current_task()) == 0)
    return;
  if (now_ns - from_ns < longest_ns && now_ns - cpu->to_ns < longest_ns) return;
  cpu->from_ns = from_ns;
  cpu->to_ns = now_ns;
  cpu->cgroup = describe_task((struct task_struct*)bpf_get_current_task(), &cpu->actor);
}

// The task that is on the CPU of a run queue, or null.
static __always_inline struct task_struct* task_on(struct cfs_rq* queue) {
  return bpf_core_field_exists(queue->rq) ? BPF_CORE_READ(queue, rq, curr) : NULL;
}

// Call it as `task` gets a CPU, for which it has waited in `queue` since `ready_ns`. Returns the
// neighbour's cgroup, or 0 if that is the task's own.
static __noinline __u64 blame_neighbour(struct task_struct* task, struct cfs_rq* queue,
                                        __u64 ready_ns, __u64 now_ns, struct actor* actor) {
  const struct turns* cpu = this_cpu_turns();
  if (!cpu) return 0;
  const __u64 last_ns = now_ns - (cpu->switched_ns > ready_ns ? cpu->switched_ns : ready_ns);
  const __u64 from_ns = cpu->from_ns > ready_ns ? cpu->from_ns : ready_ns;
  // If the task has been moved to this CPU, it was held up on the other.
  struct task_struct* other = task_on(queue);
  const bool has_moved = other != task && BPF_CORE_READ(other, pid) != 0;
  __u64 cgroup = cpu->cgroup;
  if (!has_moved && cpu->to_ns > from_ns + last_ns) {
    *actor = cpu->actor;
  } else {
    cgroup = describe_task(has_moved ? other : (struct task_struct*)bpf_get_current_task(), actor);
  }
  return cgroup == cgroup_of_task(task) ? 0 : cgroup;
}
