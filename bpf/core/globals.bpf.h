// What all parts of the tracer share: its settings, its counters, and a lock that never waits.
#pragma once

#include "filter/tasks.bpf.h"

#include "abi/tracer.h"

const volatile struct settings settings = {};
const volatile struct site sites[MAX_SITES] = {};
struct state state = {};

// For the few things that are not gathered in maps: slow calls, and stacks not seen before.
struct {
  __uint(type, BPF_MAP_TYPE_RINGBUF);
} events SEC(".maps");

// Whether the run follows a thread that is in a call off the CPU. It has only one of the two.
#define follows_waits() (has(EXPLAIN) || has(DELAYS))

// A constant that the loader rewrites. The compiler cannot see its value, and the verifier can.
#define patch_point(name)                                                  \
  ({                                                                       \
    __u64 patched;                                                         \
    asm volatile("%0 = %1 ll" : "=r"(patched) : "i"((__u64)(name) << 32)); \
    patched;                                                               \
  })

// `variable OPERATOR name`, with an operand that the loader rewrites. That saves loading a setting.
#define apply_patched(variable, operator, name) \
  asm("%0 " #operator" %1" : "+r"(variable) : "i"(name))

// Kfuncs. The loader turns a call of one of these made-up helpers into a call of the kfunc, so
// libbpf needs no kernel BTF for them, and a kernel that lacks one can load the other programs.
// They do not have the kernel's names, which newer libbpf headers declare.
// The session's two took no argument before Linux 7.0, and ignore it there.
// NOLINTBEGIN(performance-no-int-to-ptr)
static void* (*const kfunc_rdonly_cast)(const void* address, __u32 type) = (void*)PATCH_CAST;
static bool (*const kfunc_session_is_return)(void* ctx) = (void*)PATCH_SESSION_IS_RETURN;
static __u64* (*const kfunc_session_cookie)(void* ctx) = (void*)PATCH_SESSION_COOKIE;
// NOLINTEND(performance-no-int-to-ptr)

// The verifier lets plain loads follow a `typed` pointer, which cost a tenth of a helper's read.
#define field_of(typed, pointer, name) ((typed) ? (pointer)->name : BPF_CORE_READ(pointer, name))

// In a build for one site, the compiler knows its number, and the cookie is not even fetched.
#define FOR_ONE_SITE (!(ALLOWED_FEATURES & FEATURE(SEVERAL_SITES)))
#define site_of(cookie) (FOR_ONE_SITE ? 0 : (cookie) & (MAX_SITES - 1))

static __always_inline const volatile struct site* site_at(__u64 number) {
  if (FOR_ONE_SITE) return &sites[0];
  number &= MAX_SITES - 1;
  barrier_var(number);
  return &sites[number];
}

// The probe's cookie, where the kernel cannot pass one: the loader makes a copy of the program for
// each value. Only the program itself has it, and what is inlined there.
static __always_inline __u32 patched_cookie(void) {
  return (__u32)patch_point(PATCH_COOKIE);
}

static __always_inline __u64 read_word(const void* address) {
  __u64 word = 0;
  bpf_probe_read_kernel(&word, sizeof word, address);
  return word;
}

static __always_inline void count_loss(enum loss reason) {
  atomic_add(&state.lost[reason], 1);
}

// An atomic add whose result is unused orders no other access on arm64. One that fetches does, but
// 5.10 refuses a program that holds one. So where the kernel can, the loader turns the add after
// this patch point into one that fetches.
static __always_inline void add_with_barrier(__u32* place, __s32 amount) {
#if defined(__TARGET_ARCH_x86)
  atomic_add(place, amount);
#else
  asm volatile(
      "r0 = %[patch_point] ll\n w0 = %[amount]\n lock *(u32 *)(%[place] + 0) += w0"
      :
      : [patch_point] "i"((__u64)PATCH_BARRIER << 32), [amount] "i"(amount), [place] "r"(place)
      : "r0", "memory");
#endif
}

// 5.10 has no compare-and-swap. Whoever reads 1 after adding 1 is alone; rivals may all give up.
static __always_inline bool try_lock(__u32* lock) {
  if (READ_ONCE(*lock) != 0) return false;
  add_with_barrier(lock, 1);
  if (READ_ONCE(*lock) == 1) return true;
  atomic_add(lock, -1);
  return false;
}

static __always_inline void unlock(__u32* lock) {
  add_with_barrier(lock, -1);
}
