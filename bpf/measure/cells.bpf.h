// For --explain: where each call's time went, summed for each row, latency band, cause and file.
// Which bands are the tail is decided only at report time.
#pragma once

#include "measure/counters.bpf.h"
#include "measure/files.bpf.h"
#include "measure/inspection.bpf.h"
#include "measure/waits.bpf.h"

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

// By a hash of the key. The first key to come keeps the place, and others go to `cells`.
struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(map_flags, BPF_F_MMAPABLE);
  __uint(key_size, sizeof(__u32));
  __uint(value_size, sizeof(struct quick_cell));
} quick_cells SEC(".maps");

const struct cell empty_cell = {};

static __always_inline __u32 page_faults(void) {
  struct task_struct* task = current_task();
  return current_field(task, min_flt) + current_field(task, maj_flt);
}

static __always_inline void begin_explain(struct slot* slot, struct frame* frame, bool counts) {
  if (!counts || slot->of_object) return;
  struct frame_times* own = frame_times_of(frame);
  clear_words((__u64*)own, sizeof *own / sizeof(__u64));
  own->faults = page_faults();
}

// Makes the call's times away fit into `ns`, and returns the activity that took longest. The clock
// and the frame are not read at one instant, so a part can hold a little that came after the call.
static __noinline __u32 settle_times(struct frame_times* own, __u64 ns) {
  const int by_length[] = {BLOCKED, SLEEPING, IN_RUNQUEUE, INTERRUPTED};
#pragma unroll
  for (int i = 0; i < ACTIVITY_COUNT - 1; i++) {
    __u64* part = &own->away_ns[by_length[i] - 1];
    if (*part > ns) *part = ns;
    ns -= *part;
  }
  // Without branches, so that the verifier does not follow each answer: the activity is in the low
  // bits, inverted so that the first of two equal parts wins.
  __u64 largest = ns << 3 | 7;
#pragma unroll
  for (int i = IN_RUNQUEUE; i < ACTIVITY_COUNT; i++) {
    __s64 more = (__s64)((READ_ONCE(own->away_ns[i - 1]) << 3 | (7 - i)) - largest);
    barrier_var(more);
    largest += more & ~(more >> 63);
  }
  return ~largest & 7;
}

// `quick` is the key's place among the quick cells.
static __noinline struct cell* find_cell(struct cell_key* key, struct quick_cell* quick, __u64 ns) {
  enum { WORTH_A_PATH_NS = 500000 };
  if (!key->file && try_lock(&quick->taken)) {
    quick->key = *key;
    return &quick->cell;
  }
  struct cell* cell = bpf_map_lookup_elem(&cells, key);
  if (cell) return cell;
  if (ns >= WORTH_A_PATH_NS) keep_text(key->file, false);
  // Files get half of the room, so that they cannot crowd out the bands.
  if (key->file && state.file_cells >= MAX_CELLS / 2) key->file = 0;
  if (insert_new(&cells, key, &empty_cell) == 0 && key->file) {
    atomic_add(&state.file_cells, 1);
  }
  return bpf_map_lookup_elem(&cells, key);
}

static __noinline int add_cell_wait(struct cell_wait_key* key, __u64 entry, __u64 call_ns) {
  const __u64 zero = 0;
  key->wait = wait_number(entry);
  __u64* total = bpf_map_lookup_elem(&cell_waits, key);
  if (!total) {
    if (insert_new(&cell_waits, key, &zero) == 0) atomic_add(&state.cell_waits, 1);
    total = bpf_map_lookup_elem(&cell_waits, key);
  }
  if (total) {
    atomic_add(total, wait_ns(entry) < call_ns ? wait_ns(entry) : call_ns);
  } else {
    atomic_add(&state.dropped_waits, 1);
  }
  return 0;
}

