// Gives the stack at which the current thread goes to sleep an id, and sends it to user space the
// first time. Unlike a stack-id map, this loses nothing to collisions, and lets user space unwind
// code that has no frame pointers.
#pragma once

#include <bpf/bpf_tracing.h>

#include "core/kernel_locks.bpf.h"
#include "measure/arguments.bpf.h"
#include "measure/stack_layouts.bpf.h"

struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __type(key, __u64);
  __type(value, __u8);
} sent_stacks SEC(".maps");

static __noinline int copy_user_stack(struct stack_event* event,
                                      const bpf_user_pt_regs_t* registers) {
  enum { PIECE = 256 };
  bpf_probe_read_kernel(
      event->registers,
      sizeof *registers < sizeof event->registers ? sizeof *registers : sizeof event->registers,
      registers);
  const char* top = (const char*)read_word(&registers->sp);
  // In pieces, because the stack may end before the buffer does.
#pragma nounroll
  for (__u32 at = 0; at < USER_STACK_SIZE; at += PIECE) {
    if (bpf_probe_read_user(event->user + at, PIECE, top + at) != 0) break;
    event->user_size = at + PIECE;
  }
  return 0;
}

// `registers` is null for the kernel's part alone, and `scratch` for the user's. False if there is
// no room.
static __noinline bool send_stack(__u64 id, const struct stack_scratch* scratch,
                                  const bpf_user_pt_regs_t* registers) {
  if (bpf_map_lookup_elem(&sent_stacks, &id)) return true;
  // The last quarter of the room is for the kernel's parts, of which there are few.
  if (registers && state.user_stacks >= MAX_STACKS / 4 * 3) return false;
  struct stack_event* event = reserve_event(sizeof *event);
  if (!event) return false;
  const __u8 sent = 1;
  const int result = insert_new(&sent_stacks, &id, &sent);
  if (result != 0) {
    bpf_ringbuf_discard(event, BPF_RB_NO_WAKEUP);
    return result == -EEXIST;
  }
  event->type = EVENT_STACK;
  event->id = id;
  event->pid = current_pid(current_task());
  event->kernel_frames = scratch ? scratch->frames : 0;
  event->user_size = 0;
  if (scratch) bpf_probe_read_kernel(event->kernel, sizeof event->kernel, scratch->kernel);
  if (registers) {
    atomic_add(&state.user_stacks, 1);
    copy_user_stack(event, registers);
  }
  bpf_ringbuf_submit(event, 0);
  return true;
}

// Tells apart callers whose frames have one size, by what may be return addresses near the top of
// the stack: words that point into the program, or near the instruction, which is mostly in libc.
static __noinline __u64 hash_callers(struct stack_scratch* scratch,
                                     const bpf_user_pt_regs_t* registers) {
  enum { NEAR = 1 << 21, WORDS = 32 };
#if defined(__TARGET_ARCH_x86)
  const unsigned long* counter = &registers->ip;
#else
  const __u64* counter = &registers->pc;
#endif
  const __u64 instruction = has(UNTYPED_REGISTERS) ? read_word(counter) : *counter;
  const __u64 top = has(UNTYPED_REGISTERS) ? read_word(&registers->sp) : registers->sp;
  bpf_probe_read_user(scratch->raw, WORDS * sizeof(__u64), (void*)top);
  struct task_struct* task = current_task();
  struct mm_struct* memory = current_field(task, mm);
  const __u64 start = field_of(has_typed_task(), memory, start_code);
  const __u64 size = field_of(has_typed_task(), memory, end_code) - start;
  __u64 hash = mix(mix(instruction, top), raw_pid(task));
#pragma unroll
  for (__u32 i = 0; i < WORDS; i++) {
    const __u64 word = scratch->raw[i];
    if (word - start < size || word - instruction + NEAR / 2 < NEAR) hash = mix(hash, word);
  }
  return hash;
}

// 0 if there is no room.
static __noinline __u64 current_stack(void* ctx) {
  struct stack_scratch* scratch = this_cpu_scratch();
  if (!scratch) return 0;
  const bpf_user_pt_regs_t* registers = user_registers();
  const bool has_user_part = !(current_field(current_task(), flags) & PF_KTHREAD);
  const __u64 caller = has_user_part ? hash_callers(scratch, registers) : bpf_get_current_task();
  const __u32 index = (scramble(caller) >> 32) % STACK_LAYOUTS;
  struct stack_layout* known = bpf_map_lookup_elem(&stack_layouts, &index);
  if (!known) return 0;
  scratch->bottom = (__u64)ctx;
  const __u64 recalled = recall_stack(scratch, known, caller);
  if (recalled) return recalled;

  const long size = bpf_get_stack(ctx, scratch->kernel, sizeof scratch->kernel, 0);
  if (size <= 0) return 0;
  scratch->frames = (__u64)size / sizeof scratch->kernel[0];
  __u64 kernel_id = 1;
  for (int i = 0; i < KERNEL_FRAMES; i++) kernel_id = mix(kernel_id, scratch->kernel[i]);
  const __u64 id = has_user_part ? mix(kernel_id, caller) : kernel_id;
  if (send_stack(id, scratch, has_user_part ? registers : NULL)) {
    // Through memory, because the verifier allows no arithmetic on a typed pointer.
    scratch->raw_words = (__u64)registers;
    learn_stack(scratch, known, caller, id, READ_ONCE(scratch->raw_words));
    return id;
  }
  if (!has_user_part) return 0;
  atomic_add(&state.dropped_waits, 1);
  return send_stack(kernel_id, scratch, NULL) ? kernel_id : 0;
}
