#pragma once

#include <gmock/gmock.h>

#include <cmath>
#include <random>
#include <string>
#include <vector>

#include "model/counters/report.h"
#include "model/latency/report.h"
#include "model/profile/profile.h"
#include "readlat/error.h"
#include "render/formats.h"

/// Reports whose contents a test chooses.
namespace readlat::test {

inline model::RunInfo info_at(const std::string& host, int64_t second = 0, double seconds = 1,
                              model::Scope scope = model::Scope::kTotal) {
  return {scope, host, "6.1.0", 1'767'323'045'678 + second * 1000, seconds};
}

inline model::Target vfs_read() {
  return {.name = "vfs_read", .backend = "fentry"};
}

inline model::LatencyReport latency_run(const model::RunInfo& info,
                                        const std::vector<std::string>& by = {},
                                        const model::Target& target = vfs_read()) {
  return {.info = info, .targets = {target}, .by = by, .ledger = {.kernel_missed = 0}};
}

inline model::Row& record(model::LatencyReport& run, const std::vector<model::KeyValue>& key,
                          uint64_t ns, uint64_t times = 1) {
  auto& row = run.rows[{.target = run.targets.back(), .key = key}];
  row.latency.record(ns, times);
  run.ledger.entered += times;
  run.ledger.recorded += times;
  return row;
}

/// Log-normal latencies around `median_ns`.
inline model::LatencyReport random_run(unsigned seed, int calls, double median_ns, double spread) {
  auto run = latency_run(info_at("db1", seed));
  std::mt19937_64 random(seed);
  std::lognormal_distribution<double> latency(std::log(median_ns), spread);
  model::Histogram& all = record(run, {}, 0, 0).latency;
  for (int i = 0; i < calls; ++i) all.record(static_cast<uint64_t>(latency(random)));
  run.ledger.entered = run.ledger.recorded = all.count();
  return run;
}

inline model::CounterRow counter(const std::string& event, uint64_t count) {
  return {.event = event, .measures = event, .tally = {{count, 1000, 1000}, count}};
}

/// `count` samples of one stack, which is given from the leaf outwards.
inline model::Profile profile_run(const model::RunInfo& info,
                                  const std::vector<std::string>& functions, uint64_t count) {
  model::Profile profile{.info = info, .sampling = {.event = "page-faults", .period = 10}};
  auto& row = profile.rows.emplace_back(model::StackRow{{.comm = "app"}, {count, count * 10}});
  for (const auto& function : functions) {
    row.stack.frames.push_back(static_cast<uint32_t>(profile.frames.size()));
    profile.frames.push_back({.function = function, .file = "/usr/bin/app"});
  }
  return profile;
}

/// What one writer of `format` makes of `reports`, in turn.
template <class... Reports>
std::string written(const std::string& format, const Reports&... reports) {
  std::string text;
  const auto writer =
      render::format_named(format).make_writer({}, [&](std::string_view piece) { text += piece; });
  (writer->write(reports), ...);
  return text;
}

inline std::string rendered(const model::Runs& runs, const std::string& format = "json") {
  return written(format, runs);
}

/// The cause and the remedy of the Error that `action` throws.
template <class Action>
std::string refusal(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return std::string(error.what()) + ' ' + error.remedy();
  }
  return "(no error)";
}

}  // namespace readlat::test
