// Kernel functions, by fentry and fexit or by kprobes.
#pragma once

#include <bpf/bpf_tracing.h>

#include "core/calls.bpf.h"
#include "core/context.bpf.h"

// What a return has taken off the stack.
#if defined(__TARGET_ARCH_x86)
enum { RETURN_ADDRESS_SIZE = 8 };
#else
enum { RETURN_ADDRESS_SIZE = 0 };
#endif

static __always_inline __u32 probe_cookie(void* ctx) {
  return has(ATTACH_COOKIES) ? (__u32)bpf_get_attach_cookie(ctx) : patched_cookie();
}

// fentry and fexit get the same context, which is on the stack, so its address serves as the stack
// pointer.
static __always_inline struct call fentry_call(const __u64* ctx) {
  return (struct call){.stack_pointer = (__u64)ctx, .site = patched_cookie(), .kind = SITE_KERNEL};
}

SEC("fentry")
int on_fentry(__u64* ctx) {
  enter(fentry_call(ctx), current_context(false), ctx, IN_FENTRY);
  return 0;
}

SEC("fexit")
int on_fexit(__u64* ctx) {
  const __u64 now_ns = early_clock();
  const struct call call = fentry_call(ctx);
  const volatile struct site* site = site_at(call.site);
  __s64 result = 0;
  if (has(RESULTS) && site->flags & SITE_RETURNS_BYTES && site->argument_words < 6) {
    result = (__s64)load_from_fentry(ctx, site->argument_words);
  } else if (has(RESULTS) && site->result_size) {
    // Not a load: if it is a pointer, the verifier would allow no arithmetic on it.
    result = (__s64)read_word(ctx + site->argument_words);
  }
  leave(call, current_context(false), now_ns, result, true);
  return 0;
}

static __always_inline int kprobe_entry(struct pt_regs* ctx) {
  const struct call call = {
      .stack_pointer = PT_REGS_SP(ctx), .site = probe_cookie(ctx), .kind = SITE_KERNEL};
  enter(call, current_context(true), ctx, IN_REGISTERS);
  return 0;
}

static __always_inline int kprobe_return(struct pt_regs* ctx) {
  const __u64 now_ns = early_clock();
  const struct call call = {.stack_pointer = PT_REGS_SP(ctx) - RETURN_ADDRESS_SIZE,
                            .site = probe_cookie(ctx),
                            .kind = SITE_KERNEL};
  leave(call, current_context(true), now_ns, (__s64)PT_REGS_RC(ctx), true);
  return 0;
}

SEC("kprobe")
int on_kprobe(struct pt_regs* ctx) {
  return kprobe_entry(ctx);
}

SEC("kretprobe")
int on_kretprobe(struct pt_regs* ctx) {
  return kprobe_return(ctx);
}

SEC("kprobe.multi")
int on_kprobe_multi(struct pt_regs* ctx) {
  return kprobe_entry(ctx);
}

SEC("kretprobe.multi")
int on_kretprobe_multi(struct pt_regs* ctx) {
  return kprobe_return(ctx);
}
