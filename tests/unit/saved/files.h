#pragma once

#include "render/counters.h"
#include "render/json/latency.h"
#include "render/profile.h"
#include "saved/load.h"
#include "support/environment.h"
#include "unit/saved/made_runs.h"

namespace readlat::test {

/// Saves each text as a file, from 0.json on, and loads them all.
inline model::Runs load(const std::vector<std::string>& texts, const saved::Grouping& by = {}) {
  const TempDir folder;
  std::vector<std::string> paths;
  paths.reserve(texts.size());
  for (const auto& text : texts) {
    paths.push_back(folder.write(std::to_string(paths.size()) + ".json", text));
  }
  return saved::load_runs(paths, {.by = by});
}

inline std::string profile_json(const model::Profile& profile) {
  return rendered({.samples = {profile}});
}

inline auto has_note(const std::string& words) {
  return testing::Contains(testing::HasSubstr(words));
}

}  // namespace readlat::test
