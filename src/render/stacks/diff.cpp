#include "render/diff.h"

#include "model/compare/comparison.h"
#include "readlat/error.h"
#include "render/profile.h"

namespace readlat::render {

std::string diff_flame_graph(const model::Comparison& comparison) {
  if (comparison.profiles.size() > 1) {
    throw Error("--format flamegraph has room for one event",
                "Give runs of one event, or use --format html.");
  }
  if (comparison.profiles.empty() && !comparison.stacks) {
    throw Error("--format flamegraph needs stacks in both runs",
                "Save both with readlat sample, with --explain or with --by stack.");
  }
  const auto& [before, after] =
      comparison.profiles.empty() ? *comparison.stacks : comparison.profiles.front().profiles;
  return differential_flame_graph_file(before, after, model::scale_name(comparison.scale));
}

}  // namespace readlat::render
