#pragma once

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "model/merge.h"
#include "saved/identity.h"

namespace readlat::saved {

/// The sums of the intervals whose total has not come, in case it never does.
///
/// Files can hold many runs, and a run can be spread over files. An interval continues the stretch
/// of its run that ends where it starts, and a total settles those within it. Where a file has no
/// run ids, the times alone have to say which run that is.
template <class Sum>
class Unfinished {
 public:
  /// Intervals of one run that follow each other without a gap.
  struct Stretch {
    /// The files that hold the stretch's first interval and its last.
    std::string file;
    std::string last_file;
    /// Every file that holds one of its intervals, or a copy of one.
    std::set<std::string> files;
    /// The id in this is never empty: a fingerprint stands in for one that was not saved.
    model::RunInfo info;
    bool id_was_saved = false;
    int64_t end_ms = 0;
    uint64_t intervals = 0;
    uint64_t copies = 0;
    Sum sum{model::SumOf::kIntervals};
  };

  /// `series` is the same for all reports of a run. False for a copy of an earlier interval.
  template <class Report>
  bool add_interval(const std::string& series, const std::string& file, const Report& report) {
    const auto& info = report.info;
    auto& stretches = series_[series].stretches[info.id];
    const uint64_t print = fingerprint(report);
    if (const unsigned copies = copies_[print]++; copies > 0) {
      if (copies > kMaxCopies) throw too_many_copies("this interval");
      note_copy(stretches, file, info);
      return false;
    }
    Stretch& stretch = stretch_for(stretches, file, info);
    if (stretch.info.id.empty()) stretch.info.id = id_from(print);
    stretch.sum.add(report);
    stretch.info.seconds += info.seconds;
    stretch.info.missed_cpus.insert(info.missed_cpus.begin(), info.missed_cpus.end());
    stretch.end_ms = end_ms_of(info.start_ms, info.seconds);
    stretch.last_file = file;
    stretch.files.insert(file);
    ++stretch.intervals;
    return true;
  }

  /// If all the total's intervals came before it, returns the id that their sum would have had.
  std::string add_total(const std::string& series, const std::string& file,
                        const model::RunInfo& info) {
    if (!info.parts.empty()) return "";  // A merge has no intervals.
    auto& [stretches, totals] = series_[series];
    totals.push_back({info.id, file, info.start_ms, end_ms_of(info.start_ms, info.seconds)});
    return settle_whole(totals.back(), stretches[info.id]);
  }

  /// Returns the stretches that no total covers. Each stands for a run that was cut off.
  std::vector<Stretch> take() {
    std::vector<Stretch> left;
    for (auto& [name, series] : series_) {
      for (auto& total : series.totals) settle_whole(total, series.stretches[total.id]);
      for (auto& [id, stretches] : series.stretches) {
        for (auto& stretch : stretches) {
          bool settled = false;
          for (const auto& total : series.totals) settled |= total.settles(stretch);
          stretch.info.scope = model::Scope::kTotal;
          if (!settled) left.push_back(std::move(stretch));
        }
      }
    }
    series_.clear();
    return left;
  }

 private:
  /// The most stretches of one run in one file. Each interval picked out of a run would start one.
  static constexpr size_t kMaxStretches = 64;

  struct Total {
    std::string id;
    std::string file;
    int64_t start_ms;
    int64_t end_ms;
    /// All of its intervals have been seen, so any other is of another run.
    bool is_whole = false;

    bool settles(const Stretch& part) const {
      const int64_t start = part.info.start_ms;
      if (is_whole || start < start_ms || part.end_ms > end_ms + kSlackMs) return false;
      if (!id.empty() || part.id_was_saved) return id == part.info.id;
      // In another file, a stretch that starts later may be another run of the same time.
      return start == start_ms || part.files.contains(file);
    }
  };

  struct Series {
    /// The stretches by the run id that was saved with them.
    std::map<std::string, std::vector<Stretch>> stretches;
    std::vector<Total> totals;
  };

  /// Drops the stretch that is all of the total, if there is one, and returns its id.
  static std::string settle_whole(Total& total, std::vector<Stretch>& stretches) {
    const auto whole = std::ranges::find_if(stretches, [&](const Stretch& part) {
      return part.info.start_ms == total.start_ms && part.end_ms >= total.end_ms - kSlackMs &&
             part.files.contains(total.file) && total.settles(part);
    });
    if (whole == stretches.end()) return "";
    auto id = whole->info.id;
    stretches.erase(whole);
    total.is_whole = total.id.empty();
    return id;
  }

  static void note_copy(std::vector<Stretch>& stretches, const std::string& file,
                        const model::RunInfo& info) {
    for (auto& stretch : stretches) {
      if (info.start_ms < stretch.info.start_ms ||
          end_ms_of(info.start_ms, info.seconds) > stretch.end_ms) {
        continue;
      }
      stretch.files.insert(stretch.last_file = file);
      ++stretch.copies;
      return;
    }
  }

  static Stretch& stretch_for(std::vector<Stretch>& stretches, const std::string& file,
                              const model::RunInfo& info) {
    Stretch* best = nullptr;
    size_t in_file = 0;
    for (auto& stretch : stretches) {
      const bool same_file = stretch.last_file == file;
      if (std::abs(stretch.end_ms - info.start_ms) <= kSlackMs && (best == nullptr || same_file))
        best = &stretch;
      in_file += same_file ? 1 : 0;
    }
    if (best != nullptr) return *best;
    if (in_file < kMaxStretches) {
      stretches.push_back({.file = file, .info = info, .id_was_saved = !info.id.empty()});
      stretches.back().info.seconds = 0;
    }
    return stretches.back();
  }

  std::map<std::string, Series> series_;
  /// How often each interval has been read, by its fingerprint.
  std::unordered_map<uint64_t, unsigned> copies_;
};

}  // namespace readlat::saved
