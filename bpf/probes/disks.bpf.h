// Disk requests, from issue to completion: which disk each is for, and who submitted it.
#pragma once

#include "core/objects.bpf.h"

// The disks and partitions of --device; none for all disks.
const volatile __u32 disk_range_count = 0;
const volatile struct disk_range disk_ranges[MAX_DISK_RANGES] = {};

// Which argument of block_getrq is the bio, and which of block_rq_issue is the request. Up to 5.10
// the queue came first in both, and the updates of 5.10 changed only one of them.
const volatile __u32 bio_argument = 0;
const volatile __u32 request_argument = 0;

struct submitter {
  struct task_keys task;
  __u32 chosen;
  // It is a kernel thread, and the run needs to know for whom that works.
  __u32 hides_task;
};

// Whoever issues a request is often a kernel worker, so its submitter is noted earlier, by bio.
struct {
  __uint(type, BPF_MAP_TYPE_LRU_HASH);
  __type(key, __u64);
  __type(value, struct submitter);
} submitters SEC(".maps");

// The cgroup that the io controller charges. Null for the root, which is where a bio is put that
// nobody claims, and with cgroup v1.
static __always_inline struct cgroup* cgroup_of(struct bio* bio) {
  if (!bpf_core_field_exists(bio->bi_blkg)) return NULL;
  struct cgroup* cgroup = BPF_CORE_READ(bio, bi_blkg, blkcg, css.cgroup);
  if (!cgroup || BPF_CORE_READ(cgroup, root, hierarchy_id) != 0) return NULL;
  return BPF_CORE_READ(cgroup, level) > 0 ? cgroup : NULL;
}

static __noinline bool is_under_chosen(struct cgroup* cgroup) {
  enum { MAX_LEVELS = 32 };
#pragma nounroll
  for (int level = 0; level < MAX_LEVELS && cgroup; level++) {
    const __u64 id = BPF_CORE_READ(cgroup, kn, id);
    for (__u32 i = 0; i < FILTER_CGROUP_PLACES && i < task_filter.cgroup_count; i++) {
      if (id != 0 && chosen_cgroups.ids[i] == id) return true;
    }
    cgroup = BPF_CORE_READ(cgroup, self.parent, cgroup);
  }
  return false;
}

// A kernel thread submits what was throttled, encrypted or buffered. No tracepoint shows the task
// behind such a bio, but the bio may know its cgroup.
static __always_inline void bill_for_worker(struct bio* bio, struct submitter* who) {
  const bool chooses_tasks = task_filter.mode == FILTER_LISTED || task_filter.comm_count;
  const bool needs_cgroup = has(CGROUP_FILTER) || has(BY_CGROUP);
  struct cgroup* cgroup = needs_cgroup ? cgroup_of(bio) : NULL;
  // The task may be in a descendant that has no io controller of its own.
  const bool is_exact = cgroup && BPF_CORE_READ(cgroup, nr_descendants) == 0;
  who->hides_task =
      chooses_tasks || settings.by & TASK_KEYS & ~FEATURE(BY_CGROUP) || (needs_cgroup && !is_exact);
  if (!cgroup) return;
  if (has(BY_CGROUP)) *who->task.cgroup = cgroup_word(BPF_CORE_READ(cgroup, kn, id));
  if (!has(CGROUP_FILTER)) return;
  const bool is_under = is_under_chosen(cgroup);
  if (!chooses_tasks) who->chosen = is_under && cpu_passes();
  if (is_exact && !is_under) who->hides_task = false;
}

SEC("raw_tp/block_getrq")
int on_disk_submit(__u64* ctx) {
  if (is_done_by_earlier_copy(RELAY_SUBMIT, current_context(false))) return 0;
  const __u64 bio = read_word(ctx + bio_argument);
  struct task_struct* task = current_task();
  struct submitter who = {.task.context = current_context(false)};
  if (who.task.context == IN_TASK) {
    who.chosen = task_passes(task);
    read_task_keys(&who.task);
    if (current_field(task, flags) & PF_KTHREAD) bill_for_worker((struct bio*)bio, &who);
  } else {
    who.chosen = chosen_now(who.task.context);
  }
  bpf_map_update_elem(&submitters, &bio, &who, BPF_ANY);
  return 0;
}

// Other bios may have been merged in front of the first.
static __noinline int take_submitter(struct request* request, struct submitter* who) {
  enum { MAX_BIOS = 16 };
  struct bio* bio = BPF_CORE_READ(request, bio);
#pragma nounroll
  for (int i = 0; i < MAX_BIOS && bio; i++) {
    const __u64 address = (__u64)bio;
    const struct submitter* known = bpf_map_lookup_elem(&submitters, &address);
    if (known) {
      *who = *known;
      bpf_map_delete_elem(&submitters, &address);
      return 0;
    }
    bio = BPF_CORE_READ(bio, bi_next);
  }
  *who = (struct submitter){.task.context = IN_UNKNOWN,
                            .chosen = !filter_names_tasks() && cpu_passes()};
  return 0;
}

