#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace readlat::model {

/// A bucket's number, as bpf/abi/bucket.h gives it.
using Bucket = unsigned;

/// Counts by bucket, in ascending order. They are in one block of memory, since `top` copies and
/// adds up thousands of histograms each second.
class Buckets {
 public:
  using Entry = std::pair<Bucket, uint64_t>;

  auto begin() const { return entries_.begin(); }
  auto end() const { return entries_.end(); }
  auto rbegin() const { return entries_.rbegin(); }
  auto rend() const { return entries_.rend(); }
  bool empty() const { return entries_.empty(); }

  bool operator==(const Buckets&) const = default;

  /// The bucket is added if it is missing. The reference lasts until the next change.
  uint64_t& operator[](Bucket bucket);

  void add(const Buckets& more);

  /// Takes off the counts of `part`, and leaves out the buckets that become empty.
  void subtract(const Buckets& part);

 private:
  std::vector<Entry> entries_;
};

}  // namespace readlat::model
