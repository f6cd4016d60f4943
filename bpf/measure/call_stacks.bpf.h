// Gives the stack from which a call is made an id, and sends it to user space the first time.
//
// Few programs keep frame pointers, so the user's part is unwound by rules, which user space works
// out from the call frame information as it learns which instructions need them. A stack that gets
// to an instruction with no rule yet is sent with a copy of the rest. Its id is then a hash of the
// words in that copy that may be return addresses.
//
// Ids and rules go by what the code is, and not by its addresses, so that each run of a program has
// the same. User space knows that only for the frame at which the unwinding stopped. It gives the
// rules for the frames beyond by their addresses, and those are filed anew when they are first
// used. Two plug-ins with the same code that are loaded in turn at one address read as the first.
#pragma once

#include "core/events.bpf.h"
#include "core/slots.bpf.h"
#include "measure/address_space.bpf.h"
#include "measure/arguments.bpf.h"
#include "measure/texts.bpf.h"

struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(map_flags, BPF_F_MMAPABLE);
  __type(key, __u32);
  __type(value, struct learnt_rule);
} unwind_rules SEC(".maps");

struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __type(key, __u64);
  __type(value, __u8);
} sent_call_stacks SEC(".maps");

// All ones if `distance` is below `limit`, and else 0, with no branch for the verifier to follow.
static __always_inline __u64 mask_if_below(__u64 distance, __u64 limit) {
  __s64 sign = (__s64)((distance - limit) & ~distance);
  barrier_var(sign);
  return sign >> 63;
}

// Adds a frame to the stack's id. Its code is known by the program, by its distance from the start
// of that or of the libraries, and, since those can be laid out in another way, by its bytes.
static __always_inline void identify_code(struct walk* walk, __u64 address) {
  struct call_stack* stack = &walk->stack;
  __u64 bytes[2];
  if (bpf_probe_read_user(bytes, sizeof bytes, (char*)address - sizeof bytes) != 0)
    bytes[0] = stack->space;
  const __u64 in_program = mask_if_below(address - walk->code_start, walk->code_size);
  const __u64 base = (walk->code_start & in_program) | (walk->libraries & ~in_program);
  stack->code = mix(mix(mix(walk->program, address - base), bytes[0]), bytes[1]);
  stack->id = mix(stack->id, stack->code);
}

// A return probe has swapped `*address` for its trampoline's, as in real_return_address(). This
// looks at one entry of the kernel's list, which is in the order of the stack. False if it has
// passed over one.
static __always_inline bool undo_swap(struct walk* walk, __u64* address, __u64 stack_pointer) {
  struct return_instance* swapped = walk->swapped;
  if (!bpf_core_field_exists(swapped->stack) || *address != walk->trampoline || !swapped)
    return true;
  walk->swapped = BPF_CORE_READ(swapped, next);
  *address = BPF_CORE_READ(swapped, orig_ret_vaddr);
  return BPF_CORE_READ(swapped, stack) >= stack_pointer;
}

// Adds the caller of the stack's last frame. False if there is none, or no more room.
static __always_inline bool step_out(struct walk* walk, struct unwind_rule rule) {
  struct call_stack* stack = &walk->stack;
  stack->end = rule.kind == UNWIND_DONE ? STACK_WHOLE : STACK_CUT;
  if (rule.kind >= UNWIND_DONE) return false;
  const __u64 frame =
      (rule.kind == UNWIND_BY_FRAME_POINTER ? stack->frame_pointer : stack->stack_pointer) +
      rule.frame_offset;
  __u64 address = stack->link;
  if (rule.return_offset)
    bpf_probe_read_user(&address, sizeof address, (char*)frame + rule.return_offset);
  address &= CODE_ADDRESS_MASK;
  if (!undo_swap(walk, &address, frame - RETURN_ADDRESS_SIZE)) return true;
  if (rule.frame_pointer_offset) {
    bpf_probe_read_user(&stack->frame_pointer, sizeof(__u64),
                        (char*)frame + rule.frame_pointer_offset);
  }
  __u64 count = READ_ONCE(stack->user_frames);
  barrier_var(count);
  if (address == 0 || frame < stack->stack_pointer || count >= USER_FRAMES) return false;
  stack->user[count] = address;
  stack->user_frames = count + 1;
  stack->stack_pointer = frame;
  stack->link = 0;
  identify_code(walk, address);
  return true;
}

