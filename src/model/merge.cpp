#include "model/merge.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/strings.h"
#include "readlat/error.h"

namespace readlat::model {
namespace {

std::vector<std::string> distinct(const std::vector<RunInfo>& runs, std::string RunInfo::* field) {
  std::set<std::string> values;
  for (const auto& run : runs) values.insert(run.*field);
  return {values.begin(), values.end()};
}

auto find_key(const std::vector<std::string>& keys, const std::string& wanted) {
  return std::ranges::find_if(keys, [&](const auto& key) { return is_same_key(key, wanted); });
}

}  // namespace

bool is_same_key(std::string_view first, std::string_view second) {
  const auto unspaced = [](std::string_view key) {
    std::string text(key);
    std::erase(text, ' ');
    return text;
  };
  return unspaced(first) == unspaced(second);
}

std::vector<std::string> shared_keys(std::vector<std::string> keys,
                                     const std::vector<std::string>& others) {
  std::erase_if(keys, [&](const auto& key) { return find_key(others, key) == others.end(); });
  return keys;
}

std::vector<size_t> key_positions(const std::vector<std::string>& keys,
                                  const std::vector<std::string>& wanted) {
  std::vector<size_t> positions;
  for (const auto& name : wanted) {
    const auto found = find_key(keys, name);
    if (found == keys.end() && name != "host") {
      std::string choices = "host";
      for (const auto& key : keys) choices += key == "host" ? "" : ", " + key;
      throw Error(
          fmt::format("the run was not recorded with --by {}", name),
          fmt::format("Rows can be joined, but not split. --by takes {} or none.", choices));
    }
    positions.push_back(static_cast<size_t>(found - keys.begin()));
  }
  return positions;
}

void add_exactly(uint64_t& total, uint64_t more) {
  if (__builtin_add_overflow(total, more, &total)) {
    throw Error("a sum does not fit in 64 bits", "Merge fewer runs at a time.");
  }
}

void add_if_both(std::optional<uint64_t>& total, const std::optional<uint64_t>& more) {
  if (!more) total.reset();
  if (total) add_exactly(*total, *more);
}

std::vector<std::string> hosts_of(const std::vector<RunInfo>& runs) {
  return distinct(runs, &RunInfo::host);
}

std::string list_briefly(const std::vector<std::string>& names) {
  if (names.size() <= 4) return join(names, ", ");
  return fmt::format("{}, {}, {} and {} more", names[0], names[1], names[2], names.size() - 3);
}

RunInfo merge_info(std::vector<RunInfo> runs) {
  if (runs.empty()) return {};
  std::ranges::sort(runs, {}, &RunInfo::start_ms);
  RunInfo merged{.host = list_briefly(hosts_of(runs)),
                 .kernel = list_briefly(distinct(runs, &RunInfo::kernel)),
                 .start_ms = runs.front().start_ms};
  if (runs.size() == 1) merged.id = runs.front().id;
  double covered_until = 0;
  for (const auto& run : runs) {
    merged.parts.insert(merged.parts.end(), run.parts.begin(), run.parts.end());
    merged.missed_cpus.insert(run.missed_cpus.begin(), run.missed_cpus.end());
    const double start = static_cast<double>(run.start_ms - merged.start_ms) / 1000;
    merged.seconds += std::max(0.0, start + run.seconds - std::max(start, covered_until));
    covered_until = std::max(covered_until, start + run.seconds);
  }
  std::ranges::sort(merged.parts, std::less<>());
  return merged;
}

}  // namespace readlat::model
