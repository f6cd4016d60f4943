// The calls under way in one slot. A return is matched to its own frame by its site and its stack
// pointer, so a return that never comes spoils no other sample; the frame is retired, and counted
// as lost, as soon as a later call or return proves that it is over.
#pragma once

#include "core/globals.bpf.h"

#define NO_FRAME MAX_DEPTH

enum { SMALLEST_KERNEL_STACK = 16384 };

// The ways of probing that the slow paths have to tell from the rest.
enum probe {
  BY_OTHER,
  BY_FENTRY,
  BY_KPROBE,
  BY_SESSION,
  BY_TASK,  // A span's point that no interrupt can pass.
  BY_GO,
};

// What an entry probe and its return probe agree on.
struct call {
  union {  // As in struct frame.
    __u64 stack_pointer;
    __u64 subject;
  };
  // Whole words, whose values every verifier follows through the stack.
  __u64 caller;
  __u64 site;
  __u64 kind;
  __u64 probe;
};

// A call that has just returned. Its frame is free already, but still holds what it measured.
struct ending {
  __u64 start_ns;
  __u64 ns;
  __s64 result;
  __u32 site;
  __u32 frame_index;
};

// In a build with nothing that makes slots or frames longer, their sizes are constants.
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define MEASUREMENT_BIT(NAME, ...) | FEATURE(NAME)
#define HAS_FIXED_LAYOUT !(ALLOWED_FEATURES & (CALL_KEYS MEASUREMENTS(MEASUREMENT_BIT)))

static __always_inline struct frame* first_frame(struct slot* slot) {
  return (struct frame*)((char*)slot + (HAS_FIXED_LAYOUT ? sizeof *slot : settings.first_frame));
}

// Null past the last frame.
static __always_inline struct frame* frame_at(struct slot* slot, __u64 index) {
  barrier_var(index);
  if (unlikely(index >= settings.max_depth)) return NULL;
  barrier_var(index);  // Or clang works out the address before the check.
  if (HAS_FIXED_LAYOUT) return first_frame(slot) + index;
  // Older verifiers lose the bounds of a product unless the constant is its second operand.
  asm("%0 *= %1" : "+r"(index) : "r"((__u64)settings.frame_size));
  return (struct frame*)((char*)first_frame(slot) + index);
}

// The bytes that a measurement has in the frame.
static __always_inline void* frame_part(struct frame* frame, enum feature measurement) {
  return (char*)frame + settings.frame_parts[measurement];
}

struct span_tally span_tallies[SPAN_TALLIES] = {};

static __always_inline struct span_tally* tally_of(__u32 site) {
  return &span_tallies[site_at(site)->target % SPAN_TALLIES];
}

static __always_inline void tally_unended(const struct frame* frame) {
  if (has(SPANS))
    atomic_add(&tally_of(frame->site)->unended, site_at(frame->site)->kind == SITE_SPAN);
}

// In core/losses.bpf.h.
static int bill_retired(struct slot* slot);

// Frees the frame of a call whose return was not seen, and counts the call as lost. Call
// bill_retired() before the frame is used again.
static __always_inline void retire(struct slot* slot, struct frame* frame, __u32 index,
                                   bool missed) {
  const __u64 start_ns = frame->start_ns;
  frame->start_ns = FRAME_FREE;
  if (start_ns <= FRAME_MUTED) return;
  if (!frame->jumped_away && !missed && !(start_ns & FRAME_IN_DOUBT)) {
    tally_unended(frame);
    return count_loss(LOST_NEVER_RETURNED);
  }
  slot->unbilled = index + 1;
  count_loss(frame->jumped_away ? LOST_END_UNSEEN : LOST_RETURN_MISSED);
}

static __always_inline bool has_other_caller(const struct frame* frame, const struct call* call) {
  return call->caller && frame->caller && frame->caller != call->caller;
}

static __always_inline bool is_same_call(const struct frame* frame, const struct call* call) {
  // A system call can return under a number that has no site.
  const bool one_site = FOR_ONE_SITE && call->kind != SITE_SYSCALL;
  return frame->stack_pointer == call->stack_pointer &&
         (one_site || frame->site == call->site ||
          (call->kind == SITE_SPAN &&
           site_at(frame->site)->target == site_at(call->site)->target)) &&
         !has_other_caller(frame, call);
}

