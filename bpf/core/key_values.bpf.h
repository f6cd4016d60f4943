// The value of each key in abi/keys.h. A THREAD or TASK key writes its words for the current task.
// Its other_key_NAME() does so for any task, at a higher cost. A CALL key returns one word for a
// call that has ended.
#pragma once

#include "filter/other_tasks.bpf.h"
#include "measure/values.bpf.h"
#include "measure/waits.bpf.h"

static __always_inline void key_comm(__u64* words) {
  current_comm(current_task(), words);
}

static __always_inline void other_key_comm(__u64* words, struct task_struct* task) {
  bpf_core_read(words, 2 * sizeof *words, &task->comm);
}

// Most processes end within a second. In a survey they share their rows, or they would take all.
static __always_inline bool hides_pid(struct task_struct* task) {
  enum { NEW_PROCESS_NS = 1000000000 };
  return has(DELAYS) && settings.surveys &&
         (__s64)(bpf_ktime_get_ns() - BPF_CORE_READ(task, group_leader, start_time)) <
             NEW_PROCESS_NS;
}

static __always_inline void key_pid(__u64* words) {
  *words = hides_pid(current_task()) ? NO_VALUE : current_pid(current_task());
}

static __always_inline void other_key_pid(__u64* words, struct task_struct* task) {
  *words = hides_pid(task) ? NO_VALUE : task_pid(task);
}

static __always_inline void key_tid(__u64* words) {
  *words = current_tid(current_task());
}

static __always_inline void other_key_tid(__u64* words, struct task_struct* task) {
  *words = task_tid(task);
}

// User space fills this in; see CONTAINER_NUMBER.
__u64 container_numbers[1 << CONTAINER_PLACE_BITS] = {};

static __always_inline __u64 cgroup_word(__u64 id) {
  if (!has_any(FEATURE(BY_CONTAINER) | FEATURE(BY_POD))) return id;
  const __u64 entry = READ_ONCE(container_numbers[container_place(id)]);
  return entry >> 32 == id ? CONTAINER_NUMBER | (__u32)entry : id;
}

static __always_inline void key_cgroup(__u64* words) {
  *words = cgroup_word(bpf_get_current_cgroup_id());
}

static __always_inline void other_key_cgroup(__u64* words, struct task_struct* task) {
  *words = cgroup_word(cgroup_of_task(task));
}

static __always_inline void key_uid(__u64* words) {
  *words = (__u32)bpf_get_current_uid_gid();
}

static __always_inline void other_key_uid(__u64* words, struct task_struct* task) {
  *words = BPF_CORE_READ(task, cred, uid.val);
}

static __always_inline __u64 key_cpu(struct frame* frame, const struct ending* ending) {
  return frame->cpu;
}

static __always_inline __u64 key_errno(struct frame* frame, const struct ending* ending) {
  enum { MAX_ERRNO = 4095 };
  const __u32 size = site_at(ending->site)->result_size;
  if (size == 0) return ERROR_UNKNOWN;
  const __s64 result = size == 4 ? (__s32)ending->result : ending->result;
  return result < 0 && result >= -MAX_ERRNO ? -result : 0;
}

static __always_inline __u64 key_file(struct frame* frame, const struct ending* ending) {
  return io_of(frame)->file;
}

static __always_inline __u64 key_fs(struct frame* frame, const struct ending* ending) {
  return io_of(frame)->mount;
}

static __always_inline __u64 key_filetype(struct frame* frame, const struct ending* ending) {
  return io_of(frame)->file_type;
}

// 1 + the number of bits in the size; 0 if the size is not known.
static __always_inline __u64 key_size(struct frame* frame, const struct ending* ending) {
  const __u64 size = io_of(frame)->size;
  return size == IO_UNKNOWN ? 0 : log2_bucket(size);
}

static __always_inline __u64 key_device(struct frame* frame, const struct ending* ending) {
  return io_of(frame)->disk;
}

static __always_inline __u64 key_lock(struct frame* frame, const struct ending* ending) {
  return main_lock(frame_times_of(frame));
}

#define VALUE_KEY(NAME, name)                                                                 \
  static __always_inline __u64 key_##name(struct frame* frame, const struct ending* ending) { \
    return values_of(frame)->words[settings.key_values[BY_##NAME]];                           \
  }
VALUE_KEY(OP, op)
VALUE_KEY(PEER, peer)
VALUE_KEY(PORT, port)
VALUE_KEY(CALLER, caller)
VALUE_KEY(STACK, stack)
VALUE_KEY(EXPRESSION1, expression1)
VALUE_KEY(EXPRESSION2, expression2)
VALUE_KEY(EXPRESSION3, expression3)
VALUE_KEY(EXPRESSION4, expression4)
