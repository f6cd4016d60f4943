// The kernel types that readlat's BPF programs use, and no others. Only the names matter: libbpf
// finds each field's place in the running kernel's BTF. A name ending in ___suffix is another
// kernel version's form of the same type.
#pragma once
#define __VMLINUX_H__  // Tells bpf_tracing.h that registers have their kernel names.

#include "uapi.h"

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

#if defined(__TARGET_ARCH_x86)
struct thread_info {
  __u32 status;
  __u32 cpu;
};
#define TS_COMPAT 0x0002
#else
struct thread_info {
  unsigned long flags;
  __u32 cpu;
  union {
    struct {
      __u32 count;
    } preempt;
  };
};
#define _TIF_32BIT (1UL << 22)

struct pt_regs {
  __s32 syscallno;
};
#endif

struct ns_common {
  unsigned int inum;
};

struct pid_namespace {
  struct ns_common ns;
};

struct upid {
  int nr;
  struct pid_namespace* ns;
};

struct pid {
  unsigned int level;
  struct upid numbers[1];
};

struct xol_area {
  unsigned long vaddr;
};

struct uprobes_state {
  struct xol_area* xol_area;
};

struct return_instance {
  unsigned long stack;
  unsigned long orig_ret_vaddr;
  struct return_instance* next;
};

struct uprobe_task {
  struct return_instance* return_instances;
};

typedef struct {
  int counter;
} atomic_t;

#define SIGNAL_GROUP_EXIT 0x00000004

struct signal_struct {
  atomic_t live;
  unsigned int flags;
};

struct trace_event_raw_sys_enter {
  long id;
};

struct trace_event_raw_sys_exit {
  long id;
  long ret;
};

struct mm_struct {
  struct uprobes_state uprobes_state;
  unsigned long start_code;
  unsigned long end_code;
  unsigned long start_stack;
  unsigned long mmap_base;
  struct file* exe_file;
};

struct rq {
  unsigned int nr_pinned;
  struct task_struct* curr;
  __u64 clock;
};

struct cfs_rq {
  struct rq* rq;
  struct task_group* tg;
  int throttle_count;
  // From Linux 6.6, from 5.19, and before that.
  __u64 throttled_clock_self_time;
  __u64 throttled_clock_pelt_time;
  __u64 throttled_clock_task_time;
};

struct sched_entity {
  struct cfs_rq* cfs_rq;
};

struct sched_info {
  __u64 last_arrival;
};

typedef struct {
  __u32 val;
} kuid_t;

struct cred {
  kuid_t uid;
};

#define MAX_RT_PRIO 100

#define PF_EXITING 0x00000004
#define PF_IO_WORKER 0x00000010
#define PF_KTHREAD 0x00200000

struct task_struct {
  struct thread_info thread_info;
  unsigned int flags;
  int pid;
  int tgid;
  struct task_struct* group_leader;
  struct pid* thread_pid;
  char comm[16];
  unsigned int __state;
  void* stack;
  struct mm_struct* mm;
  int on_cpu;
  int prio;
  __u64 start_time;
  const struct cred* cred;
  struct sched_entity se;
  struct task_group* sched_task_group;
  struct sched_info sched_info;
  unsigned short migration_disabled;
  unsigned long min_flt;
  unsigned long maj_flt;
  struct fs_struct* fs;
  struct files_struct* files;
  struct signal_struct* signal;
  struct uprobe_task* utask;
  struct css_set* cgroups;
  __u64 self_exec_id;
  unsigned int sched_contributes_to_load : 1;
};

struct task_struct___before_5_14 {
  long state;
};

struct task_struct___before_5_16 {
  unsigned int cpu;
};

#define TASK_UNINTERRUPTIBLE 0x0002
#define TASK_WAKING 0x0200
#define TASK_NOLOAD 0x0400

struct irqaction {
  const char* name;
};

#pragma clang attribute pop
