// How much of a wait for a CPU was owed to a cgroup's CPU quota.
//
// Each cgroup has a run queue on each CPU, which adds up the time for which it was throttled, by
// its own quota or by an ancestor's. It does so when the throttling ends, before its tasks run
// again.
#pragma once

#include "core/globals.bpf.h"
#include "io_types.h"

static __always_inline bool has_quotas(void) {
  return bpf_core_field_exists(((struct cfs_rq*)0)->throttle_count);
}

static __always_inline __u64 throttled_ns(struct cfs_rq* queue) {
  if (bpf_core_field_exists(queue->throttled_clock_self_time))
    return BPF_CORE_READ(queue, throttled_clock_self_time);
  if (bpf_core_field_exists(queue->throttled_clock_pelt_time))
    return BPF_CORE_READ(queue, throttled_clock_pelt_time);
  return BPF_CORE_READ(queue, throttled_clock_task_time);
}

// For how long a cgroup's own quota has throttled it, on all CPUs.
static __always_inline __u64 own_throttled_ns(struct task_group* group) {
  return BPF_CORE_READ(group, cfs_bandwidth.throttled_time);
}

// The nearest cgroup with a quota, from `group` up; or null. With `used_up`, that quota has to have
// throttled it at some time.
static __noinline struct task_group* nearest_quota(struct task_group* group, bool used_up) {
  enum { MAX_LEVELS = 16 };
#pragma nounroll
  for (int i = 0; i < MAX_LEVELS && group; i++) {
    if (BPF_CORE_READ(group, cfs_bandwidth.quota) != ~0ULL && (!used_up || own_throttled_ns(group)))
      return group;
    group = BPF_CORE_READ(group, parent);
  }
  return NULL;
}

// Null on a kernel without groups of tasks.
static __always_inline struct cfs_rq* run_queue_of(struct task_struct* task) {
  return bpf_core_field_exists(task->se.cfs_rq) ? BPF_CORE_READ(task, se.cfs_rq) : NULL;
}

static __always_inline bool is_throttled(struct cfs_rq* queue) {
  return has_quotas() && BPF_CORE_READ(queue, throttle_count) > 0;
}

// Call it when a task has begun to wait in its run queue.
static __always_inline void note_run_queue(struct queue_times* times, __u64 task) {
  struct cfs_rq* queue = run_queue_of((struct task_struct*)task);
  times->run_queue = (__u64)queue;
  if (!has_quotas()) return;
  times->throttled_ns = throttled_ns(queue);
  struct task_group* group = BPF_CORE_READ(queue, tg);
  if (times->group != (__u64)group) {
    times->group = (__u64)group;
    times->inner_quota = (__u64)nearest_quota(group, false);
  }
  if (times->inner_quota)
    times->inner_quota_ns = own_throttled_ns((struct task_group*)times->inner_quota);
}

static __always_inline void name_quota(struct task_group* group, struct off_cpu* wait) {
  struct cgroup* cgroup = BPF_CORE_READ(group, css.cgroup);
  wait->actor.kind = ACTOR_QUOTA;
  wait->object = BPF_CORE_READ(cgroup, kn, id);
  if (wait->object)
    wait->object_kind =
        BPF_CORE_READ(cgroup, root, hierarchy_id) ? OBJECT_CPU_CGROUP : OBJECT_CGROUP;
}

// Quotas nest, as a container's does in its pod's. The inner one is to blame only if it has
// throttled during the wait.
static __always_inline void blame_quota(const struct queue_times* times, struct off_cpu* wait) {
  struct task_group* group = nearest_quota((struct task_group*)times->group, true);
  if ((__u64)group == times->inner_quota && own_throttled_ns(group) == times->inner_quota_ns)
    group = nearest_quota(BPF_CORE_READ(group, parent), true);
  name_quota(group, wait);
}

// Returns how much of a wait of `ns` the thread was throttled for, and if any, fills in `wait`.
static __noinline __u64 throttled_part(const struct queue_times* times, __u64 ns,
                                       struct off_cpu* wait) {
  struct cfs_rq* queue = (struct cfs_rq*)times->run_queue;
  if (!has_quotas() || !queue) return 0;
  const __s64 more_ns = (__s64)(throttled_ns(queue) - times->throttled_ns);
  if (more_ns <= 0) return 0;
  blame_quota(times, wait);
  return (__u64)more_ns < ns ? more_ns : ns;
}
