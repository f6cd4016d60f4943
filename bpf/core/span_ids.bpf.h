// Spans whose ends are paired by a value. That id owns a slot from the start to the end.
#pragma once

#include "core/processes.bpf.h"

const volatile struct value_recipe id_recipes[MAX_ID_RECIPES] = {};

// 0 if the id cannot be read.
static __noinline __u64 owner_by_id(const volatile struct point* point, const void* arguments,
                                    enum convention convention) {
  __u64 place = point->id_recipe % MAX_ID_RECIPES;
  barrier_var(place);
  const volatile struct value_recipe* recipe = &id_recipes[place];
  __u64 id = 0;
  if (!load_word(&id, recipe, arguments, convention) || !follow(&id, recipe)) return 0;
  if (has(TEXTS) && recipe->form == FORM_STRING_ID) {
    read_string(&id, recipe, FORM_STRING_ID);
    if (id == VALUE_UNREADABLE) return 0;
  }
  const __u64 process = point->flags & POINT_ID_OF_PROCESS ? current_process(0) : 0;
  return hashed_owner(
      mix(mix(scramble(site_at(point->site)->target + 1), process), id << (point->id_shift & 63)));
}

// Counts the owner's span as lost, if it has one.
static __noinline int abandon_span(__u64 owner, enum loss reason) {
  struct slot* slot = owner ? hold_object(owner) : NULL;
  if (!slot) return 0;
  if (reason != LOST_RETURN_MISSED) tally_unended(first_frame(slot));
  first_frame(slot)->start_ns = FRAME_FREE;
  slot->depth = 0;
  count_loss(reason);
  if (reason != LOST_NEVER_RETURNED) {
    slot->unbilled = 1;
    bill_retired(slot);
  }
  release_slot(slot);
  let_go(slot);
  return 0;
}

// Spans that never end must not take all the room. This gives up the oldest of the few that are in
// the slots which `own` could have had. Its frame is not filled yet, and holds the best so far.
static __noinline int push_out_oldest(struct slot* own) {
  struct frame* notes = first_frame(own);
  notes->origin = ~0ULL;
  notes->subject = 0;
#pragma nounroll
  for (__u32 i = 0; i < settings.slot_probes; i++) {
    struct slot* slot = slot_at(slot_index(own->owner, i, settings.slot_count));
    if (!slot) break;
    const __u64 start_ns = first_frame(slot)->start_ns;
    if (!slot->of_id || start_ns == FRAME_FREE || start_ns >= READ_ONCE(notes->origin)) continue;
    notes->origin = start_ns;
    notes->subject = slot->owner;
  }
  return abandon_span(READ_ONCE(notes->subject), LOST_PUSHED_OUT);
}

// Whether another CPU has started a span with the same id at the same moment. Of two such starts,
// at least one sees the other, if each has passed a barrier since it claimed its slot.
static __noinline bool has_twin(struct slot* own) {
  const struct slot* home = home_of(own->owner);
  if (!home || !READ_ONCE(home->displaced)) return false;
#pragma nounroll
  for (__u32 i = 0; i < settings.slot_probes; i++) {
    const struct slot* slot = slot_at(slot_index(own->owner, i, settings.slot_count));
    if (slot && slot != own && READ_ONCE(slot->owner) == own->owner) return true;
  }
  return false;
}

static __noinline int begin_by_id(const volatile struct point* point, enum context context,
                                  const void* arguments, enum convention convention) {
  if (!state.enabled || !is_chosen(context)) return 0;
  const __u64 owner = owner_by_id(point, arguments, convention);
  if (!owner) return count_own_without_slot(context, point->site, LOST_NO_ID);
  abandon_span(owner, LOST_NEVER_RETURNED);
  struct slot* slot = claim_slot(owner, false);
  if (!slot) return count_own_without_slot(context, point->site, LOST_NO_ROOM);
  slot->of_object = slot->of_id = true;
  add_with_barrier(&state.open_ids, 1);
  if (point->flags & POINT_ID_OF_PROCESS) give_to_process(slot, current_process(0));
  slot->task.context = context;
  if (context == IN_TASK) refresh_task_keys(slot);
  if (!read_arguments(slot, point->site, arguments, convention)) return release_slot(slot);
  slot->entered++;
  if (has_twin(slot)) {
    atomic_add(&tally_of(point->site)->unended, 1);
    count_loss(LOST_NEVER_RETURNED);
    return release_slot(slot);
  }
  if (state.open_ids > settings.max_open_ids) push_out_oldest(slot);
  slot->depth = 1;
  fill_frame(slot, first_frame(slot), &(struct call){.site = point->site}, true);
  return 0;
}

// The filters choose among the starts, so any task can end a span.
static __noinline int end_by_id(const volatile struct point* point, enum context context,
                                const void* arguments, enum convention convention) {
  const __u64 owner = state.enabled ? owner_by_id(point, arguments, convention) : 0;
  struct slot* slot = owner ? hold_object(owner) : NULL;
  if (!slot) {
    if (!state.enabled || !is_chosen(context)) return 0;
    // It may end a span that --where has dropped, and so the ledger does not get it.
    if (settings.condition_count) {
      atomic_add(&tally_of(point->site)->unmatched_ends, 1);
    } else {
      count_unmatched(point->site);
    }
    return 0;
  }
  end_call(slot, first_frame(slot), 0, true, first_frame(slot)->site, 0);
  release_slot(slot);
  let_go(slot);
  return 0;
}
