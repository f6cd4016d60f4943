// From one point to another. The cookie of each program here is the number of a point.
#pragma once

#include "core/goroutines.bpf.h"
#include "core/span_ids.bpf.h"
#include "probes/syscalls.bpf.h"
#include "probes/uprobes.bpf.h"

const volatile struct point points[MAX_POINTS] = {};

static __always_inline const volatile struct point* point_at(__u64 cookie) {
  cookie &= MAX_POINTS - 1;
  barrier_var(cookie);
  return &points[cookie];
}

static __always_inline bool has_id(const volatile struct point* point) {
  return has(SPAN_IDS) && site_at(point->site)->flags & SITE_PAIRED_BY_ID;
}

// Whether the current task is of no interest. Any task can end a span that has an id.
static __always_inline bool passes_by(const volatile struct point* point) {
  const bool anyone =
      has_id(point) && (point->flags & (POINT_ENDS | POINT_ID_OF_PROCESS)) == POINT_ENDS;
  return !anyone && is_ruled_out();
}

static __always_inline struct call span_call(const volatile struct point* point, enum probe probe) {
  return (struct call){.site = site_of(point->site), .kind = SITE_SPAN, .probe = probe};
}

// Tracepoints. They can fire inside the helpers that take a lock of the kernel's.

static __always_inline struct call raw_span_call(const __u64* arguments) {
  struct call call = span_call(point_at(patched_cookie()), BY_OTHER);
  if (site_at(call.site)->flags & SITE_KEYED_BY_ARGUMENT) call.subject = arguments[0];
  return call;
}

static __always_inline struct call perf_span_call(const char* record) {
  struct call call = span_call(point_at(patched_cookie()), BY_OTHER);
  if (site_at(call.site)->flags & SITE_KEYED_BY_ARGUMENT)
    call.subject = read_word(record + (patched_cookie() >> COOKIE_NUMBER_SHIFT));
  return call;
}

static __always_inline void begin_span(struct call call, const void* arguments,
                                       enum convention convention) {
  if (site_at(call.site)->flags & SITE_REPEATS_BEGIN) {
    struct slot* slot = find_slot(current_owner(current_context(false)));
    const struct call copy = call;
    if (slot && find_frame(slot, &copy) != NO_FRAME) return;
  }
  const volatile struct point* point = point_at(patched_cookie());
  // A frame would stay open if this is inside end_span(), which the kernel does not run twice.
  if (unlikely(READ_ONCE(*own_locking_count()))) {
    const enum context context = current_context(false);
    if (state.enabled && is_chosen(context))
      count_own_without_slot(context, call.site, LOST_RETURN_MISSED);
  } else if (convention != NO_ARGUMENTS && has_id(point)) {
    begin_by_id(point, current_context(false), arguments, convention);
  } else {
    enter(call, seems_interrupted(), arguments, convention);
  }
}

static __always_inline void end_span(struct call call, const void* arguments) {
  const volatile struct point* point = point_at(patched_cookie());
  const bool locking = READ_ONCE(*own_locking_count());
  if (arguments && has_id(point)) {
    if (!locking) {
      end_by_id(point, current_context(false), arguments, IN_TRACEPOINT);
    } else if (state.enabled) {
      abandon_span(owner_by_id(point, arguments, IN_TRACEPOINT), LOST_RETURN_MISSED);
    }
  } else if (likely(!locking)) {
    leave(call, seems_interrupted(), 0, true);
  } else {
    const struct call copy = call;
    lose_call(&copy, current_context(false));
  }
}

SEC("raw_tp")
int on_span_begin(__u64* ctx) {
  if (is_done_by_earlier_copy(RELAY_BEGIN, current_context(false))) return 0;
  if (!is_ruled_out()) begin_span(raw_span_call(ctx), ctx, IN_TRACEPOINT);
  return 0;
}

SEC("raw_tp")
int on_span_end(__u64* ctx) {
  if (is_done_by_earlier_copy(RELAY_END, current_context(false))) return 0;
  if (!passes_by(point_at(patched_cookie()))) end_span(raw_span_call(ctx), ctx);
  return 0;
}

// The same through perf, as for system calls, where the programs above could be preempted.

SEC("tracepoint")
int on_perf_span_begin(void* record) {
  if (!is_ruled_out()) begin_span(perf_span_call(record), NULL, NO_ARGUMENTS);
  return 1;
}

SEC("tracepoint")
int on_perf_span_end(void* record) {
  if (!is_ruled_out()) end_span(perf_span_call(record), NULL);
  return 1;
}

