#include <fmt/core.h>

#include <utility>

#include "base/units.h"
#include "render/counters.h"
#include "render/diff.h"
#include "render/formats.h"
#include "render/profile.h"
#include "render/text/call_lines.h"
#include "render/text/latency.h"
#include "render/text/top.h"

namespace readlat::render {
namespace {

class TextWriter : public Writer {
 public:
  using Writer::Writer;

  void write(const model::LatencyReport& report) override {
    const Last last = std::exchange(last_, Last::kReport);
    const bool after_intervals = last == Last::kReport && report.info.scope == model::Scope::kTotal;
    const char* gap = after_intervals ? "\nTotal:\n" : (last == Last::kNothing ? "" : "\n");
    sink_(gap + text_of(report));
  }

  void write(const model::Call& slow_call, const model::RunInfo& /*info*/) override {
    const Last last = std::exchange(last_, Last::kSlowCall);
    if (last == Last::kReport) sink_("\n");
    sink_(slow_calls_.lines(slow_call, style_.width(), last != Last::kSlowCall));
  }

  void write(const model::CounterReport& report) override {
    sink_(counters_text(report, style_.time_of_day));
  }
  void write(const model::Profile& profile) override { sink_(profile_text(profile, style_.top)); }
  void write(const model::EventList& list) override { sink_(events_text(list)); }
  void write(const model::Comparison& comparison) override { sink_(diff_text(comparison, style_)); }

  void write(const model::Runs& runs) override {
    if (runs.latency) write_saved(runs.latency->info, text_of(*runs.latency));
    for (const auto& report : runs.counters)
      write_saved(report.info,
                  counters_text(report, style_.time_of_day) + unsupported_text(report));
    for (const auto& profile : runs.samples)
      write_saved(profile.info, profile_text(profile, style_.top));
    for (const auto& list : runs.events) write_saved(list.info, events_text(list));
  }

 private:
  /// What was written last, unless it ended in an empty line.
  enum class Last { kNothing, kReport, kSlowCall };

  std::string text_of(const model::LatencyReport& report) const {
    return report.top ? top_text(report, style_) : latency_text(report, style_);
  }

  /// A saved total starts with where and when it was measured.
  void write_saved(const model::RunInfo& info, const std::string& text) {
    if (last_ != Last::kNothing) sink_("\n");
    if (info.scope == model::Scope::kTotal)
      sink_(fmt::format("{} ({}), {}\n", info.host, info.kernel, format_utc(info.start_ms)));
    sink_(text);
    last_ = text.ends_with("\n\n") ? Last::kNothing : Last::kReport;
  }

  Last last_ = Last::kNothing;
  SlowCallLog slow_calls_;
};

}  // namespace

const MakeWriter kTextWriter = make_writer<TextWriter>;

}  // namespace readlat::render
