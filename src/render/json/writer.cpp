#include "render/counters.h"
#include "render/diff.h"
#include "render/formats.h"
#include "render/json/latency.h"
#include "render/profile.h"

namespace readlat::render {
namespace {

struct JsonWriter : Writer {
  using Writer::Writer;

  void write(const model::LatencyReport& report) override { sink_(latency_json(report)); }
  void write(const model::Call& slow_call, const model::RunInfo& info) override {
    sink_(slow_call_json(slow_call, info));
  }
  void write(const model::CounterReport& report) override { sink_(counters_json(report)); }
  void write(const model::Profile& profile) override { profile_json(profile, sink_); }
  void write(const model::EventList& list) override { sink_(events_json(list)); }
  void write(const model::Comparison& comparison) override { sink_(diff_json(comparison)); }
};

struct PerfJsonWriter : Writer {
  using Writer::Writer;

  void write(const model::CounterReport& report) override {
    if (lines.admits(report)) sink_(counters_perf_json(report));
  }

  PerfLines lines;
};

}  // namespace

const MakeWriter kJsonWriter = make_writer<JsonWriter>;
const MakeWriter kPerfJsonWriter = make_writer<PerfJsonWriter>;

}  // namespace readlat::render
