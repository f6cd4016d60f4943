// Gives the stack at which the current thread goes to sleep an id, and sends it to user space the
// first time. Unlike a stack-id map, this loses nothing to collisions, and lets user space unwind
// code that has no frame pointers.
#pragma once

#include <bpf/bpf_tracing.h>

#include "core/kernel_locks.bpf.h"

struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __type(key, __u64);
  __type(value, __u8);
} sent_stacks SEC(".maps");

struct stack_scratch {
  __u64 kernel[KERNEL_FRAMES];
  __u64 frames;
  __u64 user_top[32];
};

// The scheduler runs with interrupts off, so nothing else uses a CPU's.
struct {
  __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
  __uint(max_entries, 1);
  __type(key, __u32);
  __type(value, struct stack_scratch);
} stack_scratch SEC(".maps");

static __always_inline char* kernel_stack(void) {
  struct task_struct* task = (struct task_struct*)bpf_get_current_task();
  return BPF_CORE_READ(task, stack);
}

// Without bpf_task_pt_regs(), this runs for a moment before the trace. The place depends on the
// size of a stack and on its padding, which vary with the kernel's configuration.
SEC("raw_tp/sys_enter")
int find_user_registers(__u64* ctx) {
  state.registers_offset = ctx[0] - (__u64)kernel_stack();
  return 0;
}

static __always_inline const bpf_user_pt_regs_t* user_registers(void) {
  if (!has(UNTYPED_REGISTERS)) return (void*)bpf_task_pt_regs(bpf_get_current_task_btf());
  return (void*)(kernel_stack() + state.registers_offset);
}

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

// `registers` is null for the kernel's part alone. False if there is no room.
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
  event->kernel_frames = scratch->frames;
  event->user_size = 0;
  bpf_probe_read_kernel(event->kernel, sizeof event->kernel, scratch->kernel);
  if (registers) {
    atomic_add(&state.user_stacks, 1);
    copy_user_stack(event, registers);
  }
  bpf_ringbuf_submit(event, 0);
  return true;
}

// Tells apart callers whose frames have one size, by what may be return addresses near the top of
// the stack: words that point into the program, or near `instruction`, which is mostly in libc.
static __noinline __u64 hash_callers(struct stack_scratch* scratch, __u64 instruction, __u64 top) {
  enum { NEAR = 1 << 21 };
  struct task_struct* task = (struct task_struct*)bpf_get_current_task();
  const __u64 start = BPF_CORE_READ(task, mm, start_code);
  const __u64 size = BPF_CORE_READ(task, mm, end_code) - start;
  bpf_probe_read_user(scratch->user_top, sizeof scratch->user_top, (void*)top);
  __u64 hash = mix(instruction, top);
#pragma nounroll
  for (__u32 i = 0; i < sizeof scratch->user_top / sizeof(__u64); i++) {
    const __u64 word = scratch->user_top[i];
    if (word - start < size || word - instruction + NEAR / 2 < NEAR) hash = mix(hash, word);
  }
  return hash;
}

// 0 if there is no room.
static __noinline __u64 current_stack(void* ctx) {
  const __u32 only = 0;
  struct stack_scratch* scratch = bpf_map_lookup_elem(&stack_scratch, &only);
  if (!scratch) return 0;
  const long size = bpf_get_stack(ctx, scratch->kernel, sizeof scratch->kernel, 0);
  if (size <= 0) return 0;
  scratch->frames = (__u64)size / sizeof scratch->kernel[0];
  __u64 kernel_id = 1;
  for (int i = 0; i < KERNEL_FRAMES; i++) kernel_id = mix(kernel_id, scratch->kernel[i]);

  if (!(current_field(current_task(), flags) & PF_KTHREAD)) {
    const bpf_user_pt_regs_t* registers = user_registers();
#if defined(__TARGET_ARCH_x86)
    const __u64 instruction = read_word(&registers->ip);
#else
    const __u64 instruction = read_word(&registers->pc);
#endif
    const __u64 id = mix(mix(kernel_id, bpf_get_current_pid_tgid() >> 32),
                         hash_callers(scratch, instruction, read_word(&registers->sp)));
    if (send_stack(id, scratch, registers)) return id;
    atomic_add(&state.dropped_waits, 1);
  }
  return send_stack(kernel_id, scratch, NULL) ? kernel_id : 0;
}
