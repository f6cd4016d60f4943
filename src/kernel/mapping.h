#pragma once

#include <bpf/bpf.h>

#include <cstddef>
#include <functional>

namespace readlat::kernel {

/// Part of an array map in this process's memory.
///
/// Live maps are read this way because a map system call makes the kernel skip kprobe programs on
/// that CPU while it lasts.
class Mapping {
 public:
  Mapping(int map_fd, size_t offset, size_t size);
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping();

  template <class T>
  T* as() const {
    return reinterpret_cast<T*>(pages_ + slack_);
  }

 private:
  size_t slack_;
  size_t size_;
  std::byte* pages_;
};

/// Visits the first `count` values of an array map, a window at a time: whatever is mapped counts
/// as readlat's own memory.
void for_each_value(int map_fd, size_t value_size, size_t count,
                    const std::function<void(const std::byte*)>& visit);

/// Visits each entry of a hash map, by system calls. Its keys may be shorter than `Key`.
template <class Key, class Value, class Visit>
void for_each_entry(int map_fd, Visit visit) {
  Key key{};
  Value value{};
  for (const Key* last = nullptr; bpf_map_get_next_key(map_fd, last, &key) == 0; last = &key) {
    if (bpf_map_lookup_elem(map_fd, &key, &value) == 0) visit(key, value);
  }
}

}  // namespace readlat::kernel
