#include "selftest/workloads.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstring>
#include <ctime>

#include "base/bytes.h"
#include "base/error.h"

// The empty assembly makes each function's code its own, so that none is merged with another.
extern "C" {

[[gnu::noinline, gnu::used]] void readlat_test_chase(const void* link, uint64_t steps) {
  for (; steps > 0; --steps) link = *static_cast<const void* const volatile*>(link);
  asm volatile("/* chase */");
}

[[gnu::noinline, gnu::used]] void readlat_test_loop(const void* link, uint64_t steps) {
  for (; steps > 0; --steps) link = *static_cast<const void* const volatile*>(link);
  asm volatile("/* loop */");
}

[[gnu::noinline, gnu::used]] void readlat_test_touch(char* bytes, size_t size, size_t stride) {
  for (size_t at = 0; at < size; at += stride) *static_cast<volatile char*>(bytes + at) = 1;
}

[[gnu::noinline, gnu::used]] void readlat_test_sleep(long ns) {
  const timespec time{.tv_nsec = ns};
  syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, &time, nullptr);
  asm volatile("/* no tail call */");
}
}

namespace readlat::selftest {

Memory::Memory(size_t size, bool huge_pages)
    : pages_(map_pages(size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS)) {
  if (!pages_) throw os_error("cannot get memory for the test");
  madvise(pages_.get(), size, huge_pages ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
  bytes_ = {pages_.get(), size};
}

const void* Memory::link_lines() const {
  // Some processors fetch two lines at a time.
  constexpr size_t kStride = 128;
  const size_t lines = bytes_.size() / kStride;
  for (size_t line = 0; line < lines; ++line) {
    // With a multiplier of 4k + 1 and an odd increment, this visits every number below a power of
    // two.
    const char* next = &bytes_[(line * 1'664'525 + 1'013'904'223) % lines * kStride];
    std::memcpy(&bytes_[line * kStride], static_cast<const void*>(&next), sizeof next);
  }
  return bytes_.data();
}

}  // namespace readlat::selftest
