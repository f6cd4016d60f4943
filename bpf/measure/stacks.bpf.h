// Gives the current thread's stack an id, and sends it to user space the first
// time. Unlike a stack-id map, this loses nothing to collisions, and lets user space unwind
// code that has no frame pointers.
#pragma once

#include <bpf/bpf_tracing.h>

#include "core/events.bpf.h"
#include "core/slots.bpf.h"
#include "measure/address_space.bpf.h"
#include "measure/arguments.bpf.h"
#include "measure/stack_layouts.bpf.h"
#include "syscall_numbers.h"

struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __type(key, __u64);
  __type(value, __u8);
} sent_stacks SEC(".maps");

#define KERNEL_STACK_EVENT_SIZE __builtin_offsetof(struct stack_event, user)

static __always_inline bool has_user_part(void) {
  return !(current_field(current_task(), flags) & PF_KTHREAD);
}

// -1 outside a system call, and in one of a 32-bit program.
static __always_inline __u32 current_syscall(const void* registers) {
  return has_user_part() && !in_compat_syscall() ? syscall_number(registers) : -1;
}

// The kernel's list has the innermost call first.
static __always_inline void copy_swapped_returns(struct user_stack* stack,
                                                 struct task_struct* task) {
  stack->trampoline = 0;
  if (!bpf_core_field_exists(task->utask)) return;
  struct return_instance* swapped = BPF_CORE_READ(task, utask, return_instances);
  stack->trampoline = BPF_CORE_READ(task, mm, uprobes_state.xol_area, vaddr);
#pragma nounroll
  for (int i = 0; i < SWAPPED_RETURNS; i++) {
    stack->swapped[i].stack_pointer = BPF_CORE_READ(swapped, stack);
    stack->swapped[i].address = BPF_CORE_READ(swapped, orig_ret_vaddr);
    swapped = BPF_CORE_READ(swapped, next);
  }
}

// Fills in all but the bytes.
static __always_inline void describe_user_stack(struct user_stack* stack,
                                                const bpf_user_pt_regs_t* registers) {
  struct task_struct* task = (struct task_struct*)bpf_get_current_task();
  stack->space = address_space_id(task);
  copy_swapped_returns(stack, task);
  bpf_probe_read_kernel(
      stack->registers,
      sizeof *registers < sizeof stack->registers ? sizeof *registers : sizeof stack->registers,
      registers);
}

static __always_inline int copy_user_stack(struct user_stack* stack,
                                           const bpf_user_pt_regs_t* registers) {
  enum { PAGE = 4096 };
  describe_user_stack(stack, registers);
  // A page at a time, because the stack may end before the buffer does.
  const __u64 top = read_word(&registers->sp);
  __u64 size = PAGE - top % PAGE;
  barrier_var(size);
  stack->size = 0;
  if (size > PAGE || bpf_probe_read_user(stack->bytes, size, (void*)top) != 0) return 0;
#pragma nounroll
  for (int page = 1; page < DEEP_STACK_SIZE / PAGE; page++) {
    if (bpf_probe_read_user(stack->bytes + size, PAGE, (char*)top + size) != 0) break;
    size += PAGE;
  }
  stack->size = size;
  return 0;
}

static __always_inline bool submit_stack(struct stack_event* event, __u64 id,
                                         const struct stack_scratch* scratch) {
  const __u8 sent = 1;
  const int result = insert_new(&sent_stacks, &id, &sent);
  if (result != 0) {
    bpf_ringbuf_discard(event, BPF_RB_NO_WAKEUP);
    return result == -EEXIST;
  }
  event->type = EVENT_STACK;
  event->id = id;
  event->time_ns = bpf_ktime_get_ns();
  event->pid = current_pid(current_task());
  event->kernel_frames = scratch ? scratch->frames : 0;
  if (scratch) bpf_probe_read_kernel(event->kernel, sizeof event->kernel, scratch->kernel);
  submit_event(event);
  return true;
}

// These two are false if there is no room.

