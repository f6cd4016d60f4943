#pragma once

#include <functional>
#include <string>
#include <vector>

// Saved runs whose every call is chosen, for the tests that must know what is under the pointer.
namespace readlat::test {

/// Reads that all take the same time.
struct Burst {
  int interval;
  std::string comm, file;
  uint64_t ns, count;
};

using Bursts = std::vector<Burst>;

/// A run by comm and file, whose intervals last a second each.
std::string saved_run(const Bursts& bursts, int intervals, const std::string& host = "db1");

/// The same, with intervals of these lengths.
std::string saved_run(const Bursts& bursts, const std::vector<double>& seconds,
                      const std::string& host = "db1");

/// A run of `readlat stat` with these page faults in its intervals, which last 2 seconds each.
std::string saved_counters(const std::vector<uint64_t>& faults);

Bursts only(Bursts bursts, const std::function<bool(const Burst&)>& keep);

constexpr int kShopIntervals = 10;

/// postgres and nginx read in every interval, and backup reads slowly in intervals 4 to 6, counted
/// from 0. The slowest calls are 3 of 300 ms, in interval 5. backup has the row with the most time,
/// but postgres has the most over all its files. One row has markup in both keys.
Bursts shop();

constexpr int kCrowdRows = 1000;
constexpr int kCrowdIntervals = 600;

/// The programs app0 to app39 read file0 to file999. Each row has calls in every 20th interval.
Bursts crowd();

}  // namespace readlat::test
