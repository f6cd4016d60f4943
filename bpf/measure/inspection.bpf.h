// For --explain: sends some calls of each cell to user space, which counts their values.
//
// The first calls of a cell are all sent, so those of a tail mostly are. After that, the share that
// is drawn halves each time that the cell's count doubles, and each call says how many it stands
// for.
#pragma once

#include "core/frames.bpf.h"
#include "measure/stacks.bpf.h"

// In measure/slow_calls.bpf.h.
static int fill_record(struct call_record* record, const struct slot* slot, struct frame* frame,
                       const struct ending* ending);

// By chance and not by turn, which could keep step with the program.
static __always_inline bool is_drawn(const struct cell* cell, const struct ending* ending) {
  return !(scramble(ending->start_ns) >> 48 & cell->passed_over);
}

// Returns how many calls this one stands for.
static __always_inline __u32 take_draw(struct cell* cell, __u64 ns) {
  // Sending a call costs a microsecond, which only a long one can spare often.
  enum { LONG_NS = 16000, DRAWS_OF_SHORT = 32, DRAWS_OF_LONG = 512, MAX_WEIGHT = 1024 };
  const __u64 weight = cell->passed_over + 1;
  if (weight < MAX_WEIGHT &&
      cell->count >= weight * (ns < LONG_NS ? DRAWS_OF_SHORT : DRAWS_OF_LONG))
    cell->passed_over = 2 * weight - 1;
  return weight;
}

// The stack that a call returns into is the one that it was made from, so it is taken only now.
static __always_inline __u64 take_caller(struct inspected_call* event, const struct slot* slot) {
  const __u32 kind = site_at(event->call.site)->kind;
  if (kind >= SITE_SPAN || slot->task.context != IN_TASK || !has_user_part()) return 0;
  if (kind == SITE_KERNEL && settings.user_reads_lock) return 0;  // Its caller may hold that lock.
  const bpf_user_pt_regs_t* registers = user_registers();
  const __u64 id = hash_callers(event->scratch, registers, kind == SITE_USER ? 1 : CALLER_WORDS, 0);
  return send_stack(id, NULL, registers, &state.caller_stacks, MAX_CALLER_STACKS) ? id
                                                                                  : KEY_GIVEN_UP;
}

// The ending is in the event's scratch.
static __noinline int send_inspection(struct inspected_call* event, const struct slot* slot,
                                      struct frame* frame, struct cell* cell) {
  const struct ending* ending = (const struct ending*)event->scratch;
  event->owner = slot->owner;
  event->is_outermost = slot->depth == 0;
  event->weight = is_drawn(cell, ending) ? take_draw(cell, ending->ns) : 0;
  fill_record(&event->call, slot, frame, ending);
  event->call.type = EVENT_INSPECTED;
  event->caller = READ_ONCE(event->weight) ? take_caller(event, slot) : 0;
  submit_routine_event(event);
  return 0;
}

// Null if there is no room. Only the caller tests that: 5.10 loses track after a second test.
static __noinline struct inspected_call* reserve_inspection(void) {
  return *own_locking_count() ? NULL : reserve_routine_event(sizeof(struct inspected_call));
}

// In two steps, since the programs have no room on their stack for a copy of the ending.
static __always_inline void inspect_call(const struct slot* slot, struct frame* frame,
                                         const struct ending* ending, const struct cell_key* key,
                                         struct cell* cell) {
  struct inspected_call* event = reserve_inspection();
  if (!event) return atomic_add(&state.dropped_values, 1);
  event->cell = *key;
  *(struct ending*)event->scratch = *ending;
  send_inspection(event, slot, frame, cell);
}
