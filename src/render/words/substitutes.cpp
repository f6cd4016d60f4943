#include "render/words/substitutes.h"

#include <algorithm>
#include <map>
#include <utility>

#include "base/strings.h"

namespace readlat::render {
namespace {

/// It stands between the names in a joined target's. A comma would make that a span's name.
constexpr char kBetweenNames = '+';

}  // namespace

std::optional<model::LatencyReport> with_substitutes_joined(const model::LatencyReport& report) {
  std::vector<model::Target> targets;
  std::map<std::string, size_t> positions;
  for (const auto& target : report.targets) {
    if (target.substitute_for) {
      const auto [known, is_new] = positions.emplace(*target.substitute_for, targets.size());
      if (!is_new) {
        targets[known->second].name += kBetweenNames + target.name;
        continue;
      }
    }
    targets.push_back(target);
  }
  if (targets.size() == report.targets.size()) return std::nullopt;

  model::LatencyReport joined = report;
  joined.targets = targets;
  for (auto& [old_id, row] : std::exchange(joined.rows, {})) {
    model::RowId id = old_id;
    const auto position = positions.find(id.target.substitute_for.value_or(""));
    if (position != positions.end()) id.target = targets[position->second];
    if (const auto known = joined.rows.find(id); known != joined.rows.end()) {
      known->second.merge(row);
    } else {
      joined.rows.emplace(std::move(id), std::move(row));
    }
  }
  for (model::Call& call : joined.running) {
    const auto position = positions.find(call.target.substitute_for.value_or(""));
    if (call.lost_ns && position != positions.end()) call.target = targets[position->second];
  }
  return joined;
}

bool is_joined(const model::Target& target) {
  return target.substitute_for && target.name.find(kBetweenNames) != std::string::npos;
}

std::vector<std::string> joined_names(const model::Target& substitute) {
  const auto names = split(substitute.name, kBetweenNames);
  return {names.begin(), names.end()};
}

}  // namespace readlat::render
