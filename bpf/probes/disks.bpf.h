// Disk requests, from issue to completion: which disk each is for, and who submitted it.
// With --queued, the time from a request's creation to its issue is a call of the next site.
#pragma once

#include "core/objects.bpf.h"
#include "filter/other_tasks.bpf.h"

// The disks and partitions of --device; none for all disks.
const volatile __u32 disk_range_count = 0;
const volatile struct disk_range disk_ranges[MAX_DISK_RANGES] = {};

// Which argument of block_getrq is the bio, and which of block_rq_issue is the request. Up to 5.10
// the queue came first in both, and the updates of 5.10 changed only one of them.
const volatile __u32 bio_argument = 0;
const volatile __u32 request_argument = 0;

const volatile __u32 times_disk_queue = 0;

struct submitter {
  struct task_keys task;
  __u32 chosen;
  // It is a kernel thread, and the run needs to know for whom that works.
  __u32 hides_task;
  // For --queued: when a request was made for the bio, or 0; and what the bio asked for then.
  __u64 created_ns;
  __u64 bio_hash;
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

// It tells a bio from an earlier one at the same address, whose request was never issued.
static __always_inline __u64 hash_of_bio(struct bio* bio) {
  enum { OPERATION_BITS = 0xff };
  return mix(scramble(BPF_CORE_READ(bio, bi_iter.bi_sector)),
             (__u64)BPF_CORE_READ(bio, bi_iter.bi_size) << 8 |
                 (BPF_CORE_READ(bio, bi_opf) & OPERATION_BITS));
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
  // The request's own start_time_ns would not do. It is not set if the disk's iostats are off, and
  // for a batch of requests it can be the time of the first.
  if (times_disk_queue && state.enabled) {
    who.created_ns = bpf_ktime_get_ns();
    who.bio_hash = hash_of_bio((struct bio*)bio);
  }
  bpf_map_update_elem(&submitters, &bio, &who, BPF_ANY);
  return 0;
}

// When the oldest of the requests that were merged into this one was made, or 0 if that was not
// seen. Each time is used up, so that no later bio at that address can have it. It is global, so
// that the verifier follows its loop once.
__noinline long take_creation_time(__u64 request) {
  enum { MAX_MERGED_BIOS = 256 };
  volatile __u64 oldest_ns = ~0ULL;
  struct bio* bio = BPF_CORE_READ((struct request*)request, bio);
#pragma nounroll
  for (int i = 0; i < MAX_MERGED_BIOS && bio && times_disk_queue; i++) {
    const __u64 address = (__u64)bio;
    struct submitter* known = bpf_map_lookup_elem(&submitters, &address);
    if (known && known->created_ns) {
      if (known->created_ns < oldest_ns && known->bio_hash == hash_of_bio(bio))
        oldest_ns = known->created_ns;
      known->created_ns = 0;
    }
    bio = BPF_CORE_READ(bio, bi_next);
  }
  return oldest_ns == ~0ULL ? 0 : (long)oldest_ns;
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

static __always_inline __u64 subject_of(struct request* request) {
  return BPF_CORE_READ(request, start_time_ns) ^ BPF_CORE_READ(request, __sector);
}

// Gives the request a slot, whose `counts` says whether its submitter is chosen. Null if it is for
// another disk, or there is no room.
static __noinline struct slot* admit_request(struct request* request, __u32 site,
                                             __u64 created_ns) {
  struct submitter who;
  take_submitter(request, &who);
  const __u64 disk = disk_of((__u64)request);
  if (!is_on_chosen_disk(request, disk)) return NULL;
  if (who.hides_task) atomic_add(&state.worker_requests, 1);
  const bool counts = who.chosen && !has(FILE_FILTER);
  // A cache flush is not made from a bio, and has no time in the queue.
  if (times_disk_queue && counts && !created_ns && BPF_CORE_READ(request, bio))
    atomic_add(&state.unmatched_returns, 1);
  struct slot* slot = claim_object((__u64)request);
  if (!slot) {
    if (counts) count_without_slot(&who.task, site, LOST_NO_ROOM);
    if (counts && created_ns) count_without_slot(&who.task, site + 1, LOST_NO_ROOM);
    return NULL;
  }
  slot->task = who.task;
  slot->counts = counts;
  describe_request(request, disk, next_io(slot));
  return slot;
}

static __noinline int begin_request(struct slot* slot, __u32 site, bool counts, __u64* ctx) {
  struct request* request = (struct request*)read_word(ctx + request_argument);
  const struct call call = {.subject = subject_of(request),
                            .site = site,
                            .caller = (__u32)BPF_CORE_READ(request, start_time_ns),
                            .kind = SITE_REQUEST};
  if (counts && has(VALUES)) counts = take_values(slot, site, ctx, IN_TRACEPOINT);
  push_only_frame(slot, &call, counts);
  return 0;
}

SEC("raw_tp/block_rq_issue")
int on_disk_issue(__u64* ctx) {
  if (is_done_by_earlier_copy(RELAY_BEGIN, current_context(false)) || !state.enabled) return 0;
  struct request* request = (struct request*)read_word(ctx + request_argument);
  const __u32 site = site_of(patched_cookie());
  struct slot* slot = find_slot((__u64)request);
  const struct frame* earlier = slot ? frame_at(slot, 0) : NULL;
  if (earlier && earlier->subject == subject_of(request))
    return 0;  // The device was busy, and it is sent again.

  const __u64 created_ns = times_disk_queue ? take_creation_time((__u64)request) : 0;
  slot = admit_request(request, site, created_ns);
  if (!slot) return 0;
  const bool counts = READ_ONCE(slot->counts);
  // The wait in the queue is entered only now, since no request is known at its start.
  if (counts && created_ns) {
    begin_request(slot, site + 1, true, ctx);
    struct frame* frame = first_frame(slot);
    if (frame->start_ns > FRAME_MUTED) frame->start_ns = created_ns;
    end_call(slot, frame, 0, true, site + 1, 0);
  }
  begin_request(slot, site, counts, ctx);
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
