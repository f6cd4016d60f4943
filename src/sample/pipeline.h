#pragma once

#include <functional>
#include <optional>
#include <unordered_map>
#include <vector>

#include "containers/labels.h"
#include "model/profile/profile.h"
#include "sample/code_filter.h"
#include "sample/data_keys.h"
#include "sample/frames.h"
#include "sample/plan.h"
#include "sample/plugin.h"
#include "sample/sample.h"
#include "sample/task_matcher.h"

namespace readlat::sample {

/// Takes each sample through the filters and the unwinder, and adds up those that are kept.
class Pipeline {
 public:
  using Watcher = std::function<void(const model::SampleLine&)>;

  /// `watcher`, if there is one, is shown each sample that is kept.
  Pipeline(const Options& options, const Plan& plan, Watcher watcher);

  /// In the order of their times. Nothing if a filter drops the sample.
  std::optional<Sample> take(const RawSample& raw, Task& task);

  /// Adds to the profile a sample that take() gave.
  void keep(Sample sample);

  /// Stops the plug-in, and gives the keys, frames, rows and the number filtered out.
  model::Profile finish();

 private:
  struct Hash {
    size_t operator()(const model::Stack& stack) const;
  };

  bool passes_filters(const RawSample& raw, const Task& task, const Place& leaf);
  Sample resolve(const RawSample& raw, Task& task);
  void add_keys(const RawSample& raw, Task& task, Sample& sample);
  model::SampleLine line_of(const Sample& sample) const;

  const Options& options_;
  const Plan& plan_;
  Watcher watcher_;
  Frames frames_;
  CodeFilter code_filter_;
  std::optional<Plugin> plugin_;
  std::optional<SampleCgroups> cgroups_;
  std::optional<containers::Labels> containers_;
  std::optional<DataKeys> data_keys_;
  std::unordered_map<model::Stack, std::pair<model::Amount, model::Extent>, Hash> stacks_;
  uint64_t filtered_ = 0;
};

}  // namespace readlat::sample
