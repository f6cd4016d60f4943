// The reads and writes of io_uring, from submission to completion.
#pragma once

#include "core/objects.bpf.h"

// The four sites of io_uring follow each other from the one in the cookie.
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
  if (code > IORING_OP_WRITEV && code <= IORING_OP_WRITE) io->size = BPF_CORE_READ(transfer, len);
}

// A request has no file yet. With a filter on files its frame is muted until its end shows the
// file, and its subject is the time at which it began.
SEC("raw_tp")
int on_ring_submit(__u64* ctx) {
  if (is_done_by_earlier_copy(RELAY_BEGIN, IN_TASK) || is_ruled_out()) return 0;
  const __u32 operation = ring_operation((struct io_kiocb*)ctx[0]);
  if (!state.enabled || operation == RING_OTHER || !task_passes(current_task())) return 0;
  const struct call call = {.site = site_of(patched_cookie()) + operation, .kind = SITE_REQUEST};
  struct slot* slot = claim_object(ctx[0]);
  if (!slot) return count_own_without_slot(IN_TASK, call.site, LOST_NO_ROOM);
  if (has(VALUES) && !take_values(slot, call.site, NULL, NO_ARGUMENTS)) return release_slot(slot);
  refresh_task_keys(slot);
  *next_io(slot) = NO_IO;
  if (operation != RING_FSYNC) describe_ring_transfer((struct io_kiocb*)ctx[0], next_io(slot));
  push_frame(slot, &call, !has(FILE_FILTER));
  struct frame* frame = frame_at(slot, 0);
  if (frame && has(FILE_FILTER)) frame->subject = bpf_ktime_get_ns();
  return 0;
}

SEC("raw_tp/io_uring_complete")
int on_ring_complete(__u64* ctx) {
  if (is_done_by_earlier_copy(RELAY_END, current_context(false))) return 0;
  struct io_kiocb* request = (struct io_kiocb*)ctx[1];
  struct slot* slot = state.enabled && request ? find_slot(ctx[1]) : NULL;
  struct frame* frame = slot ? frame_at(slot, 0) : NULL;
  if (!frame) return 0;
  if (frame->site != site_of(patched_cookie()) + ring_operation(request)) {
    drop_owner(ctx[1]);  // It ended without a completion, and its memory has been used again.
    return 0;
  }
  if (has(FILES) && describe_file(BPF_CORE_READ(request, file), false, io_of(frame)) &&
      has(FILE_FILTER)) {
    slot->entered++;
    frame->start_ns = frame->subject;
  }
  finish(slot, frame, 0, &(struct call){.site = frame->site, .kind = SITE_REQUEST},
         BPF_CORE_READ(request, cqe.res));
  return 0;
}