// Every other kind of point.

static __always_inline const volatile struct point* start_after(const volatile struct point* end) {
  return end->flags & POINT_RESTARTS ? point_at(end->restart) : NULL;
}

static __always_inline int pass_point(const volatile struct point* point, enum probe probe,
                                      const void* arguments, enum convention convention) {
  if (passes_by(point)) return 0;
  struct call call = span_call(point, probe);
  if (point->flags & POINT_ENDS) {
    has_id(point) ? end_by_id(point, locate(&call), arguments, convention)
                  : leave_anywhere(&call, 0, true);
    point = start_after(point);
    if (!point) return 0;
    call = span_call(point, probe);
  }
  if (has_id(point)) return begin_by_id(point, locate(&call), arguments, convention);
  enter_anywhere(&call, arguments, convention);
  return 0;
}

// A USDT probe, or a user function's entry or return.
//
// A USDT probe is a plain uprobe with a semaphore, and readlat reads its note itself. libbpf 1.1
// has no public reader for the notes, needs maps of its own, and cannot read an indexed or a global
// operand.
SEC("uprobe")
int on_user_point(struct pt_regs* ctx) {
  stay_on_task_stack();
  const volatile struct point* point = point_at(probe_cookie(ctx));
  if (!has(GOROUTINES) || !(point->flags & POINT_IN_GOROUTINE))
    return pass_point(point, BY_TASK, ctx, IN_USER_REGISTERS);
  if (is_ruled_out()) return 0;
  struct call call = span_call(point, BY_GO);
  if (point->flags & POINT_ENDS) {
    leave_goroutine(&call, 0, goroutine_register(ctx));
    point = start_after(point);
    if (!point) return 0;
    call = span_call(point, BY_GO);
  }
  return enter_goroutine(&call, ctx, goroutine_register(ctx));
}

SEC("kprobe")
int on_kprobe_point(struct pt_regs* ctx) {
  return pass_point(point_at(probe_cookie(ctx)), BY_KPROBE, ctx, IN_REGISTERS);
}

SEC("kretprobe.multi")
int on_kretprobe_multi_point(struct pt_regs* ctx) {
  return pass_point(point_at(probe_cookie(ctx)), BY_KPROBE, ctx, IN_REGISTERS);
}

SEC("fentry")
int on_fentry_point(__u64* ctx) {
  return pass_point(point_at(patched_cookie()), BY_OTHER, ctx, IN_FENTRY);
}

SEC("fexit")
int on_fexit_point(__u64* ctx) {
  return pass_point(point_at(patched_cookie()), BY_OTHER, ctx, IN_FENTRY);
}

static __always_inline bool is_syscall_of(const volatile struct point* point, __u32 number) {
  const __u32 entry = (number & ~X32_BIT) + 1;
  if (in_compat_syscall()) return !(number & X32_BIT) && point->syscalls[ABI_COMPAT] == entry;
  return number & X32_BIT ? point->syscalls[ABI_X32] == entry
                          : point->syscalls[ABI_NATIVE] == entry;
}

static __always_inline int pass_syscall_entry(__u32 number, const void* registers) {
  const volatile struct point* point = point_at(patched_cookie());
  return is_syscall_of(point, number) ? pass_point(point, BY_TASK, registers, syscall_convention())
                                      : 0;
}

static __always_inline int pass_syscall_return(__u32 number, const void* ctx) {
  const volatile struct point* point = point_at(patched_cookie());
  return is_syscall_of(point, number) ? pass_point(point, BY_TASK, ctx, IN_TRACEPOINT) : 0;
}

SEC("raw_tp/sys_enter")
int on_sys_enter_point(__u64* ctx) {
  if (is_done_by_earlier_copy(RELAY_BEGIN, IN_TASK)) return 0;
  return pass_syscall_entry((__u32)ctx[1], (void*)ctx[0]);
}

SEC("raw_tp/sys_exit")
int on_sys_exit_point(__u64* ctx) {
  if (is_done_by_earlier_copy(RELAY_END, IN_TASK)) return 0;
  return pass_syscall_return(syscall_number((struct pt_regs*)ctx[0]), ctx);
}

SEC("tracepoint")
int on_perf_enter_point(struct trace_event_raw_sys_enter* record) {
  pass_syscall_entry((__u32)record->id, (void*)bpf_task_pt_regs(bpf_get_current_task_btf()));
  return 1;
}

SEC("tracepoint")
int on_perf_exit_point(struct trace_event_raw_sys_exit* record) {
  pass_syscall_return((__u32)record->id, record);
  return 1;
}
