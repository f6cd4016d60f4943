#include "sample/pipeline.h"

#include <fmt/core.h>

#include "base/console.h"
#include "base/escape.h"
#include "base/units.h"
#include "sample/stack_walk.h"

namespace readlat::sample {
namespace {

/// Read before the run: in the middle of it, the rings would fill meanwhile.
symbols::KernelSymbols load_kernel_symbols(const Plan& plan) {
  if (plan.attr().exclude_kernel) return symbols::KernelSymbols("");
  auto symbols = symbols::KernelSymbols::load();
  if (!symbols.has_addresses()) {
    notice(
        "kernel frames will have no names, because /proc/kallsyms hides its addresses; that "
        "takes CAP_SYSLOG, and kernel.kptr_restrict below 2");
  }
  return symbols;
}

}  // namespace

size_t Pipeline::Hash::operator()(const model::Stack& stack) const {
  size_t hash = std::hash<std::string>()(stack.comm);
  for (const auto& value : stack.key) hash = hash * 31 + std::hash<std::string>()(value);
  for (const uint32_t frame : stack.frames) hash = hash * 1'000'003 + frame;
  return hash;
}

Pipeline::Pipeline(const Options& options, const Plan& plan, Watcher watcher)
    : options_(options),
      plan_(plan),
      watcher_(std::move(watcher)),
      frames_(options.lines, load_kernel_symbols(plan)),
      code_filter_(options.symbols, options.files) {
  if (options.by_cgroup()) cgroups_.emplace();
  if (options.by_container())
    containers_.emplace(containers::Watch::shared(), containers::Labels::Options());
  if (options.by_address()) data_keys_.emplace(options, events::is_page_fault(plan.attr()));
  if (!options.plugin.empty()) {
    plugin_.emplace(PluginFile::load(options.plugin), options.plugin_arguments, plan, frames_);
  }
}

std::optional<Sample> Pipeline::take(const RawSample& raw, Task& task) {
  if (plan_.follows_data && raw.registers && task.end_time == 0)
    task.space->data().note_stack(raw.tid, raw.stack.address);
  const bool wanted = !plan_.keeps_only_misses || missed_first_cache(raw);
  if (wanted && passes_filters(raw, task, leaf_of(raw, *task.space))) return resolve(raw, task);
  ++filtered_;
  return std::nullopt;
}

bool Pipeline::passes_filters(const RawSample& raw, const Task& task, const Place& leaf) {
  const bool in_chosen_code = code_filter_.keeps(leaf, frames_);
  if (!plugin_) return in_chosen_code;
  const Plugin::Subject subject{raw, task, leaf, !in_chosen_code};
  return plugin_->keeps_early(subject) && in_chosen_code && plugin_->keeps(subject);
}

Sample Pipeline::resolve(const RawSample& raw, Task& task) {
  Sample sample{raw.tid, raw.cpu, raw.time, raw.period};
  auto [places, truncated] = walk_stack(raw, *task.space, frames_, plan_.moments);
  sample.stack.truncated = truncated;
  sample.stack.frames.reserve(places.size());
  for (const auto& place : places) sample.stack.frames.push_back(frames_.number_of(place));
  if (watcher_) sample.places = std::move(places);  // They are most of a held sample's size.
  const bool outside = raw.tid == 0 && raw.user_ip;
  sample.stack.comm = outside ? "(outside)" : escape_name(task.comm);
  add_keys(raw, task, sample);
  return sample;
}

void Pipeline::add_keys(const RawSample& raw, Task& task, Sample& sample) {
  DataKeys::Values data;
  if (data_keys_) {
    data = data_keys_->of(raw, task.space->data(), frames_.kernel());
    sample.offsets = data.offsets;
    if (data.data != kNoAddress) sample.address = raw.address;
  }
  const auto value_of = [&](Key key) {
    switch (key) {
      case Key::kComm:
        return sample.stack.comm;
      case Key::kPid:
        return std::to_string(raw.pid);
      case Key::kTid:
        return std::to_string(raw.tid);
      case Key::kCpu:
        return std::to_string(raw.cpu);
      case Key::kCgroup:
        return escape_name(cgroups_->path(raw, task));
      case Key::kContainer:
        return containers_->of_cgroup(cgroups_->id(raw, task)).container;
      case Key::kPod:
        return containers_->of_cgroup(cgroups_->id(raw, task)).pod.value_or("-");
      case Key::kData:
        return data.data;
      case Key::kPage:
        return data.page;
      case Key::kCacheLine:
        break;
    }
    return data.cache_line;
  };
  for (const Key key : options_.keys) sample.stack.key.push_back(value_of(key));
}

model::SampleLine Pipeline::line_of(const Sample& sample) const {
  model::SampleLine line{sample.stack.comm, sample.tid, sample.cpu, sample.time_ns, sample.period};
  line.truncated = sample.stack.truncated;
  line.with_lines = options_.lines;
  for (size_t i = 0; i < sample.places.size(); ++i) {
    const Place& place = sample.places[i];
    line.places.push_back({&frames_[sample.stack.frames[i]], place.position});
    if (const auto function = frames_.function_at(place)) {
      line.places.back().distance = place.position - function->start;
    }
  }
  if (const auto key = std::ranges::find(options_.keys, Key::kData); key != options_.keys.end()) {
    line.address = sample.address;
    line.data = sample.stack.key[key - options_.keys.begin()];
    if (!sample.offsets.empty()) line.data += fmt::format("+{:#x}", sample.offsets.first);
  }
  return line;
}

void Pipeline::keep(Sample sample) {
  if (watcher_) watcher_(line_of(sample));
  auto& [amount, offsets] = stacks_[std::move(sample.stack)];
  amount += {1, sample.period};
  offsets.add(sample.offsets);
}

model::Profile Pipeline::finish() {
  if (plugin_) plugin_->stop();
  if (const auto why = code_filter_.explain_silence(frames_); !why.empty()) notice(why);
  if (containers_) std::ranges::for_each(containers_->take_news(), notice);
  if (const auto& chosen = options_.tasks.containers)
    std::ranges::for_each(chosen->take_news("it is sampled from the moment that readlat saw it"),
                          notice);
  if (data_keys_ && data_keys_->overflowed()) {
    notice(
        fmt::format("the pages or cache lines after the first {} share the row (other). Sample "
                    "less often, or use --by data.",
                    format_count(DataKeys::kMaxBlocks)));
  }
  model::Profile profile{.ledger = {.filtered = filtered_}, .frames = frames_.finish()};
  for (const Key key : options_.keys) {
    profile.keys.emplace_back(kKeyNames.at(static_cast<size_t>(key)));
  }
  while (!stacks_.empty()) {
    auto node = stacks_.extract(stacks_.begin());
    profile.rows.push_back({std::move(node.key()), node.mapped().first, node.mapped().second});
  }
  model::normalize(profile);
  return profile;
}

}  // namespace readlat::sample
