// The calls under way in one slot. A return is matched to its own frame by its mark, so a return
// that never comes spoils no other sample; the frame is retired, and counted as lost, as soon as a
// later call or return proves that it is over.
#pragma once

#include "core/globals.bpf.h"

#define NO_FRAME MAX_DEPTH

enum { SMALLEST_KERNEL_STACK = 16384 };

// What an entry probe and its return probe agree on.
struct call {
  __u64 mark;
  __u32 site;
  __u32 caller;
  __u32 kind;
};

static __always_inline struct frame* first_frame(struct thread* thread) {
  return (struct frame*)((char*)thread + usually(sizeof *thread, settings.first_frame));
}

// Null past the last frame.
static __always_inline struct frame* frame_at(struct thread* thread, __u64 index) {
  barrier_var(index);
  if (unlikely(index >= settings.max_depth)) return NULL;
  barrier_var(index);  // Or clang works out the address before the check.
  return (struct frame*)((char*)first_frame(thread) +
                         index * usually(sizeof(struct frame), settings.frame_size));
}

static __always_inline struct io* io_of(struct frame* frame) {
  return (struct io*)(frame + 1);
}

static __always_inline struct frame_times* frame_times_of(struct frame* frame) {
  return (struct frame_times*)(io_of(frame) + 1);
}

static __always_inline void retire(struct frame* frame, bool missed) {
  const __u64 start_ns = frame->start_ns;
  frame->start_ns = FRAME_FREE;
  if (start_ns <= FRAME_MUTED) return;
  if (frame->jumped_away && site_at(frame->site)->kind == SITE_USER)
    return count_loss(LOST_END_UNSEEN);
  count_loss(missed ? LOST_RETURN_MISSED : LOST_NEVER_RETURNED);
}

static __always_inline bool is_same_call(const struct frame* frame, const struct call* call) {
  return frame->mark == call->mark && frame->site == call->site &&
         (call->kind != SITE_USER || !frame->caller || frame->caller == call->caller);
}

// Whether `frame` must be over, given that `call` is now the innermost. Stacks grow down, and a
// frame at the same address is still live if it made a tail call.
static __always_inline bool is_outlived(const struct frame* frame, const struct call* call) {
  const __u32 kind = site_at(frame->site)->kind;
  if (kind >= SITE_SPAN || call->kind >= SITE_SPAN) return false;
  if (kind != call->kind) return kind < call->kind;
  if (kind == SITE_SYSCALL) return true;
  if (frame->mark == call->mark)
    return frame->caller && call->caller && frame->caller != call->caller;
  if (kind == SITE_USER) return frame->mark < call->mark && !rarely(settings.several_stacks);
  // The end of an interrupt runs on the CPU's own stack while the preempt count says "task", and
  // that stack's address says nothing about the task's frames.
  __u64 reach = frame->mark + SMALLEST_KERNEL_STACK;
  barrier_var(reach);  // Or clang subtracts the marks, one of which is a pointer to the verifier.
  return frame->mark < call->mark && call->mark < reach;
}

static __always_inline void retire_outlived(struct frame* frame) {
  retire(frame, !(site_at(frame->site)->flags & SITE_MAY_UNWIND));
}

// Lowers the depth past free frames.
static __noinline int trim_frames(struct thread* thread) {
#pragma nounroll
  for (__u32 i = 0; i < settings.max_depth; i++) {
    const struct frame* top = frame_at(thread, (__u64)READ_ONCE(thread->depth) - 1);
    if (!top || top->start_ns != FRAME_FREE) break;
    thread->depth--;
  }
  return 0;
}

// The loops over frames leave their answer in the slot. As a result it would be another constant
// for each frame, and the verifier would follow all that comes after once for each.

// Retires what the entry of `call` proves to be over, and takes the first free frame, if any.
static __noinline struct frame* make_room(struct thread* thread, const struct call* call) {
  thread->found = NO_FRAME;
#pragma nounroll
  for (__u32 i = 0; i < settings.max_depth && i < thread->depth; i++) {
    struct frame* frame = frame_at(thread, i);
    if (!frame) break;
    if (is_same_call(frame, call) || is_outlived(frame, call)) retire_outlived(frame);
    if (frame->start_ns == FRAME_FREE && READ_ONCE(thread->found) == NO_FRAME) thread->found = i;
  }
  trim_frames(thread);
  if (READ_ONCE(thread->found) >= thread->depth) thread->found = thread->depth;
  struct frame* frame = frame_at(thread, READ_ONCE(thread->found));
  if (frame && thread->found == thread->depth) thread->depth++;
  return frame;
}

static __always_inline bool is_returning(const struct frame* frame, const struct call* call) {
  if (frame->start_ns == FRAME_FREE) return false;
  if (is_same_call(frame, call)) return true;
  return call->kind == SITE_SYSCALL && site_at(frame->site)->flags & SITE_CHANGES_NUMBER;
}

static __noinline __u32 find_frame(struct thread* thread, const struct call* call) {
  thread->found = NO_FRAME;
#pragma nounroll
  for (__u32 i = 0; i < settings.max_depth && i < thread->depth; i++) {
    const struct frame* frame = frame_at(thread, i);
    if (frame && is_returning(frame, call)) thread->found = i;
  }
  return READ_ONCE(thread->found);
}

// The same, and it retires what the return of `call` proves to be over.
static __noinline __u32 unwind_to(struct thread* thread, const struct call* call) {
  thread->found = NO_FRAME;
#pragma nounroll
  for (__u32 i = 0; i < settings.max_depth && i < thread->depth; i++) {
    struct frame* frame = frame_at(thread, i);
    if (!frame) break;
    if (is_returning(frame, call)) {
      thread->found = i;
    } else if (is_outlived(frame, call)) {
      retire_outlived(frame);
    }
  }
  trim_frames(thread);
  return READ_ONCE(thread->found);
}

// For an owner that is gone.
static __noinline int retire_all(struct thread* thread) {
#pragma nounroll
  for (__u32 i = 0; i < settings.max_depth && i < thread->depth; i++) {
    struct frame* frame = frame_at(thread, i);
    if (frame) retire(frame, site_at(frame->site)->flags & SITE_MAY_MISS_RETURN);
  }
  thread->depth = 0;
  return 0;
}
