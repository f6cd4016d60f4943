// Decides which keys get rows.
//
// The first settings.max_keys do. A later one does once it has shown that it matters, by its calls
// or by its time, and the less room there is left for such keys, the more that takes. The calls of
// every other key go to an overflow row, whose key has KEY_GIVEN_UP for the parts that have had the
// most values. When there is no room for that either, they go to their target's own overflow row.
#pragma once

#include "core/rows.bpf.h"
#include "measure/texts.bpf.h"

enum { CANDIDATES = 256, SEEN_VALUES = 1 << 16 };

// By a hash of the key. Each call of another key takes one from `calls`, so only a key that has a
// fair share of the overflow gets far. CPUs race here, which can only delay that.
struct candidate candidates[CANDIDATES] = {};

// About how many values each word of the keys has had, and by a hash, which.
__u32 distinct_values[KEY_WORDS] = {};
__u8 seen_values[SEEN_VALUES] = {};

static __always_inline __u64 hash_key(const struct row_key* key, __u64 hash) {
  hash = mix(hash << 32 | key->context << 16, key->target);
#pragma nounroll
  for (__u32 i = 0; i < KEY_WORDS && i < settings.key_words; i++)
    hash = mix(hash, READ_ONCE(key->words[i]));
  return hash;
}

// `late` is the number of late keys so far.
static __always_inline bool matters(const struct row_key* key, __u64 late, __u64 ns) {
  enum { LEVELS = 12, FIRST_CALLS = 16, FIRST_NS = 1000000 };
  if (late >= settings.max_late_keys) return false;
  const __u64 hash = hash_key(key, 0);
  struct candidate* known = &candidates[hash % CANDIDATES];
  __u64 calls = 1;
  if (known->hash == hash) {
    calls = ++known->calls;
    ns = known->ns += ns;
  } else if (READ_ONCE(known->calls) > 1) {
    known->calls--;
  } else {
    *known = (struct candidate){hash, calls, ns};
  }
  // Time gets harder faster, so that idle waits cannot take all the room.
  const __u64 level = late * LEVELS / settings.max_late_keys & 15;
  if (calls >> level < FIRST_CALLS && ns >> 2 * level < FIRST_NS) return false;
  if (known->hash == hash) known->calls = 0;
  return true;
}

// The two words of a name are counted as the second.
static __always_inline __u32 first_counted_word(void) {
  return settings.by & FEATURE(BY_COMM) ? 1 : 0;
}

// The loop starts at 0: older verifiers lose track of a pointer to a stack that is added to a
// number.
static __always_inline void count_values(const struct row_key* key) {
  __u64 hash = 0;
#pragma nounroll
  for (__u32 i = 0; i < KEY_WORDS && i < settings.key_words; i++) {
    hash = mix(hash + i, READ_ONCE(key->words[i]));
    if (i < first_counted_word()) continue;
    __u8* seen = &seen_values[hash % SEEN_VALUES];
    distinct_values[i] += READ_ONCE(*seen) ^ 1;
    *seen = 1;
    hash = 0;
  }
}

// Adds the key to `keys`, and if it is new, to `*count`. False if there is no room.
static __always_inline bool insert_key(const struct row_key* key, __u32* count) {
  struct key_entry entry = {.row = NO_ROW};
  if (READ_ONCE(state.overflowed)) entry.late_ns = bpf_ktime_get_ns();
  const int result = insert_new(&keys, key, &entry);
  if (result != 0) return result != -E2BIG;
  // Another CPU may have turned the key away just now.
  struct key_entry* made = READ_ONCE(state.overflowed) ? bpf_map_lookup_elem(&keys, key) : NULL;
  if (made && !made->late_ns) made->late_ns = bpf_ktime_get_ns();
  atomic_add(count, 1);
#pragma nounroll
  for (__u32 i = 0; has_any(TEXT_FEATURES) && i < KEY_WORDS && i < settings.key_words; i++)
    keep_text(READ_ONCE(key->words[i]), true);
  return true;
}

// Whether the key has a row of its own, or is to get one now. `ns` is the time of its call.
static __noinline bool admit_key(const struct row_key* key, __u64 ns) {
  const __u32 count = READ_ONCE(state.own_keys);
  const bool full = settings.key_words && count >= settings.max_keys;
  if (full && !READ_ONCE(state.overflowed)) add_with_barrier(&state.overflowed, 1);
  if (bpf_map_lookup_elem(&keys, key)) return true;
  if (full && !matters(key, count - settings.max_keys, ns)) return false;
  if (settings.key_parts > 1) count_values(key);
  return insert_key(key, &state.own_keys);
}

// state.given_up has a bit for each word that is given up, and above those the number of parts.
// One more part goes with each share of the room for overflow rows that is used.
static __always_inline __u32 given_up_words(void) {
  const __u32 before = READ_ONCE(state.given_up);
  const __u32 used = state.overflow_keys * (settings.key_parts - 1) / settings.max_overflow_keys;
  if (before >> KEY_WORDS > used || before >> KEY_WORDS >= settings.key_parts - 1) return before;
  // No branches, for the verifier's sake: the word's index is in the low bits.
  __u64 most = 0;
#pragma nounroll
  for (__u32 i = first_counted_word(); i < KEY_WORDS && i < settings.key_words; i++) {
    const __u64 is_kept = ~before >> i & 1;
    __s64 more = (__s64)(((__u64)distinct_values[i] * KEY_WORDS + i) * is_kept - most);
    barrier_var(more);
    most += more & ~(more >> 63);
  }
  __u32 words = 1 << most % KEY_WORDS;
  if (first_counted_word()) words |= words >> 1 & 1;
  return state.given_up = (before | words) + (1 << KEY_WORDS);
}

// Makes `key` that of its overflow row.
static __noinline int give_up_values(struct row_key* key) {
  const __u64 words = given_up_words();
#pragma nounroll
  for (__u32 i = 0; i < KEY_WORDS && i < settings.key_words; i++) {
    __u64 mask = -(words >> i & 1);
    barrier_var(mask);
    key->words[i] ^= (READ_ONCE(key->words[i]) ^ KEY_GIVEN_UP) & mask;
  }
  return 0;
}

static __noinline bool admit_overflow_key(const struct row_key* key) {
  return bpf_map_lookup_elem(&keys, key) || (state.overflow_keys < settings.max_overflow_keys &&
                                             insert_key(key, &state.overflow_keys));
}

// Puts the row for a call into `cached`; `hash` is for `recent_rows`. An overflow row serves only
// this once, so that each call counts towards the admission of its key.
static __always_inline void choose_row(struct cached_row* cached, struct cpu_row_key* wanted,
                                       __u64 hash, __u64 ns) {
  if (likely(find_row(cached, wanted, hash))) return;
  bool has_key = admit_key(&wanted->key, ns);
  if (!has_key) cached->target_and_cpu = NO_ROW;
  if (!has_key && settings.key_parts > 1) {
    give_up_values(&wanted->key);
    hash = hash_key(&wanted->key, ~wanted->cpu);
    if (recall_row(cached, hash) || find_row(cached, wanted, hash)) return;
    has_key = admit_overflow_key(&wanted->key);
  }
  if (has_key) cached->row = add_row(wanted);
  if (READ_ONCE(cached->row) != NO_ROW) return;
  cached->target_and_cpu = NO_ROW;
  if (state.overflowed) cached->row = wanted->key.target;
}
