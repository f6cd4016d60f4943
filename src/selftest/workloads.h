#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

// The tests find these by name. The program exports them, so that they have one when it is
// stripped.
extern "C" {
/// Both follow `steps` links, starting at `link`.
void readlat_test_chase(const void* link, uint64_t steps);
void readlat_test_loop(const void* link, uint64_t steps);
/// Writes to a byte in every `stride`.
void readlat_test_touch(char* bytes, size_t size, size_t stride);
void readlat_test_sleep(long ns);
}

namespace readlat::selftest {

/// Anonymous memory that has not been touched.
class Memory {
 public:
  Memory(size_t size, bool huge_pages);

  std::span<char> bytes() const { return bytes_; }

  /// Links all its cache lines into one ring, in an order that no prefetcher can foresee, and gives
  /// a link of it. The size has to be a power of two.
  const void* link_lines() const;

 private:
  std::shared_ptr<char> pages_;
  std::span<char> bytes_;
};

}  // namespace readlat::selftest
