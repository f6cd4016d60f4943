// For --explain: where each call's time went, summed for each row, latency band, cause and file.
// Which bands are the tail is decided only at report time.
#pragma once

#include "measure/counters.bpf.h"
#include "measure/files.bpf.h"

struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __type(key, struct cell_key);
  __type(value, struct cell);
} cells SEC(".maps");

struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __type(key, struct cell_wait_key);
  __type(value, __u64);
} cell_waits SEC(".maps");

const struct cell empty_cell = {};

static __always_inline struct thread_times* times_of(struct slot* slot) {
  return slot_part(slot, EXPLAIN);
}

static __always_inline struct frame_times* frame_times_of(struct frame* frame) {
  return frame_part(frame, EXPLAIN);
}

static __always_inline __u64 page_faults(void) {
  struct task_struct* task = current_task();
  return current_field(task, min_flt) + current_field(task, maj_flt);
}

static __noinline int begin_explain(struct slot* slot, struct frame* frame, bool counts) {
  if (!counts || slot->of_object) return 0;
  struct thread_times* times = times_of(slot);
  struct frame_times* own = frame_times_of(frame);
  for (int i = 0; i < FRAME_WAITS; i++) own->wait_ns[i] = 0;
  own->readings.faults = page_faults();
  own->readings.switches = times->totals.switches;
  for (int i = IN_RUNQUEUE; i < ACTIVITY_COUNT; i++) own->readings.ns[i] = times->totals.ns[i];
  return 0;
}

// Turns the frame's readings into the call's own. The parts add up to `ns`: the clock and the
// totals are not read at one instant, so a part can hold a little that came before or after.
static __noinline int end_times(struct slot* slot, struct frame* frame, __u64 ns) {
  struct thread_times* times = times_of(slot);
  struct readings* own = &frame_times_of(frame)->readings;
  const int by_length[] = {BLOCKED, SLEEPING, IN_RUNQUEUE, INTERRUPTED};
#pragma unroll
  for (int i = 0; i < 4; i++) {
    const __u64 part = times->totals.ns[by_length[i]] - own->ns[by_length[i]];
    own->ns[by_length[i]] = part < ns ? part : ns;
    ns -= own->ns[by_length[i]];
  }
  own->ns[ON_CPU] = ns;
  own->faults = page_faults() - own->faults;
  own->switches = times->totals.switches - own->switches;
  return 0;
}

static __noinline struct cell* make_cell(struct cell_key* key) {
  // Files get half of the room, so that they cannot crowd out the bands.
  if (key->file && state.file_cells >= MAX_CELLS / 2) key->file = 0;
  if (insert_new(&cells, key, &empty_cell) == 0 && key->file) {
    atomic_add(&state.file_cells, 1);
  }
  return bpf_map_lookup_elem(&cells, key);
}

static __noinline int add_cell_wait(struct cell_wait_key* key, const struct off_cpu* wait,
                                    __u64 ns) {
  const __u64 zero = 0;
  key->wait = *wait;
  __u64* total = bpf_map_lookup_elem(&cell_waits, key);
  if (!total) {
    insert_new(&cell_waits, key, &zero);
    total = bpf_map_lookup_elem(&cell_waits, key);
  }
  if (total) {
    atomic_add(total, ns);
  } else {
    atomic_add(&state.dropped_waits, 1);
  }
  return 0;
}

static __always_inline void add_words(void* sums, const void* values, __u32 bytes) {
#pragma unroll
  for (__u32 i = 0; i < bytes / sizeof(__u64); i++) {
    const __u64 value = ((const __u64*)values)[i];
    if (value) atomic_add((__u64*)sums + i, value);
  }
}

// A call that finds no room shows in user space, as the gap between a row and its cells.
static __noinline int add_to_cell(struct frame* frame, __u32 row, __u64 ns) {
  enum { WORTH_A_FILE_NS = 16000, WORTH_A_PATH_NS = 500000 };
  const struct frame_times* own = frame_times_of(frame);
  const struct readings* call = &own->readings;
  const struct io* io = io_of(frame);
  struct cell_wait_key key = {.cell = {.row = row,
                                       .band = bucket_of(ns) / BAND_BUCKETS * BAND_BUCKETS,
                                       .file_type = io->file_type,
                                       .file = ns < WORTH_A_FILE_NS ? 0 : io->file}};
  __u64 largest = 0;
  for (int i = 0; i < ACTIVITY_COUNT; i++) {
    if (call->ns[i] <= largest) continue;
    largest = call->ns[i];
    key.cell.cause = i;
  }
  struct cell* cell = bpf_map_lookup_elem(&cells, &key.cell);
  if (unlikely(!cell)) cell = make_cell(&key.cell);
  if (!cell) return 0;
  if (ns >= WORTH_A_PATH_NS && cell->count == 0) keep_path(io->file);
  add_words(&cell->sums, call, sizeof *call);
  if (has(COUNTERS)) add_words(&cell->counters, counters_of(frame), sizeof cell->counters);
  if (io->size != IO_UNKNOWN) {
    atomic_add(&cell->sized, 1);
    atomic_add(&cell->bytes_asked, io->size);
  }
  atomic_add(&cell->count, 1);
  for (int i = 0; i < FRAME_WAITS; i++) {
    if (own->wait_ns[i])
      add_cell_wait(&key, &own->waits[i], own->wait_ns[i] < ns ? own->wait_ns[i] : ns);
  }
  return 0;
}

static __always_inline void end_explain(struct slot* slot, struct frame* frame, struct row_ref row,
                                        const struct ending* ending) {
  if (slot->of_object) return;
  end_times(slot, frame, ending->ns);
  add_to_cell(frame, (__u32)*row.number, ending->ns);
}

static __always_inline void describe_explain(struct frame* frame, struct call_record* record) {
  const struct frame_times* times = frame_times_of(frame);
  for (int i = 0; i < ACTIVITY_COUNT; i++) record->split[i] = times->readings.ns[i];
  record->longest_wait.actor.activity = ON_CPU;
  __u64 longest = 0;
  for (int i = 0; i < FRAME_WAITS; i++) {
    if (times->wait_ns[i] <= longest) continue;
    longest = times->wait_ns[i];
    record->longest_wait = times->waits[i];
  }
}
