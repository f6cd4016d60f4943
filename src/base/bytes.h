#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <memory>
#include <vector>

namespace readlat {

/// The value that starts at byte `at`, which need not be aligned. The caller checks the bounds.
template <class T>
T load_unaligned(const auto& bytes, size_t at = 0) {
  T value;
  std::memcpy(&value, &bytes[at], sizeof value);
  return value;
}

/// Up to `size` bytes of a file, from `offset`. The result is empty if the read fails.
template <class Buffer = std::vector<uint8_t>>
Buffer read_at(int fd, uint64_t offset, size_t size) {
  Buffer bytes(size, 0);
  bytes.resize(std::max<ssize_t>(pread(fd, bytes.data(), size, static_cast<off_t>(offset)), 0));
  return bytes;
}

/// Calls mmap(). The pointer unmaps the pages, and is null, with errno set, if the call failed.
inline std::shared_ptr<char> map_pages(size_t size, int protection, int flags, int fd = -1) {
  void* start = mmap(nullptr, size, protection, flags, fd, 0);
  if (start == MAP_FAILED) return nullptr;
  return {static_cast<char*>(start), [size](char* pages) { munmap(pages, size); }};
}

}  // namespace readlat