static __always_inline bool find_rule(__u64 key, struct learnt_rule* entry) {
#pragma nounroll
  for (__u32 way = 0; way < UNWIND_WAYS; way++) {
    const __u32 place = rule_place(key, way);
    const struct learnt_rule* learnt = bpf_map_lookup_elem(&unwind_rules, &place);
    if (!learnt) break;
    entry->words[0] = READ_ONCE(learnt->words[0]);
    entry->words[1] = READ_ONCE(learnt->words[1]);
    if (rule_check(key, entry) == learnt->check) return true;
  }
  return false;
}

static __always_inline void file_rule(__u64 key, struct learnt_rule* entry) {
  const __u32 place = rule_place(key, bpf_get_prandom_u32() % UNWIND_WAYS);
  struct learnt_rule* learnt = bpf_map_lookup_elem(&unwind_rules, &place);
  entry->check = rule_check(key, entry);
  if (learnt) *learnt = *entry;
}

// These two take a walk by its index. They are global, so that the verifier follows them once.

// `pushed` is what a function has put on its stack at its entry's probe, which then needs no rule.
// It is negative anywhere else.
__noinline int unwind_frame(__u32 index, int pushed) {
  struct walk* walk = has(CALL_STACKS) ? bpf_map_lookup_elem(&walks, &index) : NULL;
  if (!walk) return false;
  struct call_stack* stack = &walk->stack;
  struct learnt_rule entry = {.rule = {.frame_offset = pushed + RETURN_ADDRESS_SIZE,
                                       .return_offset = -RETURN_ADDRESS_SIZE}};
  const __u64 last = (stack->user_frames - 1) & (USER_FRAMES - 1);
  stack->end = STACK_UNLEARNT;
  if ((pushed < 0 || last != 0) && !find_rule(stack->code, &entry)) {
    // A return address is just past its call.
    const __u64 instruction = stack->user[last] - (last + USER_FRAMES - 1) / USER_FRAMES;
    if (!find_rule(mix(stack->space, instruction), &entry)) return false;
    file_rule(stack->code, &entry);
  }
  return step_out(walk, entry.rule);
}

// Adds to the stack's id those words of one piece that point into the program, or near the last
// frame, as the libraries are, but not into the stack. False if the stack ends before the piece.
__noinline int hash_piece(__u32 index, __u32 offset) {
  enum { NEAR_CODE = 1 << 25, NEAR_STACK = 1 << 20 };
  struct walk* walk = has(CALL_STACKS) ? bpf_map_lookup_elem(&walks, &index) : NULL;
  if (!walk) return false;
  struct call_stack* stack = &walk->stack;
  __u64* words = (__u64*)walk->path.text;
  const __u64 top = stack->stack_pointer;
  // What lies below the stack pointer in the first piece is left out.
  __u64 size = STACK_PIECE - (offset ? 0 : top % STACK_PIECE);
  barrier_var(size);
  if (offset == 0) clear_words(words, STACK_PIECE / sizeof *words);
  const __u64 from = offset ? top / STACK_PIECE * STACK_PIECE + offset : top;
  if (size > STACK_PIECE || bpf_probe_read_user(words, size, (void*)from) != 0) return false;
  const __u64 start = walk->code_start, length = walk->code_size;
  const __u64 last = stack->user[(stack->user_frames - 1) & (USER_FRAMES - 1)];
  const __u64 near = NEAR_CODE & ~mask_if_below(last - start, length);
#pragma nounroll
  for (__u32 i = 0; i < STACK_PIECE / sizeof *words; i++) {
    const __u64 word = words[i] & CODE_ADDRESS_MASK;
    const __u64 is_code = mask_if_below(word - start, length) |
                          (mask_if_below(word - last + NEAR_CODE / 2, near) &
                           ~mask_if_below(word - top + NEAR_STACK / 2, NEAR_STACK));
    stack->id = mix(stack->id, word & is_code);
  }
  return true;
}

