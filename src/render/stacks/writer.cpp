#include <fmt/core.h>

#include "base/error.h"
#include "model/latency/stacks.h"
#include "render/diff.h"
#include "render/formats.h"
#include "render/profile.h"

namespace readlat::render {
namespace {

/// For a format that has room for one profile, and for nothing else.
class ProfileWriter : public Writer {
 public:
  using Writer::write;
  using Writer::Writer;

  void write(const model::LatencyReport& report) override {
    // An explained run has no trees if it saw no calls.
    const auto profile = model::latency_profile(report);
    write(profile ? *profile : model::explained_profile(report, {}));
  }

  void write(const model::Runs& runs) override {
    if (runs.samples.size() > 1) {
      throw Error(fmt::format("--format {} has room for one event at one rate", name()),
                  "Give only runs that were sampled alike, or use --format html.");
    }
    if (!runs.samples.empty()) return write(runs.samples.front());
    const auto calls = runs.latency ? model::latency_profile(*runs.latency) : std::nullopt;
    if (!calls) {
      throw Error(
          fmt::format("--format {} is for stacks, and the runs hold none", name()),
          "Use text, json or html, or save a run of readlat sample, or one with --by stack or "
          "--explain.");
    }
    write(*calls);
  }

 private:
  virtual const char* name() const = 0;
};

struct FoldedWriter : ProfileWriter {
  using ProfileWriter::ProfileWriter;
  void write(const model::Profile& profile) override { profile_folded(profile, sink_); }
  const char* name() const override { return "folded"; }
};

struct FlameGraphWriter : ProfileWriter {
  using ProfileWriter::ProfileWriter;
  void write(const model::Profile& profile) override { sink_(flame_graph_file(profile)); }
  void write(const model::Comparison& comparison) override { sink_(diff_flame_graph(comparison)); }
  const char* name() const override { return "flamegraph"; }
};

struct PprofFileWriter : ProfileWriter {
  using ProfileWriter::ProfileWriter;
  void write(const model::Profile& profile) override { sink_(profile_pprof(profile)); }
  const char* name() const override { return "pprof"; }
};

struct ScriptWriter : Writer {
  using Writer::Writer;
  void write(const model::Sampling& sampling) override { sink_(script_header(sampling)); }
  void write(const model::Sampling& sampling, const model::SampleLine& sample) override {
    sink_(script_sample(sampling, sample));
  }
};

}  // namespace

const MakeWriter kScriptWriter = make_writer<ScriptWriter>;
const MakeWriter kFoldedWriter = make_writer<FoldedWriter>;
const MakeWriter kFlameGraphWriter = make_writer<FlameGraphWriter>;
const MakeWriter kPprofWriter = make_writer<PprofFileWriter>;

}  // namespace readlat::render
