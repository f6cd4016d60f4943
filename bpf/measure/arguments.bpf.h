// Where each kind of probe finds a call's arguments.
#pragma once

#include "core/globals.bpf.h"
#include "io_types.h"

// What a return has taken off the stack.
#if defined(__TARGET_ARCH_x86)
enum { RETURN_ADDRESS_SIZE = 8 };
#else
enum { RETURN_ADDRESS_SIZE = 0 };
#endif

// What a probe's pointer to the arguments points at.
enum convention {
  IN_FENTRY,
  IN_REGISTERS,
  IN_SYSCALL,
  IN_COMPAT_SYSCALL,
  // No file is known for these.
  IN_USER_REGISTERS,
  IN_TRACEPOINT,
  NO_ARGUMENTS,
};

#if defined(__TARGET_ARCH_x86)
// The words of struct pt_regs that hold the arguments, 4 bits each, with the first one lowest.
#define WORD_OF(name, argument) (__builtin_offsetof(struct pt_regs, name) / 8 << 4 * (argument))
#define WORDS(a, b, c, d, e, f) \
  (WORD_OF(a, 0) | WORD_OF(b, 1) | WORD_OF(c, 2) | WORD_OF(d, 3) | WORD_OF(e, 4) | WORD_OF(f, 5))

static __always_inline __u64 argument_word(enum convention convention, __u32 index) {
  if (convention == IN_FENTRY) return index;
  __u32 words = WORDS(di, si, dx, cx, r8, r9);
  if (convention == IN_SYSCALL) words = WORDS(di, si, dx, r10, r8, r9);
  if (convention == IN_COMPAT_SYSCALL) words = WORDS(bx, cx, dx, si, di, bp);
  return words >> 4 * index & 0xf;
}
#else
static __always_inline __u64 argument_word(enum convention convention, __u32 index) {
  enum { ORIG_X0 = 34 };  // A system call's result takes the place of its first argument.
  return index == 0 && (convention == IN_SYSCALL || convention == IN_COMPAT_SYSCALL) ? ORIG_X0
                                                                                     : index;
}
#endif

// Loads one of the first six arguments from a program's context; fentry's come with their types.
// The verifier allows only fixed offsets, and drops the cases that cannot be.
static __always_inline __u64 load_argument(const void* ctx, const enum convention convention,
                                           __u32 index) {
  __u64 word = 0;
#define LOAD_IF(n)                      \
  if (index == (n))                     \
  asm volatile("%0 = *(u64 *)(%1 + %2)" \
               : "=r"(word)             \
               : "r"(ctx), "i"(argument_word(convention, n) * 8))
  LOAD_IF(0);
  LOAD_IF(1);
  LOAD_IF(2);
  LOAD_IF(3);
  LOAD_IF(4);
  LOAD_IF(5);
#undef LOAD_IF
  return word;
}

// As a plain number.
static __always_inline __u64 argument(const void* arguments, enum convention convention,
                                      __u32 index) {
  const __u64 value = read_word((const __u64*)arguments + argument_word(convention, index & 7));
  return convention == IN_COMPAT_SYSCALL ? (__u32)value : value;
}

static __always_inline struct file* file_of_descriptor(__u32 descriptor) {
  struct files_struct* files = current_field(current_task(), files);
  struct fdtable* table = field_of(has_typed_task(), files, fdt);
  if (descriptor >= field_of(has_typed_task(), table, max_fds)) return NULL;
  return (struct file*)read_word(BPF_CORE_READ(table, fd) + descriptor);
}

// The same number means another call in another ABI, and a 64-bit program can use them all.
static __always_inline bool in_compat_syscall(void) {
  struct task_struct* task = current_task();
#if defined(__TARGET_ARCH_x86)
  return current_field(task, thread_info.status) & TS_COMPAT;
#else
  return current_field(task, thread_info.flags) & _TIF_32BIT;
#endif
}

static __always_inline enum convention syscall_convention(void) {
  return in_compat_syscall() ? IN_COMPAT_SYSCALL : IN_SYSCALL;
}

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

#if defined(__TARGET_ARCH_x86)
#define SYSCALL_NUMBER orig_ax
#else
#define SYSCALL_NUMBER syscallno
#endif

// Of the current task, whose `registers` these are.
static __always_inline __u32 syscall_number(const struct pt_regs* registers) {
  if (!has(UNTYPED_REGISTERS)) {
    return (__u32)((struct pt_regs*)bpf_task_pt_regs(bpf_get_current_task_btf()))->SYSCALL_NUMBER;
  }
  return (__u32)read_word(&registers->SYSCALL_NUMBER);
}
