// Takes each of the run's values from a call by its site's recipe, and applies the conditions.
#pragma once

#include "core/frames.bpf.h"
#include "core/slots.bpf.h"
#include "measure/call_stacks.bpf.h"
#include "measure/path_arguments.bpf.h"
#include "measure/sockets.bpf.h"
#include "measure/strings.bpf.h"

const volatile struct value_recipe recipes[MAX_RECIPES] = {};
struct drop_counts drop_counts[DROP_COUNTS] = {};

static __always_inline struct drop_counts* own_drop_counts(void) {
  return &drop_counts[bpf_get_smp_processor_id() % DROP_COUNTS];
}

static __always_inline struct values* values_of(struct frame* frame) {
  return frame_part(frame, VALUES);
}

// Those of the call that is being entered.
static __always_inline struct values* next_values(struct slot* slot) {
  return slot_part(slot, VALUES);
}

static __always_inline const volatile struct value_recipe* recipe_for(__u32 site, __u32 index) {
  __u64 place =
      (FOR_ONE_SITE ? index : site_at(site)->recipes * settings.value_count + index) % MAX_RECIPES;
  barrier_var(place);
  return &recipes[place];
}

// The verifier knows the first answer even if it does not know the site, and skips the other forms.
#define has_form(index, recipe, wanted) \
  (settings.value_forms[index] & 1 << (wanted) && (recipe)->form == (wanted))

// 1 + the number of bits in a number. It has no branches, which would multiply the verifier's work.
static __always_inline __u64 log2_bucket(__u64 number) {
  for (int shift = 1; shift < 64; shift *= 2) number |= number >> shift;
  return __builtin_popcountll(number) + 1;
}

static __always_inline __u64 narrowed(__u64 word, const volatile struct narrowing* step) {
  return (__s64)(word << (step->left & 63)) >> (step->right & 63) & step->mask;
}

// Does the recipe's reads and narrowings to `*word`. False if a read faults.
static __always_inline bool follow(__u64* word, const volatile struct value_recipe* recipe) {
#pragma nounroll
  for (__u32 i = 0; i < MAX_READS && i < recipe->reads; i++) {
    const __u64 address = *word + recipe->offsets[i];
    __u64 size = i + 1 == recipe->reads ? recipe->last_read_size : sizeof *word;
    barrier_var(size);
    if (size > sizeof *word) return false;
    if (is_for_kernel(recipe, address) ? bpf_probe_read_kernel(word, size, (void*)address)
                                       : bpf_probe_read_user(word, size, (void*)address))
      return false;
  }
  __u64 value = *word + recipe->offsets[MAX_READS];
#pragma unroll
  for (__u32 i = 0; i < NARROWINGS; i++) {
    if (i >= recipe->narrowing_count) break;
    value = narrowed(value, &recipe->narrowings[i]);
  }
  *word = value;
  return true;
}

static __always_inline void read_any_string(__u64* word, __u32 index,
                                            const volatile struct value_recipe* recipe) {
  if (has_form(index, recipe, FORM_STRING)) read_string(word, recipe, FORM_STRING);
  if (has_form(index, recipe, FORM_STRING_ID)) read_string(word, recipe, FORM_STRING_ID);
  if (has_form(index, recipe, FORM_MATCH)) read_string(word, recipe, FORM_MATCH);
}

static __always_inline bool is_of_socket(__u32 index) {
  return has(SOCKETS) && settings.value_forms[index] & (1 << FORM_PEER | 1 << FORM_PORT);
}

static __always_inline void make_pending(struct values* values, __u32 index, __u64 word) {
  values->pending |= 1 << index;
  values->words[index] = word;
}

// Does all of evaluate() but a socket's part. False if the value is unreadable.
static __noinline bool apply_recipe(struct values* values, __u32 index, __u32 site) {
  const volatile struct value_recipe* recipe = recipe_for(site, index);
  __u64* word = &values->words[index];
  if (!follow(word, recipe)) {
    *word = VALUE_UNREADABLE;
    return false;
  }
  if (settings.value_forms[index] == 1 << FORM_NUMBER) return true;
  const __u64 number = *word;
  if (has_form(index, recipe, FORM_LOG2))
    *word = recipe->flags & RECIPE_SIGNED && (__s64)number < 0 ? 0 : log2_bucket(number);
  if (has(TEXTS)) read_any_string(word, index, recipe);
  if (has(TEXTS) && recipe->flags & RECIPE_CONSTANT && READ_ONCE(*word) == VALUE_UNREADABLE)
    make_pending(values, index, number);
  if (has(CALL_STACKS) && has_form(index, recipe, FORM_SYMBOL)) *word = take_symbol(site, number);
  return true;
}

