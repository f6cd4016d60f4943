#pragma once

#include <string>

#include "model/profile/profile.h"
#include "run/output.h"
#include "sample_options.h"

namespace readlat::cli {

/// Where the results of `readlat sample` go, and in which format.
class SampleOutput {
 public:
  explicit SampleOutput(const SampleRequest& request);
  SampleOutput(const SampleOutput&) = delete;
  SampleOutput& operator=(const SampleOutput&) = delete;
  ~SampleOutput();

  /// Whether a program will read stdout, so that nothing else may be written there.
  bool reserves_stdout() const { return output_.is_stdout() && format_ != "text"; }
  bool is_script() const { return format_ == "script"; }
  Output& output() { return output_; }

  /// These three are for a script. flush() is false once the reader has gone.
  void begin(const model::Sampling& sampling);
  void add(const model::Sampling& sampling, const model::SampleLine& sample);
  bool flush();

  /// False if the reader has gone.
  bool finish(const model::Profile& profile);

 private:
  bool write(std::string_view text);

  std::string format_;
  size_t top_;
  Output output_;
  std::string pending_;
  bool has_reader_ = true;
};

}  // namespace readlat::cli
