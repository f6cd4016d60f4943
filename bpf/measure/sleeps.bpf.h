// What a thread that goes to sleep is waiting for.
#pragma once

#include "measure/files.bpf.h"
#include "measure/locks.bpf.h"
#include "measure/sockets.bpf.h"

static __always_inline bool takes_socket_first(__u32 number) {
  return number == NR_READ || number == NR_READV || number == NR_RECVFROM || number == NR_RECVMSG ||
         number == NR_WRITE || number == NR_WRITEV || number == NR_SENDTO || number == NR_SENDMSG ||
         number == NR_SENDFILE || number == NR_CONNECT;
}

// The only descriptor that the current system call can be waiting on, or a negative number.
static __always_inline __s32 awaited_descriptor(const void* registers, __u32 number) {
  if (takes_socket_first(number)) return (__s32)argument(registers, IN_SYSCALL, 0);
  if ((number != NR_POLL && number != NR_PPOLL) || (__u32)argument(registers, IN_SYSCALL, 1) != 1)
    return -1;
  __s32 descriptor = 0;
  const void* entry = (void*)argument(registers, IN_SYSCALL, 0);
  return bpf_probe_read_user(&descriptor, sizeof descriptor, entry) == 0 ? descriptor : -1;
}

static __always_inline bool waits_for_file_lock(const void* registers, __u32 number) {
  enum { F_SETLKW = 7, F_OFD_SETLKW = 38 };
  if (number != NR_FCNTL) return number == NR_FLOCK;
  const __u32 command = argument(registers, IN_SYSCALL, 1);
  return command == F_SETLKW || command == F_OFD_SETLKW;
}

// The id of a descriptor's file, as in struct io. It is global, so that the verifier follows it
// once.
__noinline long name_descriptor(__u32 descriptor) {
  struct file* file = follows_waits() ? file_of_descriptor(descriptor) : NULL;
  if (!file) return 0;
  struct inode* inode = BPF_CORE_READ(file, f_inode);
  const __u32 magic = BPF_CORE_READ(inode, i_sb, s_magic);
  if (magic == PIPEFS_MAGIC || magic == SOCKFS_MAGIC)
    return magic == PIPEFS_MAGIC ? TYPE_PIPE : TYPE_SOCKET;
  const __u64 id = file_id(file, inode, false, BPF_CORE_READ(inode, i_sb, s_dev), magic);
  know_path(file, id, false);
  return (long)id;
}

static __always_inline void set_object(struct off_cpu* wait, enum object_kind kind, __u64 object) {
  const bool exists = object && !is_special(object);
  wait->object = exists ? object : 0;
  wait->object_kind = exists ? kind : OBJECT_NONE;
}

static __always_inline void find_object_of_syscall(struct off_cpu* wait, __u32 file_type) {
  const void* registers = user_registers();
  const __u32 number = current_syscall(registers);
  if (number == NR_FUTEX) {
    if (waits_like_lock(registers)) set_object(wait, OBJECT_FUTEX, current_futex(registers));
    return;
  }
  if (waits_for_file_lock(registers, number)) {
    set_object(wait, OBJECT_FILE_LOCK, name_descriptor(argument(registers, IN_SYSCALL, 0)));
  } else {
    if (file_type != TYPE_NONE && file_type != TYPE_SOCKET) return;
    const __s32 descriptor = awaited_descriptor(registers, number);
    if (descriptor < 0) return;
    set_object(wait, OBJECT_PEER, read_socket(descriptor, IN_DESCRIPTOR, NO_ADDRESS, FORM_PEER));
  }
  // A delay is named at once, and a cell only at the end.
  if (has(EXPLAIN) && wait->object && !bpf_map_lookup_elem(&kept_texts, &wait->object))
    keep_text(wait->object, false);
}

// An uninterruptible sleep may be reclaim or the throttling of dirty pages, which only its stack
// tells. So each gets the thread's cgroup. `file_type` is that of the innermost call.
static __noinline int find_object(struct off_cpu* wait, enum activity activity, __u32 file_type) {
  set_object(wait, OBJECT_KERNEL_LOCK, kernel_lock_of(bpf_get_current_task()));
  if (!wait->object && activity == BLOCKED) {
    set_object(wait, OBJECT_CGROUP, bpf_get_current_cgroup_id());
  } else if (!wait->object) {
    find_object_of_syscall(wait, file_type);
  }
  if (is_lock(READ_ONCE(wait->object_kind))) watch_lock(wait->object);
  return 0;
}

// The lock that the current task passes on by waking `task`, or 0. `wait` is the woken task's, or
// null if that is in no traced call.
static __always_inline __u64 passed_lock(__u64 task, const struct off_cpu* wait) {
  if (wait && wait->object_kind != OBJECT_FUTEX)
    return is_lock(wait->object_kind) ? wait->object : 0;
  const void* registers = user_registers();
  if (current_syscall(registers) == NR_FUTEX) return wait ? wait->object : current_futex(registers);
  return wait ? 0 : kernel_lock_of(task);
}
