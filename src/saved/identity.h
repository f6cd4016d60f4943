#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/error.h"
#include "model/runs.h"

/// Tells whether two saved reports hold the same calls.
namespace readlat::saved {

/// Times are saved in whole milliseconds.
constexpr int64_t kSlackMs = 2;

int64_t end_ms_of(int64_t start_ms, double seconds);

/// The same for every copy of a report, even after its rows have been joined with --by.
uint64_t fingerprint(const model::LatencyReport& report);
uint64_t fingerprint(const model::CounterReport& report);
uint64_t fingerprint(const model::Profile& report);
uint64_t fingerprint(const model::EventList& report);

/// A run that was saved without an id gets one from the fingerprint of its total, or of its first
/// interval.
std::string id_from(uint64_t fingerprint);

/// A part that has both of those ids has them joined by this.
constexpr char kIdSeparator = '+';

model::RunPart part_of(const model::RunInfo& info, std::string id);

Error counted_twice(const std::string& earlier_place);

/// Of one object. It ends a stream that repeats itself for ever.
constexpr unsigned kMaxCopies = 100;

Error too_many_copies(const std::string& what);

/// The runs that have been merged so far.
class SeenRuns {
 public:
  /// Throws if some of the time of this run has been seen. A run can have reports of several
  /// `kind`s.
  void add(const std::string& kind, const model::RunPart& run, const std::string& place);

 private:
  struct Seen {
    int64_t start_ms;
    int64_t end_ms;
    std::string place;
  };

  std::map<std::string, std::vector<Seen>> seen_;
};

}  // namespace readlat::saved
