#include "model/counters/mean.h"

#include <fmt/core.h>

#include <cmath>

#include "model/merge.h"

namespace readlat::model {
namespace {

Spread spread_of(const std::vector<CounterRow>& rows) {
  const auto count = static_cast<double>(rows.size());
  double sum = 0;
  for (const auto& row : rows) sum += row.value();
  double squares = 0;
  for (const auto& row : rows) squares += std::pow(row.value() - sum / count, 2);
  return {sum / count, std::sqrt(squares / (count - 1))};
}

Tally mean_tally(const std::vector<CounterRow>& rows) {
  const auto mean = [&rows](auto figure) {
    uint64_t sum = 0;
    for (const auto& row : rows) add_exactly(sum, figure(row.tally));
    return (sum + rows.size() / 2) / rows.size();
  };
  return {.sum = {mean([](const Tally& tally) { return tally.sum.raw; }),
                  mean([](const Tally& tally) { return tally.sum.enabled_ns; }),
                  mean([](const Tally& tally) { return tally.sum.running_ns; })},
          .estimate = mean([](const Tally& tally) { return tally.estimate; })};
}

CounterRow mean_row(const std::vector<CounterRow>& rows) {
  CounterRow mean = rows.front();
  size_t missing = 0;
  bool ever_counted = false;
  for (const auto& row : rows) {
    ever_counted |= row.counted();
    if (row.counted() || row.reason == kNothingRan) continue;
    ++missing;
    mean = row;
  }
  if (!ever_counted) return mean;
  if (missing > 0) {
    mean.reason = fmt::format("in {} of {} runs, {}", missing, rows.size(), mean.reason);
    return mean;
  }
  mean.status = CounterStatus::kCounted;
  mean.reason.clear();
  mean.tally = mean_tally(rows);
  mean.spread = spread_of(rows);
  return mean;
}

}  // namespace

CounterReport mean_of(const std::vector<CounterReport>& runs) {
  CounterReport report = runs.front();
  if (runs.size() == 1) return report;
  report.repeats = runs.size();
  report.info.seconds = 0;
  for (const auto& run : runs) {
    report.info.seconds += run.info.seconds / static_cast<double>(runs.size());
    report.info.missed_cpus.insert(run.info.missed_cpus.begin(), run.info.missed_cpus.end());
  }
  report.elapsed_seconds = report.info.seconds;
  for (size_t i = 0; i < report.rows.size(); ++i) {
    std::vector<CounterRow> rows;
    rows.reserve(runs.size());
    for (const auto& run : runs) rows.push_back(run.rows.at(i));
    report.rows[i] = mean_row(rows);
  }
  return report;
}

}  // namespace readlat::model