// Makes a value of the argument or the result that is in its word. The two steps are apart because
// a return has no stack for both.
static __always_inline void evaluate(struct values* values, __u32 index, __u32 site) {
  if (!apply_recipe(values, index, site) || !is_of_socket(index)) return;
  const volatile struct value_recipe* recipe = recipe_for(site, index);
  __u64* word = &values->words[index];
  *word = read_socket(*word, recipe->socket.holder, recipe->socket.address, recipe->form);
  if (*word == KEY_UNKNOWN) make_pending(values, index, NO_VALUE);
}

// Whether a condition holds, which it never does without a value. If not, the call is counted.
static __noinline bool holds(const struct values* values, __u32 index, __u32 site) {
  const volatile struct value_recipe* recipe = recipe_for(site, index);
  const __u64 word = values->words[index];
  if (!is_special(word) &&
      (word - recipe->low <= recipe->span) == !(recipe->flags & RECIPE_NEGATED))
    return true;
  struct drop_counts* counts = own_drop_counts();
  atomic_add(&counts->dropped, 1);
  if (word == VALUE_UNREADABLE) atomic_add(&counts->unreadable, 1);
  return false;
}

// What a USDT probe's operand, or a Go string, takes from further registers.
static __noinline int combine_registers(__u64* word, const volatile struct value_recipe* recipe,
                                        const __u64* registers) {
  const __u64 second = read_word(registers + recipe->second_word);
  if (recipe->flags & RECIPE_NO_BASE) *word = 0;
  if (recipe->flags & RECIPE_INDEXED) *word += second << (recipe->index_shift & 63);
  *word += recipe->constant;
  if (recipe->flags & RECIPE_LENGTH_IN_WORD) *word = with_length(*word, second);
  return 0;
}

// Takes the word at which a recipe starts from a call's arguments. False if the call has none.
static __always_inline bool load_word(__u64* word, const volatile struct value_recipe* recipe,
                                      const void* arguments, enum convention convention) {
  if (convention == IN_COMPAT_SYSCALL && !(recipe->flags & RECIPE_FITS_COMPAT)) return false;
  const bool in_syscall = convention == IN_SYSCALL || convention == IN_COMPAT_SYSCALL;
  const bool loadable = recipe->flags & RECIPE_LOADABLE && convention != IN_TRACEPOINT;
  // Out of line, the verifier may lose track of the convention, and refuse another one's load.
  if (!__builtin_constant_p(convention) || in_syscall || !loadable) {
    const __u64 place =
        in_syscall || loadable ? argument_word(convention, recipe->word & 7) : recipe->word;
    bpf_probe_read_kernel(word, sizeof *word, (const __u64*)arguments + place);
    if (convention == IN_USER_REGISTERS && recipe->flags & (RECIPE_OPERAND | RECIPE_LENGTH_IN_WORD))
      combine_registers(word, recipe, arguments);
  } else if (convention == IN_REGISTERS || convention == IN_USER_REGISTERS) {
    READ_ONCE(*word) = load_argument(arguments, IN_REGISTERS, recipe->word);
  } else {
    READ_ONCE(*word) = load_argument(arguments, IN_FENTRY, recipe->word);
  }
  if (convention == IN_COMPAT_SYSCALL)
    *word = recipe->flags & RECIPE_SIGNED ? (__u64)(__s32)*word : (__u32)*word;
  return true;
}

