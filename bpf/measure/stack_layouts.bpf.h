// Knows a kernel stack again without unwinding it, which takes ten times as long.
//
// When a place in a program has led to the same stack twice, this notes which words of the raw
// stack hold its return addresses. Each return address fixes the size of a frame, and so where the
// next one is. If a later stack has the same values in those words, it is the same stack.
#pragma once

#include "core/globals.bpf.h"

enum { RAW_STACK_WORDS = 192, MAX_PLACES = sizeof((struct stack_layout){}.places) };

// By a hash of the place in the program. CPUs write to it unlocked: a torn entry fails its check.
struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __type(key, __u32);
  __type(value, struct stack_layout);
} stack_layouts SEC(".maps");

struct stack_scratch {
  __u64 kernel[KERNEL_FRAMES];
  __u64 frames;
  __u64 raw[RAW_STACK_WORDS];  // Of the user's stack, and then of the kernel's.
  __u64 raw_words;
  __u64 bottom;  // The kernel stack's lowest address of interest.
  struct stack_layout layout;
};

// The scheduler runs with interrupts off, so nothing else uses a CPU's.
struct {
  __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
  __uint(max_entries, 1);
  __type(key, __u32);
  __type(value, struct stack_scratch);
} stack_scratch SEC(".maps");

static __always_inline struct stack_scratch* this_cpu_scratch(void) {
  const __u32 only = 0;
  return bpf_map_lookup_elem(&stack_scratch, &only);
}

// A hash of scratch->layout, and of what the current stack holds in its places.
static __noinline __u64 check_layout(const struct stack_scratch* scratch, __u64 caller) {
  const struct stack_layout* layout = &scratch->layout;
  __u64 hash = mix(caller, layout->id);
#pragma nounroll
  for (__u32 i = 0; i < MAX_PLACES && i < layout->count; i++)
    hash = mix(hash + layout->places[i], read_word((__u64*)scratch->bottom + layout->places[i]));
  return hash;
}

// The id of the current stack if it is the one that `known` describes, or else 0.
static __always_inline __u64 recall_stack(struct stack_scratch* scratch,
                                          const struct stack_layout* known, __u64 caller) {
  scratch->layout = *known;
  const struct stack_layout* layout = &scratch->layout;
  return layout->count && check_layout(scratch, caller) == layout->check ? layout->id : 0;
}

// Adds the words that hold `address` to the layout. The first one ever found ends the stretch that
// is searched. It is global, so that the verifier follows its loop once.
__noinline int note_places(__u64 address) {
  struct stack_scratch* scratch = this_cpu_scratch();
  if (!scratch) return 0;
#pragma nounroll
  for (__u32 i = 0; i < RAW_STACK_WORDS && i < READ_ONCE(scratch->raw_words); i++) {
    if (scratch->raw[i] != address) continue;
    __u64 count = READ_ONCE(scratch->layout.count);
    barrier_var(count);
    if (count >= MAX_PLACES) break;
    scratch->layout.places[count] = i;
    scratch->layout.count++;
    if (count == 0) scratch->raw_words = i;
  }
  return 0;
}

// Call it when the current stack has been unwound into `scratch`. `top` is where it ends.
static __noinline int learn_stack(struct stack_scratch* scratch, struct stack_layout* known,
                                  __u64 caller, __u64 id, __u64 top) {
  // A return probe hides a return address or two, but the places must cover the rest.
  enum { MAX_HIDDEN = 2 };
  if (known->id != id) {
    *known = (struct stack_layout){.id = id};
    return 0;
  }
  // Ever more seldom, if what it learns is of no use.
  const __u8 repeats = ++known->repeats;
  if (repeats & (repeats - 1)) return 0;
  __u64 size = top - READ_ONCE(scratch->bottom);
  if (size > sizeof scratch->raw) size = sizeof scratch->raw;
  barrier_var(size);
  if (size > sizeof scratch->raw) return 0;
  bpf_probe_read_kernel(scratch->raw, size, (void*)scratch->bottom);
  scratch->raw_words = size / sizeof scratch->raw[0];
  scratch->layout = (struct stack_layout){.id = id, .repeats = repeats};
  // The outermost frame is left out: the kernel puts a gap of a random size below it.
#pragma nounroll
  for (__u32 i = 0; i < MAX_PLACES; i++) {
    __u64 frame = READ_ONCE(scratch->frames) - 2 - i;
    barrier_var(frame);
    if (frame >= KERNEL_FRAMES) break;
    note_places(scratch->kernel[frame]);
    if (i == MAX_HIDDEN && scratch->layout.count == 0) return 0;
  }
  if (scratch->frames > MAX_PLACES || scratch->layout.count >= MAX_PLACES) return 0;
  scratch->layout.check = check_layout(scratch, caller);
  *known = scratch->layout;
  return 0;
}
