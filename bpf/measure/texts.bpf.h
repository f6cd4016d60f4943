// Keeps the paths, strings and addresses that ids stand for, and the memory in which they are made.
#pragma once

#include "core/kernel_locks.bpf.h"

// Those that calls have had of late.
struct {
  __uint(type, BPF_MAP_TYPE_LRU_HASH);
  __type(key, __u64);
  __type(value, struct text_record);
} texts SEC(".maps");

// Those that a row, a slow call or a cell needs for good.
struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __type(key, __u64);
  __type(value, struct text_record);
} kept_texts SEC(".maps");

// It does nothing for a word that is no text's id. Rows always find room, and the others share the
// rest.
static __always_inline int keep_text(__u64 id, bool for_row) {
  if (!for_row && state.texts_of_calls >= MAX_TEXTS_OF_CALLS) return 0;
  const struct text_record* text = bpf_map_lookup_elem(&texts, &id);
  if (text && insert_new(&kept_texts, &id, text) == 0 && !for_row)
    atomic_add(&state.texts_of_calls, 1);
  return 0;
}

// A walk along a path or a stack keeps its state here, where the verifier does not follow it
// through every branch.
struct walk {
  __u32 lock;
  __u16 index;
  __u16 found;
  struct dentry* dentry;
  struct mount* mount;
  struct return_instance* swapped;
  __u64 trampoline;
  // The program that a stack is in, where its code is, and where its libraries end.
  __u64 program;
  __u64 code_start;
  __u64 code_size;
  __u64 libraries;
  struct text_record path;
  // The verifier cannot tell that a name ends within the text, and takes these bytes too.
  union {
    char argument[PATH_SIZE];
    struct call_stack stack;
  };
};

// Not one for each CPU: a program can be preempted in mid-walk.
struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(key_size, sizeof(__u32));
  __uint(value_size, sizeof(struct walk));
} walks SEC(".maps");

static __noinline struct walk* lock_walk(void) {
  enum { TRIES = 8 };
#pragma nounroll
  for (__u32 i = 0; i < TRIES; i++) {
    const __u32 index = (bpf_get_smp_processor_id() + i * 31) % WALKS;
    struct walk* walk = bpf_map_lookup_elem(&walks, &index);
    if (!walk || !try_lock(&walk->lock)) continue;
    if (has(CALL_STACKS)) walk->index = index;
    return walk;
  }
  return NULL;
}

// Ids that were found in `texts` of late, which saves a busy one the lookup. They go stale as new
// texts come, so that the map sees which of its own are still in use.
enum { RECENT_TEXTS = 1024, TEXTS_PER_ROUND = 256 };
__u64 recent_texts[RECENT_TEXTS] = {};

static __always_inline bool is_recent_text(__u64 id) {
  return recent_texts[id % RECENT_TEXTS] == id + state.texts_learnt / TEXTS_PER_ROUND;
}

static __always_inline bool find_text(__u64 id) {
  if (!bpf_map_lookup_elem(&texts, &id) && !bpf_map_lookup_elem(&kept_texts, &id)) return false;
  recent_texts[id % RECENT_TEXTS] = id + state.texts_learnt / TEXTS_PER_ROUND;
  return true;
}

static __always_inline void add_text(struct walk* walk, __u64 id) {
  insert_new(&texts, &id, &walk->path);
  atomic_add(&state.texts_learnt, 1);
}

// The id of `*length` bytes, which are at most `limit`. It clears the 8 bytes after them.
static __always_inline __u64 hash_text(char* text, const __u16* length, const __u32 limit,
                                       __u64 hash) {
  __u64 end = READ_ONCE(*length);
  barrier_var(end);
  if (end <= limit) *(__u64*)(text + end) = 0;
#pragma nounroll
  for (__u64 at = 0; at < limit && at < READ_ONCE(*length); at += sizeof(__u64))
    hash = mix(hash, *(__u64*)(text + at));
  return hash | TEXT_ID;
}

// The id of the string or the address in the walk's record.
static __noinline __u64 id_of_text(struct walk* walk, enum text_form form, bool records) {
  const __u64 id = hash_text(walk->path.text, &walk->path.length, MAX_STRING + 1, form);
  if (!records || likely(is_recent_text(id)) || find_text(id)) return id;
  walk->path.form = form;
  add_text(walk, id);
  return id;
}
