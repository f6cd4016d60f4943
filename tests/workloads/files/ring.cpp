// The least of io_uring, by its system calls: one request at a time.
#include <linux/io_uring.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <atomic>
#include <utility>

#include "steps.h"

namespace {

class Ring {
 public:
  Ring()
      : fd_(static_cast<int>(syscall(SYS_io_uring_setup, 1, &layout_))),
        queues_(static_cast<char*>(map(IORING_OFF_SQ_RING))),
        entry_(static_cast<io_uring_sqe*>(map(IORING_OFF_SQES))) {}

  /// Once, as buffer 0.
  void register_buffer(const iovec& buffer) {
    if (std::exchange(has_buffer_, true)) return;
    require(syscall(SYS_io_uring_register, fd_, IORING_REGISTER_BUFFERS, &buffer, 1) == 0,
            "io_uring_register");
  }

  int run(const io_uring_sqe& request) {
    *entry_ = request;
    word(layout_.sq_off.tail)++;
    require(syscall(SYS_io_uring_enter, fd_, 1, 1, IORING_ENTER_GETEVENTS, nullptr, 0) == 1,
            "io_uring_enter");
    const auto* completions = reinterpret_cast<io_uring_cqe*>(queues_ + layout_.cq_off.cqes);
    return completions[word(layout_.cq_off.head)++ % layout_.cq_entries].res;
  }

 private:
  void* map(off_t part) const {
    void* page =
        mmap(nullptr, getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, fd_, part);
    require(page != MAP_FAILED, "io_uring_setup");
    return page;
  }

  std::atomic_ref<unsigned> word(unsigned offset) const {
    return std::atomic_ref(*reinterpret_cast<unsigned*>(queues_ + offset));
  }

  io_uring_params layout_{};
  bool has_buffer_ = false;
  int fd_;
  char* queues_;
  io_uring_sqe* entry_;
};

}  // namespace

int ring_request(const State& state, uint8_t operation) {
  static Ring ring;
  io_uring_sqe request{};
  request.opcode = operation;
  request.fd = state.file;
  if (operation == IORING_OP_READ || operation == IORING_OP_WRITE) {
    request.off = state.offset;
    request.addr = reinterpret_cast<uintptr_t>(state.buffer);
    request.len = state.size;
  }
  const iovec vector{state.buffer, state.size};
  if (operation == kRingReadvFixed || operation == kRingWritevFixed) {
    ring.register_buffer(vector);
    request.addr = reinterpret_cast<uintptr_t>(&vector);
    request.len = 1;
  }
  if (operation == kRingReadMultishot) request.flags = IOSQE_BUFFER_SELECT;
  return ring.run(request);
}
