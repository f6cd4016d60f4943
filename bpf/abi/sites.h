// Sites: the places where calls are timed.
#pragma once

#include "abi/files.h"

enum { MAX_SITES = 4096, SYSCALL_NUMBERS = 1024 };

// The order is that of nesting: a call can contain calls of its own kind, or of one before it.
// Spans need not nest, and a request belongs to no thread.
enum site_kind { SITE_KERNEL, SITE_SYSCALL, SITE_USER, SITE_SPAN, SITE_REQUEST };

enum site_flag {
  // Its return can come under another number, as with execve and rt_sigreturn.
  SITE_CHANGES_NUMBER = 1 << 0,
  // A new task returns 0 from it, as from fork.
  SITE_RETURNS_TWICE = 1 << 1,
  // The kernel skips its return probe when it runs out of them, as it does with kretprobes.
  SITE_MAY_MISS_RETURN = 1 << 2,
  // A call can be left without a return, as by an exception.
  SITE_MAY_UNWIND = 1 << 3,
  // A span whose first tracepoint can fire again before it ends.
  SITE_REPEATS_BEGIN = 1 << 4,
  // A span that is told from others by the tracepoints' first argument.
  SITE_KEYED_BY_ARGUMENT = 1 << 5,
  // A positive result is a number of bytes.
  SITE_RETURNS_BYTES = 1 << 6,
  // It is timed by a probe on each return instruction.
  SITE_OWN_RETURNS = 1 << 7,
  // The kernel skips its programs while another task is preempted in them, while one is in a map
  // system call, or while one is in each copy of its relay. See core/skips.bpf.h.
  SITE_SKIPPED_WHEN_PREEMPTED = 1 << 8,
  SITE_SKIPPED_BY_MAP_CALLS = 1 << 9,
  SITE_SKIPPED_IN_RELAY = 1 << 10,
  // An fexit program sees its returns too, and mostly before its kretprobe does.
  SITE_HAS_SPARE_RETURN = 1 << 11,
  // A value is read from its result.
  SITE_RESULT_WANTED = 1 << 12,
  // A span that belongs to its id, and to no thread.
  SITE_PAIRED_BY_ID = 1 << 13,
  // A long time on the CPU is no delay in it, as in the ioctl that runs a virtual machine.
  SITE_MAY_RUN_LONG = 1 << 14,
  // It is the wait for a CPU, which is of the kind SITE_REQUEST.
  SITE_IS_RUNQ = 1 << 15,
};

// A target has several sites when the compiler made copies of it.
struct site {
  __u32 flags;
  __u16 target;
  __u8 kind;
  __u8 result_size;     // 4 or 8; 0 if the result cannot be an errno.
  __u8 argument_words;  // fexit finds the result after them.
  struct io_arguments io;
  __u8 recipes;  // Which set of recipes it has. A set has one for each of the run's values.
};

// A probe's cookie is the number of its site, or of a span's point. These kinds add a number to it:
//   a Go function's            its go_step
//   a user function's entry    the bytes that the function has put on its stack before the probe
//   a span's end through perf  where the subject is in the tracepoint's record
//   one of a relay's copies    its place in the order; see core/skips.bpf.h
enum { COOKIE_NUMBER_SHIFT = 16 };

// The copies in the relays of a site that has SITE_SKIPPED_IN_RELAY.
enum { RELAY_COPIES = 4 };

// A user function's return probe adds these flags instead.
enum return_flag {
  // It also sees calls of other functions, or calls that have been recorded already.
  RETURN_SHARED = 1 << 16,
  // It is on a tail call that cannot be followed.
  RETURN_JUMPS_AWAY = 1 << 17,
  // If the call has jumped away, or does so here, only a RETURN_AFTER_CALL may yet end it.
  RETURN_MAY_COME_BACK = 1 << 18,
  // It is in a caller, on the instruction to which the call returns.
  RETURN_AFTER_CALL = 1 << 19,
  // It is on the first instruction of a function that a tail call leads to.
  RETURN_ARRIVES = 1 << 20,
  // It is on such a tail call.
  RETURN_HANDS_OVER = 1 << 21,
  // No call ends there.
  RETURN_PASSES = 1 << 22,
};

enum syscall_abi { ABI_NATIVE, ABI_COMPAT, ABI_X32, ABI_COUNT };

enum { X32_BIT = 0x40000000 };

// For each ABI, the site of one number plus 1; 0 if it is not traced.
union syscall_sites {
  __u16 site[4];
  __u64 any;
};

// In syscall_sites: not traced itself, but a SITE_CHANGES_NUMBER call can return as this.
#define SYSCALL_ALIAS 0xffffU

ABI_SIZE(site, 16);