// Whether `frame` must be over, given that `call` is now the innermost. Stacks grow down, and a
// frame at the same address is still live if it made a tail call.
static __always_inline bool is_outlived(const struct frame* frame, const struct call* call) {
  const __u32 kind = site_at(frame->site)->kind;
  if (kind >= SITE_SPAN || call->kind >= SITE_SPAN) return false;
  if (kind != call->kind) return kind < call->kind;
  if (kind == SITE_SYSCALL) return true;
  if (frame->stack_pointer == call->stack_pointer) return has_other_caller(frame, call);
  if (kind == SITE_USER)
    return frame->stack_pointer < call->stack_pointer &&
           (!has(SEVERAL_STACKS) || call->probe == BY_GO);
  // The end of an interrupt runs on the CPU's own stack while the preempt count says "task", and
  // that stack's address says nothing about the task's frames.
  __u64 reach = frame->stack_pointer + SMALLEST_KERNEL_STACK;
  barrier_var(reach);  // Or clang subtracts the two, one of which is a pointer to the verifier.
  return frame->stack_pointer < call->stack_pointer && call->stack_pointer < reach;
}

static __always_inline void retire_outlived(struct slot* slot, struct frame* frame, __u32 index) {
  retire(slot, frame, index, !(site_at(frame->site)->flags & SITE_MAY_UNWIND));
}

// Lowers the depth past free frames.
static __noinline int trim_frames(struct slot* slot) {
#pragma nounroll
  for (__u32 i = 0; i < settings.max_depth; i++) {
    const struct frame* top = frame_at(slot, (__u64)READ_ONCE(slot->depth) - 1);
    if (!top || top->start_ns != FRAME_FREE) break;
    slot->depth--;
  }
  return 0;
}

// The loops over frames leave their answer in the slot. As a result it would be another constant
// for each frame, and the verifier would follow all that comes after once for each.

// Retires what the entry of `call` proves to be over, and takes the first free frame, if any.
static __noinline struct frame* make_room(struct slot* slot, const struct call* call) {
  slot->found = NO_FRAME;
#pragma nounroll
  for (__u32 i = 0; i < settings.max_depth && i < slot->depth; i++) {
    struct frame* frame = frame_at(slot, i);
    if (!frame) break;
    if (is_same_call(frame, call) || is_outlived(frame, call)) retire_outlived(slot, frame, i);
    if (frame->start_ns == FRAME_FREE && READ_ONCE(slot->found) == NO_FRAME) slot->found = i;
  }
  bill_retired(slot);
  trim_frames(slot);
  if (READ_ONCE(slot->found) >= slot->depth) slot->found = slot->depth;
  struct frame* frame = frame_at(slot, READ_ONCE(slot->found));
  if (frame && slot->found == slot->depth) slot->depth++;
  return frame;
}

static __always_inline bool is_returning(const struct frame* frame, const struct call* call) {
  if (frame->start_ns == FRAME_FREE) return false;
  if (is_same_call(frame, call)) return true;
  return call->kind == SITE_SYSCALL && site_at(frame->site)->flags & SITE_CHANGES_NUMBER;
}

static __noinline __u32 find_frame(struct slot* slot, const struct call* call) {
  slot->found = NO_FRAME;
#pragma nounroll
  for (__u32 i = 0; i < settings.max_depth && i < slot->depth; i++) {
    const struct frame* frame = frame_at(slot, i);
    if (frame && is_returning(frame, call)) slot->found = i;
  }
  return READ_ONCE(slot->found);
}

// Finds the frame of `call`, and retires what the return of `call` proves to be over.
static __noinline __u32 unwind_to(struct slot* slot, const struct call* call) {
  slot->found = NO_FRAME;
#pragma nounroll
  for (__u32 i = 0; i < settings.max_depth && i < slot->depth; i++) {
    struct frame* frame = frame_at(slot, i);
    if (!frame) break;
    if (is_returning(frame, call)) {
      slot->found = i;
    } else if (is_outlived(frame, call)) {
      retire_outlived(slot, frame, i);
    }
  }
  bill_retired(slot);
  trim_frames(slot);
  return READ_ONCE(slot->found);
}

// Counts every call of an owner that is gone as lost.
static __noinline int retire_all(struct slot* slot) {
#pragma nounroll
  for (__u32 i = 0; i < settings.max_depth && i < slot->depth; i++) {
    struct frame* frame = frame_at(slot, i);
    if (frame) retire(slot, frame, i, site_at(frame->site)->flags & SITE_MAY_MISS_RETURN);
  }
  bill_retired(slot);
  slot->depth = 0;
  return 0;
}
