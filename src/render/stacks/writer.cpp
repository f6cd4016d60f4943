#include <fmt/core.h>

#include "readlat/error.h"
#include "render/formats.h"
#include "render/profile.h"

namespace readlat::render {
namespace {

/// Writes a format that is one profile and nothing else.
class ProfileWriter : public Writer {
 public:
  using Render = void(const model::Profile&, const Sink&);

  ProfileWriter(Style style, Sink sink, const char* name, Render* render)
      : Writer(std::move(style), std::move(sink)), name_(name), render_(render) {}

  void write(const model::Profile& profile) override { render_(profile, sink_); }

  void write(const model::Runs& runs) override {
    if (runs.samples.empty()) {
      throw Error(fmt::format("--format {} is for samples, and the runs hold none", name_),
                  "Use text, json or html, or save a run of readlat sample.");
    }
    if (runs.samples.size() > 1) {
      throw Error(fmt::format("--format {} has room for one event at one rate", name_),
                  "Give only runs that were sampled alike, or use --format html.");
    }
    write(runs.samples.front());
  }

 private:
  const char* name_;
  Render* render_;
};

struct ScriptWriter : Writer {
  using Writer::Writer;

  void write(const model::Sampling& sampling) override { sink_(script_header(sampling)); }
  void write(const model::Sampling& sampling, const model::SampleLine& sample) override {
    sink_(script_sample(sampling, sample));
  }
};

}  // namespace

std::unique_ptr<Writer> script_writer(Style style, Sink sink) {
  return std::make_unique<ScriptWriter>(std::move(style), std::move(sink));
}

std::unique_ptr<Writer> folded_writer(Style style, Sink sink) {
  return std::make_unique<ProfileWriter>(std::move(style), std::move(sink), "folded",
                                         profile_folded);
}

std::unique_ptr<Writer> flame_graph_writer(Style style, Sink sink) {
  return std::make_unique<ProfileWriter>(
      std::move(style), std::move(sink), "flamegraph",
      [](auto& profile, auto& out) { out(flame_graph_file(profile)); });
}

std::unique_ptr<Writer> pprof_writer(Style style, Sink sink) {
  return std::make_unique<ProfileWriter>(
      std::move(style), std::move(sink), "pprof",
      [](auto& profile, auto& out) { out(profile_pprof(profile)); });
}

}  // namespace readlat::render
