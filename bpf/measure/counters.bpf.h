// Counts the -e events inside each call. The events are counted for whole CPUs, so a thread keeps
// an offset that takes out whatever happens while it is switched out.
#pragma once

#include "core/frames.bpf.h"
#include "core/rows.bpf.h"
#include "measure/goroutines.bpf.h"

// The events, MAX_COUNTERS for each CPU.
struct {
  __uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
  __uint(key_size, sizeof(__u32));
  __uint(value_size, sizeof(__u32));
} counters SEC(".maps");

static __always_inline struct counter_readings* counters_of(struct frame* frame) {
  return frame_part(frame, COUNTERS);
}

static __noinline __u64 cpu_count(struct thread_counters* thread, __u32 counter) {
  struct bpf_perf_event_value value = {};
  const __u64 index = bpf_get_smp_processor_id() * MAX_COUNTERS + counter;
  if (bpf_perf_event_read_value(&counters, index, &value, sizeof value) != 0 ||
      value.running != value.enabled) {
    thread->offsets.failed_reads++;
  }
  return value.counter;
}

// What the current thread has caused, on whichever CPUs it has been.
static __always_inline __u64 thread_count(struct thread_counters* thread, __u32 counter) {
  const __u64 offset = READ_ONCE(thread->offsets.values[counter]);
  const __u64 count = cpu_count(thread, counter);
  if (likely(offset == READ_ONCE(thread->offsets.values[counter]))) return count + offset;
  return cpu_count(thread, counter) + thread->offsets.values[counter];  // It was preempted.
}

static __noinline int begin_counters(struct slot* slot, struct frame* frame, bool counts) {
  if (!counts || slot->of_object) return 0;
  struct thread_counters* thread = slot_part(slot, COUNTERS);
  struct counter_readings* own = counters_of(frame);
  own->failed_reads = thread->offsets.failed_reads;
#pragma unroll
  for (__u32 i = 0; i < MAX_COUNTERS; i++) {
    if (i < settings.counters) own->values[i] = thread_count(thread, i);
  }
  return 0;
}

// Turns the frame's readings into the call's own counts, and adds them to the row.
static __noinline int add_counters(struct slot* slot, struct frame* frame, struct row* row) {
  struct thread_counters* thread = slot_part(slot, COUNTERS);
  struct counter_readings* own = counters_of(frame);
#pragma unroll
  for (__u32 i = 0; i < MAX_COUNTERS; i++) {
    if (i >= settings.counters) continue;
    const __s64 count = (__s64)(thread_count(thread, i) - own->values[i]);
    own->values[i] = count & ~(count >> 63);
  }
  // If the thread still seems to be switched out, the kernel skipped resume_counters.
  thread->offsets.failed_reads += thread->switched_out;
  thread->switched_out = false;
  own->failed_reads = thread->offsets.failed_reads - own->failed_reads;
  if (own->failed_reads) return 0;
#pragma unroll
  for (__u32 i = 0; i < MAX_COUNTERS; i++) {
    if (i < settings.counters) atomic_add(&row->counters[i], own->values[i]);
  }
  atomic_add(&row->counted_calls, 1);
  return 0;
}

static __always_inline void end_counters(struct slot* slot, struct frame* frame, struct row_ref row,
                                         const struct ending* ending) {
  if (!slot->of_object) add_counters(slot, frame, row.row);
}

static __always_inline void describe_counters(struct frame* frame, struct call_record* record) {
  record->counters = *counters_of(frame);
}

static __noinline int shift_offsets(struct slot* slot, bool switching_out) {
  struct thread_counters* thread = slot_part(slot, COUNTERS);
  // Two switches in one direction mean that the kernel skipped the program between them.
  if (thread->switched_out == switching_out) thread->offsets.failed_reads++;
  thread->switched_out = switching_out;
#pragma unroll
  for (__u32 i = 0; i < MAX_COUNTERS; i++) {
    if (i >= settings.counters) continue;
    const __u64 count = cpu_count(thread, i);
    thread->offsets.values[i] += switching_out ? count : -count;
  }
  return 0;
}

// There are two programs, so that the work of --explain at a switch can run between them, where it
// is billed to neither thread.
SEC("raw_tp/sched_switch")
int pause_counters(__u64* ctx) {
  for_calls_on(ctx[1], leaving, shift_offsets(leaving, true));
  return 0;
}

SEC("raw_tp/sched_switch")
int resume_counters(__u64* ctx) {
  for_calls_on(ctx[2], coming, shift_offsets(coming, false));
  return 0;
}
