// Single calls: those over --slower-than go to user space, and the --slowest are kept here.
#pragma once

#include "measure/hooks.bpf.h"

// There are several lists, because a program cannot wait for a lock. User space merges them.
struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(map_flags, BPF_F_MMAPABLE);
  __uint(key_size, sizeof(__u32));
  __uint(value_size, sizeof(struct slowest_list));
} slowest SEC(".maps");

// When the sampler last saw a thread, by the low bits of its id in the initial PID namespace.
struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __type(key, __u32);
  __type(value, __u64);
} sampled SEC(".maps");

static __always_inline bool is_over_threshold(__u64 ns) {
  return has(SLOW_CALLS) && ns >= settings.slower_than_ns;
}

static __always_inline bool is_among_slowest(__u64 ns) {
  return has(SLOWEST) && ns > state.slowest_floor_ns;
}

static __always_inline bool is_slow(__u64 ns) {
  return is_over_threshold(ns) || is_among_slowest(ns);
}

static __noinline int fill_record(struct call_record* record, const struct slot* slot,
                                  struct frame* frame, const struct ending* ending) {
  record->type = EVENT_CALL;
  record->site = ending->site;
  record->start_ns = ending->start_ns;
  record->ns = ending->ns;
  record->result = ending->result;
  record->task = slot->task;
  describe_measurements(frame, record);
  return 0;
}

// CPUs that race here can let a few more through, which is harmless.
static __always_inline bool is_within_rate(__u64 now_ns) {
  enum { SECOND_NS = 1000000000 };
  if (!settings.slow_per_second) return true;
  if ((__s64)(now_ns - state.slow_second_start_ns) >= SECOND_NS) {
    state.slow_second_start_ns = now_ns;
    state.slow_in_second = 0;
  }
  if (state.slow_in_second >= settings.slow_per_second) return false;
  atomic_add(&state.slow_in_second, 1);
  return true;
}

static __noinline int send_slow_call(const struct slot* slot, struct frame* frame,
                                     const struct ending* ending) {
  if (settings.only_sampled) {
    const __u32 index = (__u32)bpf_get_current_pid_tgid() % SAMPLED_THREADS;
    const __u64* seen_ns = bpf_map_lookup_elem(&sampled, &index);
    if (!seen_ns || *seen_ns < ending->start_ns) return 0;
  }
  struct call_record* record = NULL;
  if (is_within_rate(ending->start_ns + ending->ns)) record = reserve_event(sizeof *record);
  if (!record) {
    atomic_add(&state.slow_skipped, 1);
    return 0;
  }
  fill_record(record, slot, frame, ending);
  submit_event(record);
  return 0;
}

static __always_inline enum slowest_kind kind_of_slow(struct frame* frame, __u64 ns) {
  if (!has(EXPLAIN)) return SLOWEST_BUSY;
  const struct frame_times* own = frame_times_of(frame);
  return own->away_ns[SLEEPING - 1] > ns / 2 && !(own->switches & FRAME_ON_LOCK) ? SLOWEST_ASLEEP
                                                                                 : SLOWEST_BUSY;
}

// No call that is quicker than the floors of both kinds needs to be looked at. Where no call
// sleeps, that leaves only the test in rank_slow_call().
static __always_inline void raise_floor(__u32 kind, __u64 ns) {
  __u64* floors = state.slowest_floors_ns;
  if (ns > floors[kind]) floors[kind] = ns;
  const bool sleeps_are_lower = has(EXPLAIN) && floors[SLOWEST_ASLEEP] < floors[SLOWEST_BUSY];
  state.slowest_floor_ns = floors[sleeps_are_lower ? SLOWEST_ASLEEP : SLOWEST_BUSY];
}

static __noinline struct slowest_list* lock_slowest_list(__u32 kind) {
#pragma nounroll
  for (__u32 i = 0; i < 4 * SLOWEST_LISTS; i++) {
    const __u32 index = kind * SLOWEST_LISTS + i % SLOWEST_LISTS;
    struct slowest_list* list = bpf_map_lookup_elem(&slowest, &index);
    if (list && try_lock(&list->lock)) return list;
  }
  return NULL;
}

static __noinline int rank_slow_call(const struct slot* slot, struct frame* frame,
                                     const struct ending* ending) {
  const __u32 kind = kind_of_slow(frame, ending->ns);
  if (ending->ns <= state.slowest_floors_ns[kind]) return 0;
  struct slowest_list* list = lock_slowest_list(kind);
  if (!list) return 0;
  __u64 least = list->least;
  barrier_var(least);
  if (least < MAX_SLOWEST && ending->ns > list->least_ns) {
    fill_record(&list->calls[least], slot, frame, ending);
    if (has(PATHS)) keep_text(io_of(frame)->file, false);
    if (has(TEXTS)) keep_value_texts(frame);
    list->least_ns = ~0ULL;
#pragma nounroll
    for (__u32 i = 0; i < MAX_SLOWEST && i < settings.slowest; i++) {
      if (list->calls[i].ns >= READ_ONCE(list->least_ns)) continue;
      list->least_ns = list->calls[i].ns;
      list->least = i;
    }
    raise_floor(kind, list->least_ns);
  }
  unlock(&list->lock);
  return 0;
}

static __always_inline void keep_slow_call(const struct slot* slot, struct frame* frame,
                                           const struct ending* ending) {
  if (is_over_threshold(ending->ns)) send_slow_call(slot, frame, ending);
  if (is_among_slowest(ending->ns)) rank_slow_call(slot, frame, ending);
}
