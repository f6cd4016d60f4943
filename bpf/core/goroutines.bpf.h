// Calls that belong to a goroutine. It owns a slot while it is in one, whichever thread runs it.
#pragma once

#include "core/processes.bpf.h"
#include "measure/goroutines.bpf.h"

// Offsets in the runtime's structs `g` and `gobuf`, which its assembly depends on. G_SYSTEM_GUARD
// has all its bits set, except for a system stack.
enum { G_STACK_TOP = 8, G_SYSTEM_GUARD = 24, GOBUF_STACK_POINTER = 0, GOBUF_G = 16 };

static __always_inline __u64 read_user_word(__u64 address) {
  __u64 word = 0;
  bpf_probe_read_user(&word, sizeof word, (void*)address);
  return word;
}

// The address of the runtime's record of the current goroutine.
static __always_inline __u64 goroutine_register(const struct pt_regs* ctx) {
#if defined(__TARGET_ARCH_x86)
  return ctx->r14;
#else
  return ((const bpf_user_pt_regs_t*)ctx)->regs[28];
#endif
}

// The runtime uses a record again for a later goroutine, and so this is not quite an identity.
static __always_inline __u64 goroutine_owner(__u64 record) {
  return hashed_owner(mix(scramble(current_process(0)), record));
}

static __always_inline struct slot* find_goroutine(__u64 record) {
  return state.enabled ? find_slot(goroutine_owner(record)) : NULL;
}

// Goroutines without a slot that are about to pass a function's entry again, which takes them only
// a few instructions. Such a call has been counted as lost already.
struct {
  __uint(type, BPF_MAP_TYPE_LRU_HASH);
  __type(key, __u64);
  __type(value, __u64);
} lost_restarts SEC(".maps");

static __always_inline int note_restart(const struct call* call, __u64 record) {
  struct slot* slot = find_goroutine(record);
  if (slot) {
    goroutine_of(slot)->restarting = call->stack_pointer;
  } else if (state.enabled && state.lost[LOST_NO_ROOM]) {
    const __u64 owner = goroutine_owner(record);
    insert_new(&lost_restarts, &owner, &owner);
  }
  return 0;
}

static __always_inline bool restarts_without_slot(__u64 owner) {
  return state.lost[LOST_NO_ROOM] &&
         with_kernel_lock((int)bpf_map_delete_elem(&lost_restarts, &owner)) == 0;
}

static __noinline int enter_goroutine(struct call* call, const void* registers, __u64 record) {
  if (!state.enabled) return 0;
  const __u64 owner = goroutine_owner(record);
  struct slot* slot = find_slot(owner);
  bool counts = is_chosen(IN_TASK);
  if (!slot) {
    if (restarts_without_slot(owner) || !counts) return 0;
    slot = claim_slot(owner, false);
    if (!slot) return count_own_without_slot(IN_TASK, call->site, LOST_NO_ROOM);
    give_to_process(slot, current_process(0));
    if (follows_threads()) bind_to_thread(slot, read_user_word(record + G_SYSTEM_GUARD) != ~0ULL);
  }
  struct goroutine* own = goroutine_of(slot);
  const bool restarts = own->restarting && own->restarting == call->stack_pointer;
  own->restarting = 0;
  if (restarts) return 0;
  if (counts) refresh_task_keys(slot);
  if (counts) counts = read_arguments(slot, call->site, registers, IN_USER_REGISTERS);
  push_frame(slot, call, counts);
  return 0;
}

// A slot has one thread's keys for all of its calls, so each is billed to the thread it ends on.
static __noinline int leave_goroutine(struct call* call, __s64 result, __u64 record) {
  struct slot* slot = find_goroutine(record);
  if (slot) refresh_task_keys(slot);
  if (slot && leave_slot(slot, call, result)) return 0;
  if (state.enabled && is_chosen(IN_TASK)) count_unmatched(call->site);
  return 0;
}