static __noinline bool send_kernel_stack(__u64 id, const struct stack_scratch* scratch) {
  if (bpf_map_lookup_elem(&sent_stacks, &id)) return true;
  struct stack_event* event = reserve_event(KERNEL_STACK_EVENT_SIZE);
  return event && submit_stack(event, id, scratch);
}

// `scratch` is null for the user's part alone. `*sent` counts such stacks, up to `limit`.
static __noinline bool send_stack(__u64 id, const struct stack_scratch* scratch,
                                  const bpf_user_pt_regs_t* registers, __u32* sent, __u32 limit) {
  if (bpf_map_lookup_elem(&sent_stacks, &id)) return true;
  struct stack_event* event = *sent < limit ? reserve_event(sizeof *event) : NULL;
  if (!event) return false;
  atomic_add(sent, 1);
  copy_user_stack(&event->user, registers);
  return submit_stack(event, id, scratch);
}

// Tells callers apart by what may be return addresses among the top `count` words of the stack:
// those that point into the program, or near the instruction, which is mostly in libc. `words` is
// for its own use. `by_depth` is all ones if the stack's depth is to count too, and else 0.
static __noinline __u64 hash_callers(__u64* words, const bpf_user_pt_regs_t* registers, __u64 count,
                                     __u64 by_depth) {
  enum { NEAR = 1 << 21 };
#define register_value(name) \
  (has(UNTYPED_REGISTERS) ? read_word(&registers->name) : registers->name)
#if defined(__TARGET_ARCH_x86)
  const __u64 instruction = register_value(ip);
  const __u64 link = 0;
#else
  const __u64 instruction = register_value(pc);
  const __u64 link = register_value(regs[30]);
#endif
  const __u64 top = register_value(sp);
#undef register_value
  if (count == 1) {
    clear_words(words, CALLER_WORDS);
    bpf_probe_read_user(words, sizeof *words, (void*)top);
  } else {
    bpf_probe_read_user(words, CALLER_WORDS * sizeof *words, (void*)top);
  }
  struct task_struct* task = current_task();
  struct mm_struct* memory = current_field(task, mm);
  const __u64 start = field_of(has_typed_task(), memory, start_code);
  const __u64 size = field_of(has_typed_task(), memory, end_code) - start;
  __u64 hash = mix(mix(instruction + link, top & by_depth), raw_pid(task));
#pragma unroll
  for (__u32 i = 0; i < CALLER_WORDS; i++) {
    const __u64 word = words[i];
    if (word - start < size || word - instruction + NEAR / 2 < NEAR) hash = mix(hash, word);
  }
  return hash;
}

// 0 if there is no room.
static __noinline __u64 current_stack(void* ctx) {
  struct stack_scratch* scratch = this_cpu_scratch();
  if (!scratch) return 0;
  const bpf_user_pt_regs_t* registers = user_registers();
  // A survey sees every process, and unwinds one only to tell what its futex is for.
  const bool is_brief = has(DELAYS) && settings.surveys;
  const bool in_program = is_brief ? current_syscall(registers) == NR_FUTEX : has_user_part();
  const __u64 caller = in_program
                           ? hash_callers(scratch->raw, registers, CALLER_WORDS, ~0ULL)
                           : bpf_get_current_task() + (is_brief ? current_syscall(registers) : 0);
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
  const __u64 id = in_program ? mix(kernel_id, caller) : kernel_id;
  if (in_program ? send_stack(id, scratch, registers, &state.wait_stacks, MAX_WAIT_STACKS)
                 : send_kernel_stack(id, scratch)) {
    // Through memory, because the verifier allows no arithmetic on a typed pointer.
    scratch->raw_words = (__u64)registers;
    learn_stack(scratch, known, caller, id, READ_ONCE(scratch->raw_words));
    return id;
  }
  if (!in_program) return 0;
  atomic_add(&state.dropped_waits, 1);
  return send_kernel_stack(kernel_id, scratch) ? kernel_id : 0;
}
