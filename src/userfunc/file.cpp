#include "userfunc/file.h"

#include <linux/futex.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <algorithm>
#include <atomic>
#include <climits>
#include <optional>
#include <thread>

#include "base/bytes.h"

namespace readlat::userfunc {
namespace {

/// Moves the waiters to where they are, which counts them. Negative on failure.
long count_waiters(const void* word) {
  return syscall(SYS_futex, word, FUTEX_REQUEUE, 0, long{INT_MAX}, word);
}

/// The kernel keys a futex in a mapped file as it does a uprobe: by the inode that holds the pages,
/// and the offset. So a thread that waits in one file shows in the other only if they are one.
/// Nothing if the files cannot be mapped.
std::optional<bool> share_pages(int first, int second, size_t size) {
  // Nothing reads through these mappings: a file that is cut short would raise SIGBUS.
  constexpr size_t kSize = 4096;
  const auto one = map_pages(kSize, PROT_READ, MAP_SHARED, first);
  const auto other = map_pages(kSize, PROT_READ, MAP_SHARED, second);
  // Another readlat that asks at the same time takes another word.
  const size_t offset = static_cast<size_t>(gettid()) % (std::min(size, kSize) / 4) * 4;
  uint32_t value = 0;
  if (!one || !other || pread(first, &value, sizeof value, static_cast<off_t>(offset)) <= 0) {
    return std::nullopt;
  }
  std::atomic<bool> asked = false, ended = false;
  std::thread waiter([&] {
    // It wakes by itself, since a file that is cut short can no longer be used to wake it.
    const timespec patience{.tv_sec = 1};
    while (!asked) {
      const long result = syscall(SYS_futex, one.get() + offset, FUTEX_WAIT, value, &patience);
      if (result != 0 && errno != EINTR) break;
    }
    ended = true;
  });
  std::optional<bool> shared;
  while (!shared && !ended) {
    if (count_waiters(one.get() + offset) <= 0) {
      std::this_thread::yield();
    } else if (const bool seen = count_waiters(other.get() + offset) > 0;
               seen || count_waiters(one.get() + offset) > 0) {
      shared = seen;
    }
  }
  asked = true;
  while (!ended) {
    syscall(SYS_futex, one.get() + offset, FUTEX_WAKE, INT_MAX);
    std::this_thread::yield();
  }
  waiter.join();
  return shared;
}

}  // namespace

bool is_same_file(int first, int second) {
  struct stat one{}, other{};
  if (fstat(first, &one) != 0 || fstat(second, &other) != 0) return false;
  if (one.st_dev == other.st_dev && one.st_ino == other.st_ino) return true;
  if (one.st_size != other.st_size || one.st_size < 4) return false;
  // An overlay gives a device of its own, and may give an inode number of its own too.
  return share_pages(first, second, static_cast<size_t>(one.st_size))
      .value_or(one.st_ino == other.st_ino && one.st_ctim.tv_sec == other.st_ctim.tv_sec &&
                one.st_ctim.tv_nsec == other.st_ctim.tv_nsec);
}

bool is_same_file(const File& first, const File& second) {
  return (first.device == second.device && first.inode == second.inode) ||
         is_same_file(first.fd.get(), second.fd.get());
}

}  // namespace readlat::userfunc
