// Runs on each overflow of the sampled event, before the kernel copies any stack.
#include "filter/tasks.bpf.h"

#include "abi/sample.h"

const volatile bool note_cgroups = false;
// The size of `sampled`, or 0 without --during.
const volatile __u32 sampled_threads = 0;

// The tracer's map of that name takes its place.
struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(max_entries, 1);
  __type(key, __u32);
  __type(value, __u64);
} sampled SEC(".maps");

struct {
  __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
  __uint(max_entries, 1);
  __type(key, __u32);
  __type(value, struct sample_state);
} states SEC(".maps");

struct {
  __uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
  __uint(key_size, sizeof(__u32));
  __uint(value_size, sizeof(__u32));
} notes SEC(".maps");

// The kernel's own PERF_SAMPLE_CGROUP follows the perf_event controller, which may be in a v1
// hierarchy, or not be enabled below the root.
static __always_inline bool note_cgroup(void* ctx, struct sample_state* state) {
  struct cgroup_note note = {bpf_get_current_cgroup_id(), bpf_get_smp_processor_id()};
  if (note.cgroup == state->noted_cgroup) return true;
  if (bpf_perf_event_output(ctx, &notes, note.cpu, &note, sizeof note) != 0) return false;
  state->noted_cgroup = note.cgroup;
  return true;
}

static __always_inline void note_thread(void) {
  const __u32 index = (__u32)bpf_get_current_pid_tgid() % sampled_threads;
  __u64* seen_ns = bpf_map_lookup_elem(&sampled, &index);
  if (seen_ns) *seen_ns = bpf_ktime_get_ns();
}

// 1 has the kernel write the sample to the event's ring, and 0 drops it.
SEC("perf_event")
int choose_sample(struct bpf_perf_event_data* ctx) {
  const __u32 first = 0;
  struct sample_state* state = bpf_map_lookup_elem(&states, &first);
  if (!state) return 0;
  state->seen++;
  if (!task_passes(current_task())) return 0;
  state->kept++;  // The kernel never nests these programs on one CPU.
  if (sampled_threads) note_thread();
  return !note_cgroups || note_cgroup(ctx, state);
}