// It is global, so that the verifier follows its loop once, and knows nothing of its result.
__noinline long disk_of(__u64 address) {
  struct request* request = (struct request*)address;
  struct request___before_5_17* old = (void*)request;
  struct gendisk* disk = bpf_core_field_exists(old->rq_disk) ? BPF_CORE_READ(old, rq_disk)
                                                             : BPF_CORE_READ(request, q, disk);
  char name[DISK_NAME_SIZE] = {};
  bpf_core_read(name, sizeof name, &disk->disk_name);
  const __u64 nvme = nvme_disk(name);
  if (nvme) return (long)nvme;
  return (long)BPF_CORE_READ(disk, major) << MINORBITS | BPF_CORE_READ(disk, first_minor);
}

// A cache flush has no sector, and belongs to the whole disk.
static __noinline bool is_on_chosen_disk(struct request* request, __u64 disk) {
  if (disk_range_count == 0) return true;
  const __u64 sector =
      BPF_CORE_READ(request, __data_len) ? BPF_CORE_READ(request, __sector) : IO_UNKNOWN - 1;
#pragma nounroll
  for (__u32 i = 0; i < MAX_DISK_RANGES && i < disk_range_count; i++) {
    const volatile struct disk_range* range = &disk_ranges[i];
    if (range->disk == disk && sector >= range->first_sector && sector < range->end_sector)
      return true;
  }
  return false;
}

static __always_inline void describe_request(struct request* request, __u64 disk, struct io* io) {
  const __u64 size = BPF_CORE_READ(request, __data_len);
  *io = (struct io){.disk = disk,
                    .size = size,
                    .offset = size ? BPF_CORE_READ(request, __sector) * 512 : IO_UNKNOWN};
}

SEC("raw_tp/block_rq_issue")
int on_disk_issue(__u64* ctx) {
  if (is_done_by_earlier_copy(RELAY_BEGIN, current_context(false)) || !state.enabled) return 0;
  struct request* request = (struct request*)read_word(ctx + request_argument);
  const struct call call = {
      .subject = BPF_CORE_READ(request, start_time_ns) ^ BPF_CORE_READ(request, __sector),
      .site = site_of(patched_cookie()),
      .caller = (__u32)BPF_CORE_READ(request, start_time_ns),
      .kind = SITE_REQUEST};
  struct slot* slot = find_slot((__u64)request);
  const struct frame* earlier = slot ? frame_at(slot, 0) : NULL;
  if (earlier && earlier->subject == call.subject)
    return 0;  // The device was busy, and it is sent again.

  struct submitter who;
  take_submitter(request, &who);
  const __u64 disk = disk_of((__u64)request);
  if (!is_on_chosen_disk(request, disk)) return 0;
  if (who.hides_task) atomic_add(&state.worker_requests, 1);
  const bool counts = who.chosen && !has(FILE_FILTER);
  slot = claim_object((__u64)request);
  if (!slot) {
    if (counts) count_without_slot(&who.task, call.site, LOST_NO_ROOM);
    return 0;
  }
  slot->task = who.task;
  describe_request(request, disk, next_io(slot));
  push_frame(slot, &call,
             counts && (!has(VALUES) || take_values(slot, call.site, ctx, IN_TRACEPOINT)));
  return 0;
}

// For the block layer's statuses OK, NOTSUPP, TIMEOUT, NOSPC, TRANSPORT, TARGET, NEXUS, MEDIUM and
// PROTECTION.
const __u8 block_errnos[] = {0, 95, 110, 28, 67, 121, 52, 61, 84};

// From 5.16 the tracepoint gives the block layer's status, and before that an errno.
static __always_inline __s64 errno_of_status(__s32 status) {
  enum { EIO = 5 };
  __u64 index = (__u32)status;
  barrier_var(index);
  if (status <= 0) return status;
  return index < sizeof block_errnos ? -(__s64)block_errnos[index] : -EIO;
}

SEC("raw_tp/block_rq_complete")
int on_disk_complete(__u64* ctx) {
  if (is_done_by_earlier_copy(RELAY_END, current_context(false))) return 0;
  struct request* request = (struct request*)ctx[0];
  const __u32 bytes = ctx[2];
  if (!state.enabled || bytes < BPF_CORE_READ(request, __data_len)) return 0;  // More is to come.
  struct slot* slot = find_slot((__u64)request);
  struct frame* frame = slot ? frame_at(slot, 0) : NULL;
  if (!frame) {
    // A request that waits for a cache flush completes once more, with no data.
    if (bytes != 0 && !filter_names_tasks() && is_on_chosen_disk(request, disk_of(ctx[0])))
      atomic_add(&state.unmatched_returns, 1);
    return 0;
  }
  // The frame is an earlier request's if the kernel has skipped that one's end and this one's
  // issue.
  if (frame->start_ns > FRAME_MUTED &&
      frame->caller != (__u32)BPF_CORE_READ(request, start_time_ns))
    frame->start_ns |= FRAME_IN_DOUBT;
  const __s64 error = errno_of_status((__s32)ctx[1]);
  const struct call call = {.site = site_of(patched_cookie()), .kind = SITE_REQUEST};
  finish(slot, frame, 0, &call, error ? error : (__s64)io_of(frame)->size);
  return 0;
}
