// The stacks from which calls are made, for the keys caller and stack.
#pragma once

#include "abi/explain.h"
#include "abi/hash.h"

enum { USER_FRAMES = 64, UNWIND_RULES = 32768, UNWIND_WAYS = 2, MAX_CALL_STACKS = 32768 };

// On arm64, pointer authentication signs a return address in the bits above these.
#define CODE_ADDRESS_MASK ((1ULL << 48) - 1)

// Why the user's part has no more frames.
enum stack_end {
  STACK_WHOLE,
  STACK_CUT,
  STACK_UNLEARNT,  // There was no rule for its last frame. A copy of the rest follows.
};

// A stack that has not been seen before.
struct call_stack {
  __u32 type;  // EVENT_CALL_STACK
  __u32 pid;
  __u64 id;
  __u64 space;  // The same for a process and those that it forks, until they execute a program.
  __u64 time_ns;
  __u64 code;  // Of the last of the user's frames; see identify_code().
  __u16 site;
  __u16 end;
  __u16 kernel_frames;
  __u16 user_frames;
  __u64 kernel_link;  // On arm64, the link register at a kprobe; else 0.
  // The registers in the last of the user's frames.
  __u64 stack_pointer;
  __u64 frame_pointer;
  __u64 link;
  __u64 kernel[KERNEL_FRAMES];
  __u64 user[USER_FRAMES];  // The instruction, and then the return addresses.
};

// The copy starts at the stack pointer, rounded down to a piece.
enum { STACK_PIECE = 256 };

struct copied_call_stack {
  struct call_stack stack;
  __u64 size;
  __u8 bytes[USER_STACK_SIZE];
};

enum unwind_kind { UNWIND_BY_STACK_POINTER, UNWIND_BY_FRAME_POINTER, UNWIND_DONE, UNWIND_FAILS };

// How to get from an instruction to its caller. The frame's address is a register plus
// `frame_offset`. The other two offsets are from there, and 0 for a register that is not saved.
struct unwind_rule {
  __u32 kind;
  __s32 frame_offset;
  __s32 return_offset;
  __s32 frame_pointer_offset;
};

// User space writes these while the programs read them, and a torn one fails its check.
struct learnt_rule {
  __u64 check;
  union {
    struct unwind_rule rule;
    __u64 words[2];
  };
};

static inline __attribute__((always_inline)) __u32 rule_place(__u64 key, __u32 way) {
  return (key >> 16 * way) % UNWIND_RULES;
}

// `key` is a call_stack's `code`, or mix() of its space and an instruction.
static inline __attribute__((always_inline)) __u64 rule_check(__u64 key,
                                                              const struct learnt_rule* entry) {
  return mix(mix(key, entry->words[0]), entry->words[1]);
}
