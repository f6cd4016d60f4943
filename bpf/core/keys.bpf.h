// From a call to its row. A slot caches its last few rows, and looks again only when a key changes.
#pragma once

#include "core/admission.bpf.h"
#include "core/key_values.bpf.h"
#include "core/slots.bpf.h"

// Reads who the current task is, for a call that has no slot yet.
static __always_inline void read_task_keys(struct task_keys* task) {
#define READ_KEY(NAME, name, ...) \
  if (has(BY_##NAME)) key_##name(task->name);
  KEYS(READ_KEY, READ_KEY, SKIP, SKIP)
}

static __always_inline void read_other_task_keys(struct task_keys* keys, struct task_struct* task) {
#define READ_OTHER_KEY(NAME, name, ...) \
  if (has(BY_##NAME)) other_key_##name(keys->name, task);
  KEYS(READ_OTHER_KEY, READ_OTHER_KEY, SKIP, SKIP)
}

static __always_inline void update_key(struct slot* slot, __u64* kept, const __u64* now,
                                       __u32 words) {
  bool same = true;
  for (__u32 i = 0; i < words; i++) same = same && kept[i] == now[i];
  if (likely(same)) return;
  for (__u32 i = 0; i < words; i++) kept[i] = now[i];
  forget_rows(slot);
}

// Brings the slot's keys up to date with the current task. A call is billed to who entered it.
static __always_inline void refresh_task_keys(struct slot* slot) {
#define REFRESH_KEY(NAME, name, words, ...)        \
  if (has(BY_##NAME)) {                            \
    __u64 now[words];                              \
    key_##name(now);                               \
    update_key(slot, slot->task.name, now, words); \
  }
  KEYS(SKIP, REFRESH_KEY, SKIP, SKIP)
  if (!has_any(THREAD_KEYS)) return;
  const __u32 tid = raw_tid(current_task());
  if (likely(tid == slot->raw_tid)) return;
  slot->raw_tid = tid;
  KEYS(REFRESH_KEY, SKIP, SKIP, SKIP)
}

// Older kernels leave junk after the NUL of a name.
static __always_inline void clear_after_nul(__u64 comm[2]) {
  const __u64 ones = 0x0101010101010101ULL;
  for (int i = 0; i < 2; i++) {
    const __u64 nuls = (comm[i] - ones) & ~comm[i] & ones << 7;
    if (nuls == 0) continue;
    comm[i] &= (nuls & -nuls) - 1;
    if (i == 0) comm[1] = 0;
  }
}

// The value of the first CALL key for one entry of the slot's cache. The next key's value is
// ROW_CACHE_SIZE words further on.
static __always_inline __u64* cached_keys(struct slot* slot, __u64 target) {
  return (__u64*)(slot + 1) + target % ROW_CACHE_SIZE;
}

// Fills in all of `key` but the CALL keys, and returns the word at which those start. The verifier
// knows `settings.by`, and so it knows where that is.
static __always_inline __u64* start_row_key(struct row_key* key, const struct task_keys* task,
                                            __u32 target) {
  key->target = target;
  if (settings.by & TASK_KEYS) key->context = task->context;
  __u64* word = key->words;
#define PACK_TASK_KEY(NAME, name, words, ...)                    \
  if (has(BY_##NAME) && settings.by & FEATURE(BY_##NAME)) {      \
    for (__u32 i = 0; i < (words); i++) *word++ = task->name[i]; \
  }
  KEYS(PACK_TASK_KEY, PACK_TASK_KEY, SKIP, SKIP)
  if (settings.by & FEATURE(BY_COMM)) clear_after_nul(key->words);
  return word;
}

static __noinline int look_up_row(struct slot* slot, __u32 target, __u64 hash, __u64 ns) {
  struct cpu_row_key wanted = {.cpu = bpf_get_smp_processor_id()};
  __u64* word = start_row_key(&wanted.key, &slot->task, target);
  const __u64* value = cached_keys(slot, target);
#define PACK_CALL_KEY(NAME, ...) \
  if (has(BY_##NAME)) {          \
    *word++ = *value;            \
    value += ROW_CACHE_SIZE;     \
  }
  KEYS(SKIP, SKIP, PACK_CALL_KEY, SKIP)
  choose_row(&slot->cache[target % ROW_CACHE_SIZE], &wanted, hash, ns);
  return 0;
}

// Recalls the row for the keys that are in the slot, and returns 0; or else returns their hash.
static __always_inline __u64 refill_cache(struct slot* slot, __u32 target) {
  struct cached_row* cached = &slot->cache[target % ROW_CACHE_SIZE];
  __u64 hash = scramble((slot->task.context + 1) << 32 | READ_ONCE(cached->target_and_cpu));
#define HASH_TASK_KEY(NAME, name, words, ...)                                 \
  if (has(BY_##NAME) && settings.by & FEATURE(BY_##NAME)) {                   \
    for (__u32 i = 0; i < (words); i++) hash = mix(hash, slot->task.name[i]); \
  }
  KEYS(HASH_TASK_KEY, HASH_TASK_KEY, SKIP, SKIP)
  const __u64* value = cached_keys(slot, target);
#define HASH_CALL_KEY(NAME, ...) \
  if (has(BY_##NAME)) {          \
    hash = mix(hash, *value);    \
    value += ROW_CACHE_SIZE;     \
  }
  KEYS(SKIP, SKIP, HASH_CALL_KEY, SKIP)
  hash = mix(hash, 0) | 1 << (ROW_NUMBER_BITS - 1);  // A bit that `recent_rows` does not use.
  return likely(recall_row(cached, hash)) ? 0 : hash;
}

static __noinline __u64 refill_cache_apart(struct slot* slot, __u32 target) {
  return refill_cache(slot, target);
}

// A pointer to the number of the call's row.
static __always_inline const __u32* row_for(struct slot* slot, struct frame* frame,
                                            const struct ending* ending) {
  const __u32 target = FOR_ONE_SITE ? 0 : site_at(ending->site)->target;
  const __u32 target_and_cpu = target << 16 | bpf_get_smp_processor_id();
  struct cached_row* cached = &slot->cache[target % ROW_CACHE_SIZE];
  __u64 differences = cached->target_and_cpu ^ target_and_cpu;
  if (has_any(CALL_KEYS)) {
    __u64* word = cached_keys(slot, target);
#define COMPARE_KEY(NAME, name, ...)               \
  if (has(BY_##NAME)) {                            \
    const __u64 value = key_##name(frame, ending); \
    differences |= *word ^ value;                  \
    *word = value;                                 \
    word += ROW_CACHE_SIZE;                        \
  }
    KEYS(SKIP, SKIP, COMPARE_KEY, SKIP)
  }
  if (unlikely(differences)) {
    cached->target_and_cpu = target_and_cpu;
    // A value may well change with every call. Other keys seldom do, and need the registers more.
    const __u64 hash = REQUIRED_FEATURES & FEATURE(VALUES) ? refill_cache(slot, target)
                                                           : refill_cache_apart(slot, target);
    if (unlikely(hash)) look_up_row(slot, target, hash, ending->ns);
  }
  return &cached->row;
}
