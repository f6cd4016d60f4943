// Decides whose activity counts. kernel::Selection fills in the settings and the maps.
#pragma once

#include "abi/task_filter.h"
#include "core/common.bpf.h"

const volatile struct task_filter_settings task_filter = {};

// A bitmap has no capacity to run out of, however many processes a command starts.
struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(map_flags, BPF_F_MMAPABLE);
  __uint(max_entries, FILTER_ID_WORDS);
  __type(key, __u32);
  __type(value, __u64);
} listed_ids SEC(".maps");

// A lock for each id that is being marked as ended. Several threads can find themselves the last.
struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __uint(max_entries, 256);
  __type(key, __u32);
  __type(value, __u8);
} ending_ids SEC(".maps");

// By the low bits of a process id: whether a process with such an id, or a thread of one, has ever
// been listed. A global takes a third of the instructions that a lookup in the map takes.
__u8 maybe_listed[FILTER_HINTS] = {};

struct {
  __uint(type, BPF_MAP_TYPE_CGROUP_ARRAY);
  __uint(max_entries, FILTER_CGROUP_PLACES);
  __uint(key_size, sizeof(__u32));
  __uint(value_size, sizeof(__u32));
} filter_cgroups SEC(".maps");

struct chosen_cgroups chosen_cgroups = {};

static __always_inline bool has_typed_task(void) {
  return !has(UNTYPED_TASK);
}

static __always_inline struct task_struct* current_task(void) {
  if (has_typed_task()) return bpf_get_current_task_btf();
  return (struct task_struct*)bpf_get_current_task();
}

// A field of the task that current_task() gave.
#define current_field(task, field) (has_typed_task() ? (task)->field : BPF_CORE_READ(task, field))

static __always_inline void current_comm(struct task_struct* task, __u64 words[2]) {
  if (has_typed_task()) {
    const __u64* comm = (const __u64*)task->comm;
    barrier_var(comm);  // Or clang finds the field once for each word.
    words[0] = comm[0];
    words[1] = comm[1];
  } else {
    __u64 copy[2];  // Apart from `words`, so that those can stay in registers above.
    bpf_get_current_comm(copy, sizeof copy);
    words[0] = copy[0];
    words[1] = copy[1];
  }
}

// 0 if the task is outside readlat's PID namespace.
static __noinline __u32 id_in_namespace(struct task_struct* task) {
  enum { MAX_PID_NS_LEVEL = 32 };
  struct pid* pid = BPF_CORE_READ(task, thread_pid);
  const __u32 deepest = BPF_CORE_READ(pid, level);
  struct upid* number = __builtin_preserve_access_index(&pid->numbers[0]);
  for (__u32 level = 1; level <= MAX_PID_NS_LEVEL && level <= deepest; level++) {
    number = (struct upid*)((char*)number + bpf_core_type_size(struct upid));
    if (BPF_CORE_READ(number, ns, ns.inum) == task_filter.pid_namespace)
      return BPF_CORE_READ(number, nr);
  }
  return 0;
}

// Any task's ids, as ps shows them beside readlat.
static __always_inline __u32 task_pid(struct task_struct* task) {
  if (task_filter.pid_namespace) return id_in_namespace(BPF_CORE_READ(task, group_leader));
  return BPF_CORE_READ(task, tgid);
}

static __always_inline __u32 task_tid(struct task_struct* task) {
  return task_filter.pid_namespace ? id_in_namespace(task) : (__u32)BPF_CORE_READ(task, pid);
}

// The current task's ids in the initial PID namespace.
static __always_inline __u32 raw_pid(struct task_struct* task) {
  return has_typed_task() ? (__u32)task->tgid : (__u32)(bpf_get_current_pid_tgid() >> 32);
}

static __always_inline __u32 raw_tid(struct task_struct* task) {
  return has_typed_task() ? (__u32)task->pid : (__u32)bpf_get_current_pid_tgid();
}

