// From a call to its row. A thread remembers its last few, and looks up again only on a change.
#pragma once

#include "core/frames.bpf.h"
#include "core/rows.bpf.h"
#include "core/slots.bpf.h"

#define BY_TASK (BY_COMM | BY_PID | BY_TID | BY_CGROUP)

// Keeps the current task's part of the key up to date. A call is billed to who entered it.
static __always_inline void refresh_key(struct thread* thread) {
  if (settings.tracked & BY_COMM) {
    __u64 comm[2];
    current_comm(current_task(), comm);
    if (unlikely(comm[0] != thread->key.comm[0] || comm[1] != thread->key.comm[1])) {
      thread->key.comm[0] = comm[0];
      thread->key.comm[1] = comm[1];
      forget_rows(thread);
    }
  }
  if (rarely(settings.tracked & (BY_PID | BY_TID))) {
    const __u32 raw_tid = (__u32)bpf_get_current_pid_tgid();
    if (unlikely(raw_tid != thread->raw_tid)) {
      thread->raw_tid = raw_tid;
      if (settings.tracked & BY_PID) thread->key.pid = current_pid(current_task());
      if (settings.tracked & BY_TID) thread->key.tid = current_tid(current_task());
      forget_rows(thread);
    }
  }
  if (rarely(settings.tracked & BY_CGROUP)) {
    const __u64 cgroup = bpf_get_current_cgroup_id();
    if (unlikely(cgroup != thread->key.cgroup)) {
      thread->key.cgroup = cgroup;
      forget_rows(thread);
    }
  }
}

// Older kernels leave junk after the NUL.
static __always_inline void clear_after_nul(__u64 comm[2]) {
  const __u64 ones = 0x0101010101010101ULL;
  for (int i = 0; i < 2; i++) {
    const __u64 nuls = (comm[i] - ones) & ~comm[i] & ones << 7;
    if (nuls == 0) continue;
    comm[i] &= (nuls & -nuls) - 1;
    if (i == 0) comm[1] = 0;
  }
}

// The parts of the key that differ from call to call, and the CPU whose row it is, in one word.
// It is never 0.
enum { VARIANT_ERROR = 0, VARIANT_KEY_CPU = 16, VARIANT_TARGET = 32, VARIANT_CPU = 48 };

static __noinline __u32 look_up_row(const struct thread* thread, const struct cached_row* call) {
  const __u64 variant = call->variant;
  struct cpu_row_key wanted = {.key = thread->key, .cpu = variant >> VARIANT_CPU};
  if (!(settings.by & BY_COMM)) wanted.key.comm[0] = wanted.key.comm[1] = 0;
  if (!(settings.by & BY_PID)) wanted.key.pid = 0;
  if (!(settings.by & BY_TID)) wanted.key.tid = 0;
  if (!(settings.by & BY_TASK)) wanted.key.context = 0;
  clear_after_nul(wanted.key.comm);
  wanted.key.file = call->file;
  wanted.key.detail = call->detail;
  wanted.key.target = (__u16)(variant >> VARIANT_TARGET) - 1;
  wanted.key.cpu = (__u16)(variant >> VARIANT_KEY_CPU);
  wanted.key.error = (__u16)(variant >> VARIANT_ERROR);
  return find_row(&wanted);
}

static __always_inline __u64 error_of(const volatile struct site* site, __s64 result) {
  enum { MAX_ERRNO = 4095 };
  if (site->result_size == 0) return ERROR_UNKNOWN;
  if (site->result_size == 4) result = (__s32)result;
  return result < 0 && result >= -MAX_ERRNO ? -result : 0;
}

// Where the number of the call's row stands.
static __always_inline const __u64* row_for(struct thread* thread, struct frame* frame,
                                            __u32 site_number, __s64 result) {
  const volatile struct site* site = site_at(site_number);
  const __u64 target = site->target;
  __u64 variant = (target + 1) << VARIANT_TARGET | (__u64)bpf_get_smp_processor_id() << VARIANT_CPU;
  if (rarely(settings.by & BY_CPU)) variant |= (__u64)frame->cpu << VARIANT_KEY_CPU;
  if (rarely(settings.by & BY_ERRNO)) variant |= error_of(site, result) << VARIANT_ERROR;

  struct cached_row* cached = &thread->cache[target % ROW_CACHE_SIZE];
  bool hit = cached->variant == variant;
  if (rarely(settings.by & BY_FILE) || rarely(settings.detail_mask)) {
    const __u64 file = rarely(settings.by & BY_FILE) ? io_of(frame)->file : 0;
    const __u64 detail = io_of(frame)->detail & rarely(settings.detail_mask);
    hit = hit && cached->file == file && cached->detail == detail;
    cached->file = file;
    cached->detail = detail;
  }
  if (unlikely(!hit)) {
    cached->variant = variant;
    cached->row = look_up_row(thread, cached);
    if (cached->row == NO_ROW) cached->variant = 0;
  }
  return &cached->row;
}
