// For `top`: tells an idle sleep from a delay as it begins, by its system call. Most sleeps are
// idle, and those need no stack. User space has the last word on the others, by their stacks.
#pragma once

#include "measure/delays.bpf.h"
#include "measure/sleeps.bpf.h"

const volatile struct sleep_rule sleep_rules[SYSCALL_NUMBERS][ABI_COUNT + 1] = {};

// Of the current system call. Outside one, or in one that is newer than readlat, only a sleep that
// cannot be interrupted is a delay.
static __always_inline struct sleep_rule current_sleep_rule(const void* registers) {
  const __u32 number = has_user_part() ? syscall_number(registers) : -1;
  __u64 index = number & ~X32_BIT;
  barrier_var(index);
  if (index >= SYSCALL_NUMBERS) return (struct sleep_rule){.kind = SLEEP_AWAITS_WORK};
  if (in_compat_syscall()) return sleep_rules[index][ABI_COMPAT];
  return number & X32_BIT ? sleep_rules[index][ABI_X32] : sleep_rules[index][ABI_NATIVE];
}

// Whether a descriptor's data is stored somewhere. A read of that can sleep interruptibly, as on
// FUSE. The kernel's own files pass for regular ones, but their readers wait for news.
static __always_inline bool is_stored(__u32 descriptor) {
  struct inode* inode = BPF_CORE_READ(file_of_descriptor(descriptor), f_inode);
  const __u32 format = BPF_CORE_READ(inode, i_mode) & S_IFMT;
  if (format != S_IFREG) return format == S_IFBLK;
  const __u32 magic = BPF_CORE_READ(inode, i_sb, s_magic);
  return magic != ANON_INODE_FS_MAGIC && magic != PROC_SUPER_MAGIC && magic != SYSFS_MAGIC &&
         magic != DEBUGFS_MAGIC && magic != TRACEFS_MAGIC;
}

// Of a call that makes a task. That of a 32-bit program is taken for one that waits.
static __always_inline bool awaits_child(const void* registers) {
  enum { CLONE_VFORK = 0x4000 };
  const __u32 number = current_syscall(registers);
  __u64 flags = argument(registers, IN_SYSCALL, 0);
  if (number == NR_CLONE3) bpf_probe_read_user(&flags, sizeof flags, (void*)flags);
  return (number != NR_CLONE && number != NR_CLONE3) || flags & CLONE_VFORK;
}

// musl's condition variable waits as a mutex does, but on a word in its own frame. A mutex that is
// so near on the stack has its owner two words further on.
static __always_inline bool waits_in_own_frame(const bpf_user_pt_regs_t* registers) {
  enum { NEAR = 512 };
  const __u64 address = argument(registers, IN_SYSCALL, 0);
  if (address - read_word(&registers->sp) >= NEAR) return false;
  __u32 owner = 0;
  bpf_probe_read_user(&owner, sizeof owner, (__u32*)address + 2);
  return owner == 0;
}

static __noinline bool is_idle_sleep(enum activity activity) {
  const void* registers = user_registers();
  const struct sleep_rule rule = current_sleep_rule(registers);
  if (rule.kind == SLEEP_DELAYS || (activity == BLOCKED && rule.kind != SLEEP_AWAITS_CHILD) ||
      kernel_lock_of(bpf_get_current_task()))
    return false;
  if (rule.kind == SLEEP_AWAITS_INPUT)
    return !is_stored(argument(registers, syscall_convention(), 0));
  if (rule.kind == SLEEP_AWAITS_CHILD) return awaits_child(registers);
  return current_syscall(registers) != NR_FUTEX || !waits_like_lock(registers) ||
         waits_in_own_frame(registers);
}

// The id of the file that the current system call works on, or 0.
static __noinline __u64 name_current_file(void) {
  const void* registers = user_registers();
  const struct sleep_rule rule = current_sleep_rule(registers);
  if (rule.file_source == FILE_NONE) return 0;
  const enum convention convention = syscall_convention();
  const __u64 word = argument(registers, convention, rule.file);
  if (rule.file_source == FILE_DESCRIPTOR) return name_descriptor(word);
  const __u64 id = name_path(word, rule.file_source == FILE_PATH_AT
                                       ? (__s32)argument(registers, convention, rule.file - 1)
                                       : AT_FDCWD);
  return is_special(id) ? 0 : id;
}

// Call it as the current task goes to sleep. False if the sleep is idle.
static __always_inline bool judge_sleep(struct thread_delay* thread) {
  thread->is_idle = settings.knows_idle && is_idle_sleep(READ_ONCE(thread->times.off_activity));
  if (READ_ONCE(thread->is_idle)) return false;
  thread->file = name_current_file();
  return true;
}