// Returns the time that is left for ON_CPU.
static __noinline __u64 add_times_away(struct cell* cell, struct cell_wait_key* key,
                                       const struct frame_times* own, __u64 ns) {
  for (int i = 0; i < FRAME_WAITS; i++) {
    if (own->waits[i]) add_cell_wait(key, own->waits[i], ns);
  }
  atomic_add(&cell->switches, own->switches & FRAME_SWITCHES);
  for (int i = IN_RUNQUEUE; i < ACTIVITY_COUNT; i++) {
    const __u64 part = own->away_ns[i - 1];
    if (part) atomic_add(&cell->ns[i], part);
    ns -= part;
  }
  return ns;
}

static __noinline int add_cell_counters(struct cell* cell, const struct counter_readings* own) {
  for (int i = 0; i < MAX_COUNTERS; i++) atomic_add(&cell->counters.values[i], own->values[i]);
  atomic_add(&cell->counters.failed_reads, own->failed_reads);
  return 0;
}

// A call that finds no room, or whose times are in doubt, shows in user space, as the gap between a
// row and its cells.
static __always_inline void end_explain(struct slot* slot, struct frame* frame, struct row_ref row,
                                        const struct ending* ending) {
  // The bucket goes through memory, or the verifier would follow the rest once for each way to one.
  // So does this flag above it, since the stack is full.
  enum { WAS_AWAY = 1 << 16 };
  slot->found = bucket_of(ending->ns);
  if (slot->of_object) return;
  struct frame_times* own = frame_times_of(frame);
  const struct io* io = io_of(frame);
  __u64 ns = ending->ns;
  own->faults = page_faults() - own->faults;
  struct cell_wait_key key;
  __u64 cause = ON_CPU;
  if (own->switches | own->away_ns[INTERRUPTED - 1]) {
    slot->found |= WAS_AWAY;
    if (unlikely(times_of(slot)->off_since_ns)) doubt_times(slot, own);
    if (unlikely(own->switches & FRAME_UNEXPLAINED)) return;
    cause = settle_times(own, ns) | own->switches / FRAME_ON_LOCK << 7;
  }
  const __u64 band = READ_ONCE(slot->found) & (WAS_AWAY - BAND_BUCKETS);
  const __u64 kind = *row.number | band << 32 | cause << 48 | (__u64)io->file_type << 56;
  key.cell.kind = kind;
  key.cell.file = ns < WORTH_A_FILE_NS ? 0 : io->file;
  const __u32 place = (scramble(kind) >> 32) * QUICK_CELLS >> 32;
  struct quick_cell* quick = bpf_map_lookup_elem(&quick_cells, &place);
  if (!quick) return;
  struct cell* cell = &quick->cell;
  if (quick->key.kind != kind || !quick->taken || key.cell.file)
    cell = find_cell(&key.cell, quick, ns);
  if (!cell) return;
  if (READ_ONCE(slot->found) >= WAS_AWAY) ns = add_times_away(cell, &key, own, ns);
  atomic_add(&cell->ns[ON_CPU], ns);
  if (own->faults) atomic_add(&cell->faults, own->faults);
  if (has(COUNTERS)) add_cell_counters(cell, counters_of(frame));
  if (io->size != IO_UNKNOWN) {
    atomic_add(&cell->sized, 1);
    atomic_add(&cell->bytes_asked, io->size);
  }
  atomic_add(&cell->count, 1);
  if (unlikely(is_drawn(cell, ending) || own->switches & FRAME_HAS_EVENTS))
    inspect_call(slot, frame, ending, &key.cell, cell);
}

static __always_inline void describe_explain(struct frame* frame, struct call_record* record) {
  const struct frame_times* own = frame_times_of(frame);
  record->split[ON_CPU] = record->ns;
  for (int i = IN_RUNQUEUE; i < ACTIVITY_COUNT; i++) {
    record->split[i] = own->away_ns[i - 1];
    record->split[ON_CPU] -= own->away_ns[i - 1];
  }
  __u64 longest = 0;
  for (int i = 0; i < FRAME_WAITS; i++) {
    if (own->waits[i] > longest) longest = own->waits[i];
  }
  const struct off_cpu* wait = known_wait_of(longest);
  record->longest_wait.activity = ON_CPU;
  if (wait) record->longest_wait = *wait;
}
