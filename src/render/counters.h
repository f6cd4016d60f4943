#pragma once

#include <string>

#include "model/counters/event_list.h"
#include "model/counters/report.h"

namespace readlat::render {

std::string counters_text(const model::CounterReport& report, bool time_of_day = false);
std::string counters_json(const model::CounterReport& report);

/// The fields of `perf stat -x`, in its order. One that holds the separator is quoted.
std::string counters_fields(const model::CounterReport& report, const std::string& separator);

/// The lines of `perf stat -j`, one for each row. They are not a saved run.
std::string counters_perf_json(const model::CounterReport& report);

/// Decides which reports the lines of perf's formats show. As in perf, lines with a time are not
/// followed by a total, which would have other fields.
class PerfLines {
 public:
  bool admits(const model::CounterReport& report) {
    const bool interval = report.info.scope == model::Scope::kInterval;
    timed_ |= interval;
    return timed_ == interval;
  }

 private:
  bool timed_ = false;
};

/// The row's value, with no commas and no unit.
std::string plain_value(const model::CounterRow& row);

/// "CPU3"; empty for a row of all CPUs.
std::string cpu_name(const model::CounterRow& row);

/// The row's event, with ":u" added if a lack of privileges limited it to user mode.
std::string counter_label(const model::CounterRow& row);

/// "+- 1.20%", the standard error of a repeated command's mean; empty for a single run.
std::string spread_text(const model::CounterRow& row, uint64_t repeats);

/// "the mean of 5 runs"; empty for a single run.
std::string repeats_text(const model::CounterReport& report);

/// A line for each reason why events are not supported. A live run gives a note at its start
/// instead.
std::string unsupported_text(const model::CounterReport& report);

std::string events_text(const model::EventList& list);
std::string events_json(const model::EventList& list);

/// "0x3c", and config1 and config2 if they are set.
std::string configs_text(const model::EventRow& row);

/// "yes", "user mode only", "not supported", "not permitted" or "invalid".
const char* opens_name(model::EventRow::Opens opens);

}  // namespace readlat::render
