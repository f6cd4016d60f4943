// Frees the slots that a process leaves behind; see abi/processes.h.
//
// Finding them takes a walk through all slots, which is too long for the process to wait for. So
// its end only tells user space, which finds them and runs drop_orphan() for each.
#pragma once

#include "core/events.bpf.h"
#include "core/objects.bpf.h"

// As slot.process. `programs_back` is 1 for the program that the process has just replaced.
static __always_inline __u64 current_process(__u32 programs_back) {
  struct task_struct* task = current_task();
  return (current_field(task, self_exec_id) - programs_back) << 32 | raw_pid(task);
}

static __always_inline void give_to_process(struct slot* slot, __u64 process) {
  slot->process = process;
  atomic_add(slots_of_process(process), 1);
}

static __always_inline int announce_end(__u64 process) {
  struct process_event* event = *slots_of_process(process) ? reserve_event(sizeof *event) : NULL;
  if (!event) return 0;
  *event = (struct process_event){.type = EVENT_PROCESS_ENDED, .process = process};
  submit_event(event);
  return 0;
}

SEC("raw_tp/sched_process_exit")
int on_process_exit(__u64* ctx) {
  return process_is_ending((struct task_struct*)ctx[0]) ? announce_end(current_process(0)) : 0;
}

SEC("raw_tp/sched_process_exec")
int on_process_exec(void) {
  return announce_end(current_process(1));
}

// Its arguments are the slot's index and its owner.
SEC("raw_tp")
int drop_orphan(__u64* ctx) {
  struct slot* slot = slot_at(ctx[0]);
  if (!slot || !hold(slot, ctx[1])) return 0;
  retire_all(slot);
  release_slot(slot);
  let_go(slot);
  return 0;
}
