#include "render/csv/latency.h"

#include <fmt/core.h>

#include "base/units.h"
#include "render/csv/csv.h"
#include "render/words/labels.h"

namespace readlat::render {

std::string latency_csv_header(const model::LatencyReport& report) {
  std::string header = "start,seconds,scope,target,";
  for (const auto& name : report.by) header += csv_text(name) + ',';
  return header + "min_ns,max_ns,count\n";
}

std::string latency_csv(const model::LatencyReport& report) {
  const auto run = fmt::format("{},{:.6f},{},", format_utc(report.info.start_ms),
                               report.info.seconds, model::scope_name(report.info.scope));
  std::string text;
  for (const auto* entry : report.ranked()) {
    const auto& [id, row] = *entry;
    std::string names = csv_text(id.target.name) + ',';
    for (const auto& cell : key_cells(id, report.by.size(), "")) names += csv_text(cell) + ',';
    for (const auto& [bucket, count] : row.latency.buckets) {
      text += fmt::format("{}{}{},{},{}\n", run, names, model::bucket_min(bucket),
                          model::bucket_max(bucket), count);
    }
  }
  return text;
}

}  // namespace readlat::render
