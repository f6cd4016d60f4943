// Reads the strings that values point to.
// Strings that are the same in their first MAX_STRING bytes share a row.
#pragma once

#include "measure/texts.bpf.h"

// Those of the conditions.
const volatile struct short_glob globs[MAX_GLOBS] = {};

static __always_inline bool is_for_kernel(const volatile struct value_recipe* recipe,
                                          __u64 address) {
#if defined(__TARGET_ARCH_x86)
  enum { KERNEL_BIT = 63 };
#else
  enum { KERNEL_BIT = 55 };  // A program may keep a tag above it.
#endif
  return recipe->flags & RECIPE_IN_KERNEL && address >> KERNEL_BIT & 1;
}

// The text has been padded with zeros, by id_of_text().
static __noinline __u64 matches_glob(const struct text_record* record, __u64 number) {
  number &= MAX_GLOBS - 1;
  barrier_var(number);
  const volatile struct short_glob* glob = &globs[number];
  __u64 states = 1;
#pragma nounroll
  for (__u64 at = 0; at <= MAX_STRING && at < READ_ONCE(record->length); at += 8) {
    barrier_var(at);
    const char* text = record->text + at;
#pragma unroll
    for (int i = 0; i < 8; i++) {
      const __u8 byte = text[i];
      states = (states << 1 & glob->steps[byte].reached) | (states & glob->steps[byte].kept);
    }
  }
  // Of a string that was cut, only a failure or a last star gives an answer.
  if (READ_ONCE(record->length) > MAX_STRING && states &&
      !(states & glob->last & glob->steps[1].kept))
    return VALUE_UNREADABLE;
  return (states & glob->last) != 0;
}

// A string with RECIPE_LENGTH_IN_WORD travels as one word, with the length above its address.
enum { LENGTH_SHIFT = 48 };

static __always_inline __u64 with_length(__u64 address, __u64 length) {
  if (length > MAX_STRING) length = MAX_STRING + 1;
  return length << LENGTH_SHIFT | (address & ((1ULL << LENGTH_SHIFT) - 1));
}

// As bpf_probe_read_user_str(), for a string that has a length. `size` is at least 1.
static __always_inline long read_counted(char* text, __u64 size, __u64 word,
                                         const volatile struct value_recipe* recipe) {
  if (recipe->flags & RECIPE_LENGTH_IN_MEMORY) {
    const __u64* header = (const __u64*)text;
    if (bpf_probe_read_user(text, 2 * sizeof *header, (void*)word) != 0) return -1;
    word = with_length(header[0], header[1]);
  }
  __u64 length = word >> LENGTH_SHIFT;
  if (length >= size) length = size - 1;
  barrier_var(length);
  if (length > MAX_STRING + 1) return -1;
  const void* bytes = (void*)(word & ((1ULL << LENGTH_SHIFT) - 1));
  return length == 0 || bpf_probe_read_user(text, length, bytes) == 0 ? (long)length + 1 : -1;
}

// Turns the address in `*word` into what `form` makes of its string.
static __noinline int read_string(__u64* word, const volatile struct value_recipe* recipe,
                                  enum value_form form) {
  const void* address = (const void*)*word;
  *word = VALUE_UNREADABLE;
  __u64 size = recipe->string.max_length + 1;
  barrier_var(size);
  struct walk* walk = size <= MAX_STRING + 2 ? lock_walk() : NULL;
  if (!walk) return 0;
  long read = 0;
  if (has(GOROUTINES) && recipe->flags & (RECIPE_LENGTH_IN_WORD | RECIPE_LENGTH_IN_MEMORY)) {
    read = read_counted(walk->path.text, size, (__u64)address, recipe);
  } else if (is_for_kernel(recipe, (__u64)address)) {
    read = bpf_probe_read_kernel_str(walk->path.text, size, address);
  } else {
    read = bpf_probe_read_user_str(walk->path.text, size, address);
  }
  if (has(SPAN_IDS) && recipe->flags & RECIPE_WHOLE && read > MAX_STRING + 1) read = 0;
  walk->path.length = read - 1;
  if (read > 0) {
    *word = id_of_text(walk, TEXT_STRING, form == FORM_STRING);
    if (form == FORM_MATCH) *word = matches_glob(&walk->path, recipe->string.glob);
  }
  unlock(&walk->lock);
  return 0;
}
