#include <fmt/core.h>

#include "base/error.h"
#include "render/formats.h"
#include "render/profile.h"

namespace readlat::render {
namespace {

/// The one profile in `runs`, for a format that has room for nothing else.
const model::Profile& only_profile(const model::Runs& runs, const char* format) {
  if (runs.samples.empty()) {
    throw Error(fmt::format("--format {} is for samples, and the runs hold none", format),
                "Use text, json or html, or save a run of readlat sample.");
  }
  if (runs.samples.size() > 1) {
    throw Error(fmt::format("--format {} has room for one event at one rate", format),
                "Give only runs that were sampled alike, or use --format html.");
  }
  return runs.samples.front();
}

struct FoldedWriter : Writer {
  using Writer::Writer;
  void write(const model::Profile& profile) override { profile_folded(profile, sink_); }
  void write(const model::Runs& runs) override { write(only_profile(runs, "folded")); }
};

struct FlameGraphWriter : Writer {
  using Writer::Writer;
  void write(const model::Profile& profile) override { sink_(flame_graph_file(profile)); }
  void write(const model::Runs& runs) override { write(only_profile(runs, "flamegraph")); }
};

struct PprofFileWriter : Writer {
  using Writer::Writer;
  void write(const model::Profile& profile) override { sink_(profile_pprof(profile)); }
  void write(const model::Runs& runs) override { write(only_profile(runs, "pprof")); }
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