static __always_inline void note_space(struct call_stack* stack) {
  stack->space = address_space_id((struct task_struct*)bpf_get_current_task());
  stack->user_frames = 1;
}

static __always_inline void note_program(struct walk* walk) {
  struct task_struct* task = (struct task_struct*)bpf_get_current_task();
  struct mm_struct* memory = BPF_CORE_READ(task, mm);
  struct inode* inode = BPF_CORE_READ(memory, exe_file, f_inode);
  walk->code_start = BPF_CORE_READ(memory, start_code);
  walk->code_size = BPF_CORE_READ(memory, end_code) - walk->code_start;
  walk->libraries = BPF_CORE_READ(memory, mmap_base);
  walk->program =
      mix(mix(mix(walk->code_size, BPF_CORE_READ(inode, i_sb, s_dev)), BPF_CORE_READ(inode, i_ino)),
          BPF_CORE_READ(inode, i_generation));
  if (!bpf_core_field_exists(task->utask)) return;
  walk->trampoline = BPF_CORE_READ(memory, uprobes_state.xol_area, vaddr);
  walk->swapped = BPF_CORE_READ(task, utask, return_instances);
}

static __noinline int unwind_user_part(struct walk* walk, const bpf_user_pt_regs_t* registers,
                                       __u32 frames, int pushed) {
  enum { SPARE_STEPS = 4 };
  struct call_stack* stack = &walk->stack;
#if defined(__TARGET_ARCH_x86)
  stack->user[0] = read_word(&registers->ip);
  stack->frame_pointer = read_word(&registers->bp);
#else
  stack->user[0] = read_word(&registers->pc);
  stack->frame_pointer = read_word(&registers->regs[29]);
  stack->link = read_word(&registers->regs[30]);
#endif
  stack->stack_pointer = read_word(&registers->sp);
  if (stack->user[0] == 0) return 0;  // A worker of io_uring, say, which never runs in user mode.
  note_space(stack);
  note_program(walk);
  identify_code(walk, stack->user[0]);
  stack->end = STACK_CUT;
  if (stack->stack_pointer >> 32 == 0) return 0;  // A 32-bit program.
  // Some steps add no frame.
#pragma nounroll
  for (__u32 i = 0; i < USER_FRAMES && i < frames + SPARE_STEPS; i++) {
    if (READ_ONCE(stack->user_frames) >= frames || !unwind_frame(walk->index, pushed)) break;
  }
  if (READ_ONCE(stack->end) != STACK_UNLEARNT) return 0;
  stack->id = mix(mix(stack->id, stack->space), stack->stack_pointer);
#pragma nounroll
  for (__u32 at = 0; at < USER_STACK_SIZE && hash_piece(walk->index, at); at += STACK_PIECE) {
  }
  return 0;
}

// Null if there is no room.
static __always_inline struct call_stack* reserve_copy(const struct call_stack* stack) {
  struct copied_call_stack* event = reserve_event(sizeof *event);
  if (!event) return NULL;
  event->size = 0;
  // In pieces that each lie in one page, because the stack may end before the buffer does.
  const char* first = (const char*)(stack->stack_pointer & -STACK_PIECE);
#pragma nounroll
  for (__u32 at = 0; at < USER_STACK_SIZE; at += STACK_PIECE) {
    if (bpf_probe_read_user(event->bytes + at, STACK_PIECE, first + at) != 0) break;
    event->size = at + STACK_PIECE;
  }
  return &event->stack;
}

