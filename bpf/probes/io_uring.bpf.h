// Work that ends somewhere else than it began: disk requests, and io_uring's reads and writes.
// The request itself owns a slot, with one frame.
#pragma once

#include "core/calls.bpf.h"
#include "probes/disks.bpf.h"

// Null if there is no room. An earlier request at this address has ended unseen.
static __always_inline struct thread* claim_request(__u64 request, bool counts) {
  struct thread* slot = find_thread(request);
  if (slot) {
    retire_all(slot);
    release_thread(slot);
  }
  slot = claim_thread(request, false);
  if (!slot && counts) count_no_slot();
  return slot;
}

SEC("raw_tp/block_rq_issue")
int on_disk_issue(__u64* ctx) {
  if (!state.enabled) return 0;
  struct request* request = (struct request*)read_word(ctx + request_argument);
  const struct call call = {
      .mark = BPF_CORE_READ(request, start_time_ns) ^ BPF_CORE_READ(request, __sector),
      .site = patched_cookie(),
      .kind = SITE_REQUEST};
  struct thread* slot = find_thread((__u64)request);
  const struct frame* earlier = slot ? frame_at(slot, 0) : NULL;
  if (earlier && earlier->mark == call.mark)
    return 0;  // The device was busy, and it is sent again.

  struct submitter who;
  take_submitter(request, &who);
  const __u64 disk = disk_of((__u64)request);
  if (!is_on_chosen_disk(request, disk)) return 0;
  if (who.hides_task) atomic_add(&worker_requests, 1);
  const bool counts = who.chosen && !file_settings.filtered;
  slot = claim_request((__u64)request, counts);
  if (!slot) return 0;
  slot->key = who.key;
  describe_request(request, disk, &slot->next_io);
  push_frame(slot, call, counts);
  return 0;
}

// The errnos of the block layer's statuses, which this tracepoint gives as they are from 5.16.
static __always_inline __s64 errno_of_status(__s32 status) {
  enum { EIO = 5, KNOWN = 9 };
  // OK, EOPNOTSUPP, ETIMEDOUT, ENOSPC, ENOLINK, EREMOTEIO, EBADE, ENODATA, EILSEQ.
  static const __u8 errnos[KNOWN] = {0, 95, 110, 28, 67, 121, 52, 61, 84};
  __u64 index = (__u32)status;
  barrier_var(index);
  if (status <= 0) return status;
  return index < KNOWN ? -(__s64)errnos[index] : -EIO;
}

SEC("raw_tp/block_rq_complete")
int on_disk_complete(__u64* ctx) {
  const __u64 now_ns = bpf_ktime_get_ns();
  struct request* request = (struct request*)ctx[0];
  const __u32 bytes = ctx[2];
  if (!state.enabled || bytes < BPF_CORE_READ(request, __data_len)) return 0;  // More is to come.
  struct thread* slot = find_thread((__u64)request);
  struct frame* frame = slot ? frame_at(slot, 0) : NULL;
  if (!frame) {
    // A request that waits for a cache flush completes once more, with no data.
    if (bytes != 0 && !filter_names_tasks() && is_on_chosen_disk(request, disk_of(ctx[0])))
      atomic_add(&state.unmatched_returns, 1);
    return 0;
  }
  const __s64 error = errno_of_status((__s32)ctx[1]);
  finish(slot, frame, 0, patched_cookie(), now_ns, error ? error : (__s64)io_of(frame)->size);
  return 0;
}

// The four sites of io_uring follow each other from the stamped one.
enum { RING_READ, RING_WRITE, RING_FSYNC, RING_MULTISHOT, RING_OTHER };

static __always_inline __u32 ring_operation(struct io_kiocb* request) {
  const bool reads = file_settings.directions & DIRECTION_READ;
  const bool writes = file_settings.directions & DIRECTION_WRITE;
  switch (BPF_CORE_READ(request, opcode)) {
    case IORING_OP_READ:
    case IORING_OP_READV:
    case IORING_OP_READ_FIXED:
    case IORING_OP_READV_FIXED:
      return reads ? RING_READ : RING_OTHER;
    case IORING_OP_READ_MULTISHOT:
      return reads ? RING_MULTISHOT : RING_OTHER;
    case IORING_OP_WRITE:
    case IORING_OP_WRITEV:
    case IORING_OP_WRITE_FIXED:
    case IORING_OP_WRITEV_FIXED:
      return writes ? RING_WRITE : RING_OTHER;
    case IORING_OP_FSYNC:
      return writes ? RING_FSYNC : RING_OTHER;
    default:
      return RING_OTHER;
  }
}

// A vectored request has only the number of its vectors.
static __always_inline void describe_ring_transfer(struct io_kiocb* request, struct io* io) {
  struct io_rw* transfer = (struct io_rw*)request;
  if (!bpf_core_field_exists(transfer->len)) return;
  io->offset = BPF_CORE_READ(transfer, kiocb.ki_pos);
  const __u8 code = BPF_CORE_READ(request, opcode);
  if (code > IORING_OP_WRITEV && code <= IORING_OP_WRITE)
    set_size(io, BPF_CORE_READ(transfer, len));
}

// A request has no file yet. Where files are filtered it waits, muted, until its end shows one.
SEC("raw_tp")
int on_ring_submit(__u64* ctx) {
  const __u32 operation = ring_operation((struct io_kiocb*)ctx[0]);
  if (!state.enabled || operation == RING_OTHER || !task_passes(current_task())) return 0;
  struct thread* slot = claim_request(ctx[0], true);
  if (!slot) return 0;
  refresh_key(slot);
  const struct call call = {.site = patched_cookie() + operation, .kind = SITE_REQUEST};
  slot->next_io = NO_IO;
  if (operation != RING_FSYNC) describe_ring_transfer((struct io_kiocb*)ctx[0], &slot->next_io);
  push_frame(slot, call, !file_settings.filtered);
  struct frame* frame = frame_at(slot, 0);
  if (frame && file_settings.filtered) frame->mark = bpf_ktime_get_ns();
  return 0;
}

SEC("raw_tp/io_uring_complete")
int on_ring_complete(__u64* ctx) {
  const __u64 now_ns = bpf_ktime_get_ns();
  struct io_kiocb* request = (struct io_kiocb*)ctx[1];
  struct thread* slot = state.enabled && request ? find_thread(ctx[1]) : NULL;
  struct frame* frame = slot ? frame_at(slot, 0) : NULL;
  if (!frame) return 0;
  if (frame->site != patched_cookie() + ring_operation(request)) {
    drop_owner(ctx[1]);  // It ended without a completion, and its memory has been used again.
    return 0;
  }
  if (file_settings.described && describe_file(BPF_CORE_READ(request, file), false, io_of(frame)) &&
      file_settings.filtered) {
    slot->entered++;
    frame->start_ns = frame->mark;
  }
  finish(slot, frame, 0, frame->site, now_ns, BPF_CORE_READ(request, cqe.res));
  return 0;
}
