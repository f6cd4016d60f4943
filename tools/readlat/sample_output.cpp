#include "sample_output.h"

#include <cstdio>

#include "base/console.h"
#include "base/error.h"
#include "render/html/page.h"
#include "render/profile.h"

namespace readlat::cli {

SampleOutput::SampleOutput(const SampleRequest& request)
    : format_(request.output.format), top_(request.top), output_(request.output.path) {
  if (format_ == "pprof" && isatty(output_.fd()) != 0) {
    throw usage_error("the pprof format is binary, and would go to a terminal",
                      "Add -o profile.pb.gz.");
  }
  // For whatever a plug-in prints.
  if (reserves_stdout() && !request.sampling.plugin.empty()) dup2(STDERR_FILENO, STDOUT_FILENO);
}

SampleOutput::~SampleOutput() {
  std::fflush(stdout);
}

bool SampleOutput::write(std::string_view text) {
  std::fflush(stdout);
  has_reader_ = has_reader_ && output_.write(text);
  return has_reader_;
}

void SampleOutput::begin(const model::Sampling& sampling) {
  if (is_script()) pending_ = render::script_header(sampling);
}

void SampleOutput::add(const model::Sampling& sampling, const model::SampleLine& sample) {
  constexpr size_t kMaxPending = 1 << 18;
  pending_ += render::script_sample(sampling, sample);
  if (pending_.size() > kMaxPending) flush();
}

bool SampleOutput::flush() {
  return pending_.empty() ? has_reader_ : write(std::exchange(pending_, {}));
}

bool SampleOutput::finish(const model::Profile& profile) {
  const render::Sink sink = [this](std::string_view text) { write(text); };
  if (format_ == "text") return write(render::profile_text(profile, top_));
  if (format_ == "html") {
    return write(render::html_page({.sources = {profile.info}, .samples = {profile}}));
  }
  if (format_ == "json") {
    render::profile_json(profile, sink);
    return has_reader_;
  }
  if (format_ == "folded") {
    render::profile_folded(profile, sink);
  } else {
    write(format_ == "flamegraph" ? render::flame_graph_file(profile)
          : format_ == "pprof"    ? render::profile_pprof(profile)
                                  : pending_);
  }
  // Whoever opens these in another tool may never see the ledger.
  if (has_reader_) say(render::profile_ledger(profile));
  return has_reader_;
}

}  // namespace readlat::cli
