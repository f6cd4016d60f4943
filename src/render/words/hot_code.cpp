#include "render/words/hot_code.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/strings.h"
#include "base/units.h"
#include "render/words/labels.h"
#include "render/words/waits.h"

namespace readlat::render {
namespace {

/// A long path keeps its ends, the frame at which the tail parts from the typical calls, and the
/// one at which it enters the kernel.
std::string short_path(const model::HotPath& path) {
  constexpr size_t kWholePath = 6;
  constexpr size_t kLastFrames = 2;
  const auto& frames = path.frames;
  std::vector<std::string> names;
  for (size_t i = 0; i < frames.size(); ++i) {
    const auto enters_kernel = [&](size_t at) {
      return at < frames.size() && frames[at].kind == model::NodeKind::kKernel &&
             frames[at - 1].kind == model::NodeKind::kUser;
    };
    // The last frame in user space is often a library's wrapper, so the one before it stays too.
    if (frames.size() <= kWholePath || i == 0 || i + kLastFrames >= frames.size() ||
        i == path.only_in_tail || enters_kernel(i + 1) || enters_kernel(i + 2)) {
      names.push_back(abridged(i == 0 ? without_file(frames[i].name) : frames[i].name));
    } else if (names.back() != "...") {
      names.emplace_back("...");
    }
  }
  return join(names, " > ");
}

}  // namespace

uint64_t samples_of(const model::CallSet& calls) {
  uint64_t samples = 0;
  for (const auto& [sample, number] : calls.samples) samples += number;
  return samples;
}

HotCode hot_code(const model::Explanation& it) {
  HotCode code{.samples = samples_of(it.subject())};
  code.path = model::hot_cpu_path(model::time_tree(it.subject(), it.subject_base(), it.target));
  // Runs from before there were samples inspected no calls either.
  const bool was_sampled = !it.all.samples.empty() || it.all.inspected > 0;
  code.too_few_samples =
      was_sampled && (code.path ? code.path->samples : code.samples) < model::kFewestSamples;
  code.nameless = code.path && code.path->is_nameless();
  if (code.too_few_samples || code.nameless || !was_sampled) code.path.reset();
  return code;
}

std::string hot_clause(const HotCode& code, const model::Explanation& it) {
  const auto samples = format_count(code.samples, "sample");
  if (code.too_few_samples) return fmt::format(" ({}, too few to say where)", samples);
  if (code.samples == 0) return "";
  if (code.nameless) return fmt::format(", in stacks that could not be named ({})", samples);
  if (!code.path) return fmt::format(", but in no one function ({})", samples);
  const auto& frames = code.path->frames;
  const auto where = frames.size() > 1
                         ? abridged(frames.back().name)
                         : fmt::format("{} itself ({})", without_file(frames.back().name),
                                       format_count(code.path->samples, "sample"));
  const bool has_base = it.has_tail() && it.tail.count < it.all.count;
  return fmt::format(", and {} of {} is in {}", format_share(code.path->share),
                     has_base ? "the difference from typical calls" : "all the time", where);
}

std::string path_sentence(const HotCode& code) {
  if (!code.path || code.path->frames.size() < 2) return "";
  return fmt::format("The path is {} ({}).", short_path(*code.path),
                     format_count(code.path->samples, "sample"));
}

std::string reclaim_phrase(const model::CallSet& calls) {
  uint64_t reclaiming = 0;
  std::map<std::string, uint64_t> cgroups;
  for (const auto& [sample, number] : calls.samples) {
    if (!model::passes_reclaim(model::kernel_frames_of(sample))) continue;
    reclaiming += number;
    cgroups[for_cgroup(sample.cgroup)] += number;
  }
  if (reclaiming < model::kFewestSamples || reclaiming <= samples_of(calls) / 2) return "";
  const auto& [cgroup, number] =
      *std::ranges::max_element(cgroups, {}, [](const auto& it) { return it.second; });
  return ", mostly in memory reclaim" + (number > reclaiming / 2 ? cgroup : "");
}

}  // namespace readlat::render
