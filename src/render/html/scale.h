#pragma once

#include <string>
#include <vector>

#include "model/latency/histogram.h"

namespace readlat::render::html {

/// A logarithmic axis of latency, over whole octaves. Charts that share one can be compared by eye.
class Scale {
 public:
  struct Tick {
    double at;
    std::string label;
    /// Its label is left out where there is little room.
    bool minor;
  };

  /// Holds all of `calls`, which is not empty.
  explicit Scale(const model::Histogram& calls);

  /// From 0 to 1.
  double at(uint64_t ns) const;
  double start_of(model::Bucket bucket) const;

  model::Bucket first() const { return first_; }
  model::Bucket end() const { return end_; }

  /// At round numbers.
  std::vector<Tick> ticks() const;

 private:
  model::Bucket first_;
  model::Bucket end_;
};

}  // namespace readlat::render::html
