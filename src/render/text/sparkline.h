#pragma once

#include <string>

#include "model/latency/histogram.h"

namespace readlat::render {

/// Histograms of one line each, on one logarithmic axis that runs between powers of ten.
class Sparklines {
 public:
  /// The least width that has room for a label at each end of the axis.
  static constexpr size_t kMinWidth = 12;

  /// `all` has the calls of every histogram that will be drawn. Without `blocks` they are ASCII.
  Sparklines(const model::Histogram& all, size_t max_width, bool blocks);

  /// The columns that axis() and line() take: at least kMinWidth, and otherwise at most
  /// `max_width`.
  size_t width() const { return width_; }

  /// "1us   100us    10ms". Each label starts at its latency, but for the last, which ends there.
  std::string axis() const;

  /// Heights are relative to the line's own peak. A single call is enough for the lowest mark.
  std::string line(const model::Histogram& calls) const;

 private:
  /// The axis starts at 10 to this power, in nanoseconds.
  size_t first_power_;
  size_t decades_;
  size_t width_;
  bool blocks_;
};

}  // namespace readlat::render
