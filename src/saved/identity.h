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

/// A hash that is the same for every copy of a report, even after its rows have been joined with
/// --by.
uint64_t fingerprint(const model::LatencyReport& report);
uint64_t fingerprint(const model::CounterReport& report);
uint64_t fingerprint(const model::Profile& report);
uint64_t fingerprint(const model::EventList& report);

/// A run that was saved without an id gets one from the fingerprint of its total, or of its first
/// interval.
std::string id_from(uint64_t fingerprint);

/// A run can have both of those ids. Its RunPart then holds them joined by this character.
constexpr char kIdSeparator = '+';

model::RunPart part_of(const model::RunInfo& info, std::string id);

Error counted_twice(const std::string& earlier_place);

/// The most copies of one object. The limit ends a stream that repeats itself for ever.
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