// Gives the stack's id, or KEY_GIVEN_UP if there is no room for it. It unlocks the walk.
static __noinline __u64 send_call_stack(struct walk* walk) {
  struct call_stack* stack = &walk->stack;
  __u64 id = stack->id;
  if (!bpf_map_lookup_elem(&sent_call_stacks, &id)) {
    stack->type = EVENT_CALL_STACK;
    stack->pid = current_pid(current_task());
    stack->time_ns = bpf_ktime_get_ns();
    struct call_stack* event =
        stack->end == STACK_UNLEARNT ? reserve_copy(stack) : reserve_event(sizeof *event);
    const __u8 sent = 1;
    const int result = event ? insert_new(&sent_call_stacks, &id, &sent) : -E2BIG;
    if (result != 0 && result != -EEXIST) id = KEY_GIVEN_UP;
    if (event && result == 0) {
      bpf_probe_read_kernel(event, sizeof *event, stack);
      submit_event(event);
    } else if (event) {
      bpf_ringbuf_discard(event, BPF_RB_NO_WAKEUP);
    }
  }
  unlock(&walk->lock);
  return id;
}

static __always_inline struct walk* start_stack(__u32 site, __u64 seed) {
  struct walk* walk = lock_walk();
  if (!walk) return NULL;
  struct call_stack* stack = &walk->stack;
  stack->id = mix(seed, site);
  stack->site = site;
  stack->end = STACK_WHOLE;
  stack->kernel_frames = stack->user_frames = 0;
  stack->kernel_link = stack->link = 0;
  return walk;
}

static __always_inline void unwind_kernel_part(struct call_stack* stack, const void* ctx,
                                               enum convention convention, __u64 frames) {
  barrier_var(frames);
  if (frames == 0 || frames > KERNEL_FRAMES) return;
  const long size = bpf_get_stack((void*)ctx, stack->kernel, frames * sizeof(__u64), 0);
  stack->kernel_frames = size > 0 ? (__u64)size / sizeof(__u64) : 0;
#if !defined(__TARGET_ARCH_x86)
  // The function has no frame yet, so the frame pointers skip its caller.
  if (convention == IN_REGISTERS)
    stack->kernel_link = read_word(&((const bpf_user_pt_regs_t*)ctx)->regs[30]);
#endif
  stack->id = mix(stack->id, stack->kernel_link);
#pragma nounroll
  for (__u32 i = 0; i < KERNEL_FRAMES && i < READ_ONCE(stack->kernel_frames); i++)
    stack->id = mix(stack->id, stack->kernel[i]);
}

static __noinline __u64 take_call_stack(const struct slot* slot, __u32 site,
                                        const volatile struct value_recipe* recipe,
                                        const void* arguments, enum convention convention) {
  const __u32 frames = recipe->stack.user_frames;
  struct walk* walk = start_stack(site, frames);
  if (!walk) return KEY_GIVEN_UP;
  if (convention == IN_FENTRY || convention == IN_REGISTERS || convention == IN_TRACEPOINT)
    unwind_kernel_part(&walk->stack, arguments, convention, recipe->stack.kernel_frames);
  if (convention == IN_USER_REGISTERS) {
    unwind_user_part(walk, arguments, frames, recipe->stack.pushed);
  } else if (frames && slot->task.context == IN_TASK &&
             !(current_field(current_task(), flags) & PF_KTHREAD)) {
    unwind_user_part(walk, user_registers(), frames, -1);
  }
  return send_call_stack(walk);
}

// An address in a program goes to user space as a stack of one frame, to get its name.
static __always_inline __u64 take_symbol(__u32 site, __u64 address) {
  struct walk* walk = start_stack(site, ~0ULL);
  if (!walk) return KEY_GIVEN_UP;
  walk->stack.user[0] = address;
  note_space(&walk->stack);
  walk->stack.id = mix(mix(walk->stack.id, walk->stack.space), address);
  return send_call_stack(walk);
}