// As task_pid() and task_tid() for the current task, and cheaper.
static __always_inline __u32 current_pid(struct task_struct* task) {
  return task_filter.pid_namespace ? task_pid(task) : raw_pid(task);
}

static __always_inline __u32 current_tid(struct task_struct* task) {
  return task_filter.pid_namespace ? task_tid(task) : raw_tid(task);
}

static __always_inline bool id_bit(__u32 id) {
  const __u32 index = id / 64;
  const __u64* word = bpf_map_lookup_elem(&listed_ids, &index);
  return word && (*word >> (id % 64) & 1);
}

// An id's bits change at its owner's birth, and under `ending_ids` at its end, so no add carries.
static __always_inline void set_id_bit(__u32 id, bool set) {
  const __u32 index = id / 64;
  const __u64 bit = 1ULL << (id % 64);
  __u64* word = bpf_map_lookup_elem(&listed_ids, &index);
  if (word && !!(*word & bit) != set) atomic_add(word, set ? bit : -bit);
}

// Whether all threads of the task's process have begun to exit.
static __always_inline bool process_is_ending(struct task_struct* task) {
  return BPF_CORE_READ(task, signal, live.counter) == 0;
}

static __noinline bool owner_is_ending(struct task_struct* task, __u32 id) {
  return id < FILTER_THREADS ? process_is_ending(task) : BPF_CORE_READ(task, flags) & PF_EXITING;
}

// For one of the task's ids. An owner makes calls after its id is marked as ended. A task that has
// such an id and is not ending is a later one, whose birth the kernel did not report.
static __always_inline bool is_listed(struct task_struct* task, __u32 id) {
  return id_bit(id) && (!id_bit(FILTER_ENDED + id) || owner_is_ending(task, id));
}

static __always_inline void begin_id(__u32 id, bool listed) {
  set_id_bit(FILTER_ENDED + id, false);
  set_id_bit(id, listed);
}

static __always_inline void end_id(__u32 id) {
  const __u8 nothing = 0;
  if (!id_bit(id) || bpf_map_update_elem(&ending_ids, &id, &nothing, BPF_NOEXIST) != 0) return;
  set_id_bit(FILTER_ENDED + id, true);
  bpf_map_delete_elem(&ending_ids, &id);
}

// The part of the filter that holds for as long as a thread lives.
static __always_inline bool ids_pass(struct task_struct* task, const bool is_current) {
  const __u32 pid = is_current ? current_pid(task) : task_pid(task);
  if (task_filter.mode == FILTER_ALL_BUT_SELF) return pid != task_filter.self_pid;
  if (is_listed(task, pid)) return task_filter.mode == FILTER_LISTED;
  if (task_filter.lists_threads)
    return is_listed(task, FILTER_THREADS + (is_current ? current_tid(task) : task_tid(task)));
  return task_filter.mode == FILTER_UNLISTED;
}

static __always_inline bool id_passes(struct task_struct* task) {
  return ids_pass(task, true);
}

// True for nearly every task that id_passes() would reject. A probe asks this before all else.
static __always_inline bool is_ruled_out(void) {
  if (!has(ID_FILTER)) return false;
  struct task_struct* task = current_task();
  return !maybe_listed[has_typed_task() ? *(const __u16*)&task->tgid : (__u16)raw_pid(task)];
}

// Whether any thread of the current process is chosen by its id.
static __always_inline bool filter_touches_process(struct task_struct* task) {
  const __u32 pid = current_pid(task);
  for (__u32 i = 0; i < FILTER_MAX_OWNERS && i < task_filter.owner_count; i++) {
    if (task_filter.owners[i] == pid) return true;
  }
  return task_filter.owner_count > FILTER_MAX_OWNERS || id_passes(task);
}

static __always_inline bool is_among(const __u64 comm[2], const volatile struct short_name* names,
                                     __u32 count) {
  for (__u32 i = 0; i < FILTER_MAX_COMMS && i < count; i++) {
    if ((comm[0] & names[i].masks[0]) == names[i].words[0] &&
        (comm[1] & names[i].masks[1]) == names[i].words[1]) {
      return true;
    }
  }
  return false;
}

