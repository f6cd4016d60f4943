#include "model/latency/buckets.h"

#include <algorithm>

namespace readlat::model {

uint64_t& Buckets::operator[](Bucket bucket) {
  if (entries_.empty() || entries_.back().first < bucket)
    return entries_.emplace_back(bucket, 0).second;
  const auto at = std::ranges::lower_bound(entries_, bucket, {}, &Entry::first);
  return (at->first == bucket ? at : entries_.emplace(at, bucket, 0))->second;
}

void Buckets::add(const Buckets& more) {
  if (entries_.empty()) {
    entries_ = more.entries_;
    return;
  }
  auto at = entries_.begin();
  for (const auto& [bucket, count] : more) {
    // Histograms of like calls mostly have the same buckets, and then need no search.
    if (at == entries_.end() || at->first != bucket) {
      at = std::ranges::lower_bound(at, entries_.end(), bucket, {}, &Entry::first);
      if (at == entries_.end() || at->first != bucket) at = entries_.emplace(at, bucket, 0);
    }
    at++->second += count;
  }
}

void Buckets::subtract(const Buckets& part) {
  auto other = part.begin();
  for (auto& [bucket, count] : entries_) {
    while (other != part.end() && other->first < bucket) ++other;
    if (other != part.end() && other->first == bucket) count -= other->second;
  }
  std::erase_if(entries_, [](const Entry& entry) { return entry.second == 0; });
}

}  // namespace readlat::model
