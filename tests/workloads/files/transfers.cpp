// The steps that move data. Each moves `size` bytes at `offset`, and fails if it moves fewer.
// Those that copy go from the file to the other one.
#include <fcntl.h>
#include <linux/io_uring.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>

#include "steps.h"

namespace {

/// A new mapping of one page, which takes exactly one fault.
template <class Action>
ssize_t with_page(const State& state, int sharing, const Action& action) {
  const size_t length = getpagesize();
  void* page = mmap(nullptr, length, PROT_READ | PROT_WRITE, sharing, state.file, state.offset);
  require(page != MAP_FAILED, "mmap");
  const ssize_t result = action(static_cast<char*>(page));
  munmap(page, length);
  return result;
}

bool fault(const State& state, const std::string& step) {
  const auto size = static_cast<ssize_t>(state.size);
  const auto is = [&](const char* name, int sharing, const auto& action) {
    if (step == name) require(with_page(state, sharing, action) == size, step);
    return step == name;
  };
  const auto load = [&](const volatile char* page) {
    state.buffer[0] = *page;
    return size;
  };
  const auto store = [&](volatile char* page) {
    *page = 1;
    return size;
  };
  const auto sync = [&](char* page) { return msync(page, 1, MS_SYNC) == 0 ? size : -1; };
  // The fault is taken inside the system call.
  const auto read_into = [&](char* page) { return pread(state.other, page, state.size, 0); };
  return is("map_read", MAP_SHARED, load) || is("map_write", MAP_SHARED, store) ||
         is("map_private_write", MAP_PRIVATE, store) || is("msync", MAP_SHARED, sync) ||
         is("pread_into_map", MAP_SHARED, read_into);
}

}  // namespace

bool transfer(const State& state, const std::string& step) {
  const int file = state.file;
  const size_t size = state.size;
  char* const data = state.buffer;
  off_t at = state.offset;
  lseek(file, at, SEEK_SET);
  const std::array<iovec, 2> halves{{{data, size / 2}, {data + size / 2, size - size / 2}}};
  const auto returns = [&](ssize_t expected, const char* name, const auto& call) {
    if (step == name) require(call() == expected, step);
    return step == name;
  };
  const auto moves = [&](const char* name, const auto& call) {
    return returns(static_cast<ssize_t>(size), name, call);
  };
  return moves("read", [&] { return read(file, data, size); }) ||
         moves("pread", [&] { return pread(file, data, size, at); }) ||
         moves("readv", [&] { return readv(file, halves.data(), 2); }) ||
         moves("preadv", [&] { return preadv(file, halves.data(), 2, at); }) ||
         moves("preadv2", [&] { return preadv2(file, halves.data(), 2, -1, 0); }) ||
         moves("write", [&] { return write(file, data, size); }) ||
         moves("pwrite", [&] { return pwrite(file, data, size, at); }) ||
         moves("writev", [&] { return writev(file, halves.data(), 2); }) ||
         moves("pwritev", [&] { return pwritev(file, halves.data(), 2, at); }) ||
         moves("pwritev2", [&] { return pwritev2(file, halves.data(), 2, -1, 0); }) ||
         moves("feed", [&] { return write(state.other, data, size); }) ||
         moves("sendfile", [&] { return sendfile(state.other, file, &at, size); }) ||
         moves("splice", [&] { return splice(file, nullptr, state.other, nullptr, size, 0); }) ||
         moves("copy_file_range",
               [&] { return copy_file_range(file, nullptr, state.other, nullptr, size, 0); }) ||
         moves("ring_read", [&] { return ring_request(state, IORING_OP_READ); }) ||
         moves("ring_write", [&] { return ring_request(state, IORING_OP_WRITE); }) ||
         moves("ring_readv_fixed", [&] { return ring_request(state, kRingReadvFixed); }) ||
         moves("ring_writev_fixed", [&] { return ring_request(state, kRingWritevFixed); }) ||
         // Only a file that can be polled takes it.
         returns(-EBADFD, "ring_multishot",
                 [&] { return ring_request(state, kRingReadMultishot); }) ||
         returns(0, "ring_fsync", [&] { return ring_request(state, IORING_OP_FSYNC); }) ||
         returns(0, "ring_nop", [&] { return ring_request(state, IORING_OP_NOP); }) ||
         returns(0, "fsync", [&] { return fsync(file); }) ||
         returns(0, "fdatasync", [&] { return fdatasync(file); }) ||
         returns(0, "sync_file_range", [&] { return sync_file_range(file, 0, 0, 0); }) ||
         returns(0, "read_at_end", [&] { return read(file, data, size); }) ||
         returns(-1, "read_and_fail", [&] { return read(file, data, size); }) || fault(state, step);
}
