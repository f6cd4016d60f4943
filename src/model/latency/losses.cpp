// Losses that are heavy in one row.
#include <fmt/core.h>

#include <algorithm>

#include "base/strings.h"
#include "base/units.h"
#include "model/latency/report.h"

namespace readlat::model {
namespace {

/// The calls in the rows that the loss belongs to. A key with no row may be in the overflow row.
uint64_t recorded_beside(const LatencyReport& report, const LossyRow& loss) {
  uint64_t own = 0, overflow = 0;
  for (auto at = report.rows.lower_bound({.target = loss.target});
       at != report.rows.end() && at->first.target == loss.target; ++at) {
    const auto& [id, row] = *at;
    bool matches = true;
    for (size_t i = 0; i < id.key.size() && matches; ++i) {
      const auto value = loss.key.find(report.by.at(i));
      matches = value == loss.key.end() || id.has_given_up(i) || value->second == id.key[i];
    }
    if (matches) (id.other ? overflow : own) += row.latency.count();
  }
  return own > 0 ? own : overflow;
}

}  // namespace

std::string LossyRow::text() const {
  std::vector<std::string> values;
  for (const auto& [name, value] : key) {
    if (const auto text = key_text(value)) values.push_back(name + ' ' + *text);
  }
  return fmt::format("{}{} lost {} of its {}", target.name,
                     values.empty() ? "" : " with " + join_words(values), format_count(lost),
                     format_count(lost + recorded, "call"));
}

void keep_worst(std::vector<LossyRow>& rows) {
  constexpr size_t kMaxRows = 10;
  std::ranges::stable_sort(rows, std::greater(), &LossyRow::lost);
  rows.resize(std::min(rows.size(), kMaxRows));
}

std::vector<LossyRow> heavy_losses(const LatencyReport& report,
                                   const std::vector<LossyRow>& losses) {
  // Keys that differ in the kernel can have one name.
  std::map<std::pair<Target, decltype(LossyRow::key)>, uint64_t> sums;
  for (const auto& loss : losses) sums[{loss.target, loss.key}] += loss.lost;
  std::vector<LossyRow> heavy;
  for (const auto& [id, lost] : sums) {
    LossyRow row{.target = id.first, .key = id.second, .lost = lost};
    row.recorded = recorded_beside(report, row);
    if (too_many_missing(lost, lost + row.recorded)) heavy.push_back(std::move(row));
  }
  keep_worst(heavy);
  return heavy;
}

}  // namespace readlat::model