static __always_inline void take_value(struct slot* slot, __u32 site, __u32 index,
                                       const void* arguments, enum convention convention) {
  struct values* values = next_values(slot);
  const volatile struct value_recipe* recipe = recipe_for(site, index);
  __u64* word = &values->words[index];
  *word = NO_VALUE;
  if (convention == IN_COMPAT_SYSCALL && !(recipe->flags & RECIPE_FITS_COMPAT)) return;
  if (recipe->source == FROM_RESULT) make_pending(values, index, NO_VALUE);
  if (recipe->source != FROM_ARGUMENTS || convention == NO_ARGUMENTS) return;
  if (has(CALL_STACKS) && has_form(index, recipe, FORM_STACK)) {
    *word = take_call_stack(slot, site, recipe, arguments, convention);
    return;
  }
  load_word(word, recipe, arguments, convention);
  if (settings.plain_values >> index & 1) {
    *word = narrowed(READ_ONCE(*word), &recipe->narrowings[0]);
  } else {
    evaluate(values, index, site);
  }
}

// Fills in next_values(). False if a condition drops the call.
static __always_inline bool take_values(struct slot* slot, __u32 site, const void* arguments,
                                        enum convention convention) {
  struct values* values = next_values(slot);
  values->pending = 0;
#pragma nounroll
  for (__u32 i = 0; i < MAX_VALUES && i < settings.value_count; i++) {
    take_value(slot, site, i, arguments, convention);
    if (i < settings.condition_count && !(READ_ONCE(values->pending) >> i & 1) &&
        !holds(values, i, site))
      return false;
  }
  return true;
}

// Out of line, because its caller has no stack to spare.
static __noinline int read_late_string(__u64* word, __u32 index,
                                       const volatile struct value_recipe* recipe) {
  read_any_string(word, index, recipe);
  return 0;
}

static __always_inline void settle_value(struct values* values, __u32 index, __u32 site,
                                         __s64 result) {
  const volatile struct value_recipe* recipe = recipe_for(site, index);
  __u64* word = &values->words[index];
  if (recipe->source == FROM_RESULT) {
    *word = result;
    evaluate(values, index, site);
  } else if (has(TEXTS) && recipe->flags & RECIPE_CONSTANT) {
    // After an execve, the address is one in another program.
    if (site_at(site)->flags & SITE_CHANGES_NUMBER && result == 0) *word = 0;
    read_late_string(word, index, recipe);
  } else if (is_of_socket(index) && result >= 0) {
    *word = read_sender(recipe->socket.address, recipe->form);
  }
}

// Completes the pending values. False if a condition drops the call. Its slot has counted it as
// entered already, so it is counted as withdrawn too, and user space takes it off again.
static __noinline bool settle_values(struct values* values, __u32 site, __s64 result) {
#pragma nounroll
  for (__u32 i = 0; i < MAX_VALUES && i < settings.value_count; i++) {
    if (!(settings.late_values >> i & 1) || !(READ_ONCE(values->pending) >> i & 1)) continue;
    settle_value(values, i, site, result);
    if (i < settings.condition_count && !holds(values, i, site)) return false;
  }
  return true;
}

// Completes what could not be read at the entry. False if that drops the call.
static __always_inline bool settle_call(struct frame* frame, __u32 site, __s64 result) {
  if ((!has(PATH_ARGUMENTS) || settle_path(io_of(frame), site, result)) &&
      (!has(VALUES) || !settings.late_values || settle_values(values_of(frame), site, result)))
    return true;
  atomic_add(&own_drop_counts()->withdrawn, 1);
  return false;
}

// For a call that is lost. It counts as entered and lost, even if a condition was still undecided.
static __always_inline void forget_pending(struct frame* frame) {
  struct values* values = values_of(frame);
#pragma nounroll
  for (__u32 i = 0; i < MAX_VALUES && i < settings.value_count; i++) {
    if (READ_ONCE(values->pending) >> i & 1) values->words[i] = KEY_UNKNOWN;
  }
}

static __always_inline void copy_values(struct values* to, const struct values* from) {
  to->pending = from->pending;
#pragma nounroll
  for (__u32 i = 0; i < MAX_VALUES && i < settings.value_count; i++)
    to->words[i] = READ_ONCE(from->words[i]);
}

static __always_inline void begin_values(struct slot* slot, struct frame* frame, bool counts) {
  copy_values(values_of(frame), next_values(slot));
}

static __always_inline void describe_values(struct frame* frame, struct call_record* record) {
  copy_values(&record->values, values_of(frame));
}

static __always_inline void keep_value_texts(struct frame* frame) {
#pragma nounroll
  for (__u32 i = 0; i < MAX_VALUES && i < settings.value_count; i++)
    keep_text(values_of(frame)->words[i], false);
}