static __always_inline bool is_chosen_cpu(__u32 cpu) {
  if (!has(CPU_FILTER)) return true;
  __u64 index = cpu / 64;
  barrier_var(index);
  return index < FILTER_CPU_WORDS && (task_filter.cpus[index] >> (cpu % 64) & 1);
}

static __always_inline bool cpu_passes(void) {
  return !has(CPU_FILTER) || is_chosen_cpu(bpf_get_smp_processor_id());
}

static __always_inline bool comm_passes(const __u64 comm[2]) {
  return (!task_filter.comm_count || is_among(comm, task_filter.comms, task_filter.comm_count)) &&
         !is_among(comm, task_filter.not_comms, task_filter.not_comm_count);
}

// Whether the current task's name and cgroup pass.
static __always_inline bool names_pass(void) {
  if (has(COMM_FILTER)) {
    __u64 comm[2];
    current_comm(current_task(), comm);
    if (!comm_passes(comm)) return false;
  }
  if (!has(CGROUP_FILTER)) return true;
#pragma nounroll
  for (__u32 i = 0; i < task_filter.cgroup_count && i < chosen_cgroups.end; i++) {
    if (bpf_current_task_under_cgroup(&filter_cgroups, i) == 1) return true;
  }
  return false;
}

// The part of the filter that can change from one call to the next.
static __always_inline bool attributes_pass(void) {
  return cpu_passes() && names_pass();
}

static __always_inline bool task_passes(struct task_struct* task) {
  return id_passes(task) && attributes_pass();
}

// Whether only some tasks were asked for. What an interrupt does belongs to none of them.
static __always_inline bool filter_names_tasks(void) {
  return task_filter.mode == FILTER_LISTED || (has(COMM_FILTER) && task_filter.comm_count) ||
         has(CGROUP_FILTER);
}

// Lists the child of a listed process, and takes an id that is used again off the list.
// True if a listed process has started a new one.
static __always_inline bool inherit_listing(struct task_struct* child) {
  const __u32 tid = task_tid(child);
  if (tid == 0) return false;
  if (task_filter.lists_threads) begin_id(FILTER_THREADS + tid, false);
  if (BPF_CORE_READ(child, pid) != BPF_CORE_READ(child, tgid)) return false;
  const bool from_listed = is_listed(current_task(), current_pid(current_task()));
  if (task_filter.children_inherit && from_listed) maybe_listed[tid % FILTER_HINTS] = true;
  begin_id(tid, task_filter.children_inherit && from_listed);
  return from_listed;
}

// This runs in the parent, before the child can run. The scheduler has interrupts off here, so the
// kernel never skips it, as it may the programs of task_newtask and sched_process_fork.
SEC("raw_tp/sched_wakeup_new")
int on_new_task(__u64* ctx) {
  const __u32 index = FILTER_FORKS_WORD;
  __u64* forks = bpf_map_lookup_elem(&listed_ids, &index);
  if (inherit_listing((struct task_struct*)ctx[0]) && forks) atomic_add(forks, 1);
  return 0;
}

// Some kernels hide the births in certain tasks, so an id must not stay listed for its next owner.
// If the kernel skips this program, only that next birth takes the id off the list.
SEC("raw_tp/sched_process_exit")
int on_task_exit(__u64* ctx) {
  struct task_struct* task = (struct task_struct*)ctx[0];
  const __u32 pid = task_pid(task), tid = task_tid(task);
  // The leader's id lasts as long as the process: a thread that calls execve takes it over.
  if (task_filter.lists_threads && tid != pid) end_id(FILTER_THREADS + tid);
  if (!process_is_ending(task)) return 0;
  if (task_filter.lists_threads) end_id(FILTER_THREADS + pid);
  end_id(pid);
  return 0;
}
