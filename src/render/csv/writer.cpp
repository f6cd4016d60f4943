#include <fmt/core.h>

#include <algorithm>
#include <iomanip>
#include <sstream>
#include <utility>

#include "base/error.h"
#include "base/strings.h"
#include "base/units.h"
#include "model/counters/derived.h"
#include "render/counters.h"
#include "render/formats.h"
#include "render/words/labels.h"

namespace readlat::render {
namespace {

using model::CounterRow;

/// Puts an apostrophe before text that a spreadsheet would run as a formula, and before text that
/// starts with an apostrophe.
std::string as_text(const std::string& name) {
  const size_t first = name.find_first_not_of(' ');
  const bool formula = first != std::string::npos && name.find_first_of("=+-@'") == first;
  return formula ? "'" + name : name;
}

std::string in_quotes(const std::string& field) {
  return (std::ostringstream() << std::quoted(field, '"', '"')).str();
}

std::string name_field(const std::string& name) {
  // Where the comma is the decimal sign, spreadsheets split at semicolons.
  return name.find_first_of(",;\"") == std::string::npos ? as_text(name) : in_quotes(as_text(name));
}

std::string latency_header(const model::LatencyReport& report) {
  std::string header = "start,seconds,scope,target,";
  for (const auto& name : report.by) header += name_field(name) + ',';
  return header + "min_ns,max_ns,count\n";
}

/// A line for each bucket in use.
std::string latency_lines(const model::LatencyReport& report) {
  const auto run = fmt::format("{},{:.6f},{},", format_utc(report.info.start_ms),
                               report.info.seconds, model::scope_name(report.info.scope));
  std::string text;
  for (const auto* entry : report.ranked()) {
    const auto& [id, row] = *entry;
    std::string names = name_field(id.target.name) + ',';
    for (const auto& cell : key_cells(id, report.by.size(), "")) names += name_field(cell) + ',';
    for (const auto& [bucket, count] : row.latency.buckets) {
      text += fmt::format("{}{}{},{},{}\n", run, names, model::bucket_min(bucket),
                          model::bucket_max(bucket), count);
    }
  }
  return text;
}

class CsvWriter : public Writer {
 public:
  using Writer::Writer;

  void write(const model::LatencyReport& report) override {
    sink_((std::exchange(has_header_, true) ? "" : latency_header(report)) + latency_lines(report));
  }

  void write(const model::CounterReport& report) override {
    if (lines_.admits(report)) sink_(counters_fields(report, style_.separator));
  }

  void write(const model::Runs& runs) override {
    if (runs.latency) return write(*runs.latency);
    if (runs.counters.empty()) {
      throw Error("--format csv is for latencies and counters, and the runs hold neither",
                  runs.samples.empty() ? "Use text, json or html." : "Use folded, or json.");
    }
    if (runs.counters.size() > 1) {
      throw Error("CSV cannot tell apart counters that are not merged", "Use text, json or html.");
    }
    write(runs.counters.front());
  }

 private:
  bool has_header_ = false;
  PerfLines lines_;
};

}  // namespace

std::string counters_fields(const model::CounterReport& report, const std::string& separator) {
  const auto figures = model::derive(report);
  const auto any = [&report](auto member) {
    return std::ranges::any_of(report.rows, [member](auto& row) { return bool(row.*member); });
  };
  const bool cpus = any(&CounterRow::cpu);
  const bool cgroups = any(&CounterRow::cgroup);
  std::string text;
  for (size_t i = 0; i < report.rows.size(); ++i) {
    const auto& row = report.rows[i];
    std::vector<std::string> fields;
    if (report.info.scope == model::Scope::kInterval) {
      fields.push_back(fmt::format("{:.9f}", report.elapsed_seconds));
    }
    if (cpus) fields.push_back(cpu_name(row));
    fields.push_back(row.counted() ? plain_value(row)
                                   : fmt::format("<{}>", model::status_name(row.status)));
    fields.insert(fields.end(), {as_text(row.unit), as_text(counter_label(row))});
    if (cgroups) fields.push_back(as_text(row.cgroup.value_or("")));
    if (report.repeats > 1)
      fields.push_back(row.spread ? spread_text(row, report.repeats).substr(3) : "");
    fields.insert(fields.end(), {std::to_string(row.tally.sum.running_ns),
                                 fmt::format("{:.2f}", row.share() * 100),
                                 figures[i] ? fmt::format("{:.3f}", figures[i]->value) : "",
                                 figures[i] ? as_text(figures[i]->unit) : ""});
    for (auto& field : fields) {
      if (field.find(separator) != std::string::npos || field.find('"') != std::string::npos)
        field = in_quotes(field);
    }
    text += join(fields, separator) + '\n';
  }
  return text;
}

const MakeWriter kCsvWriter = make_writer<CsvWriter>;

}  // namespace readlat::render
