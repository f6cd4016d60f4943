#include "model/profile/merge.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

namespace readlat::model {

std::string shape_of(const Profile& profile) {
  const auto& sampling = profile.sampling;
  auto shape =
      fmt::format("{}\t{}\t{} {} {}", event_label(sampling), sampling.unit,
                  sampling.period.value_or(0), sampling.frequency.value_or(0), sampling.user_only);
  if (!sampling.during) return shape;
  // The label rounds the threshold, and may leave targets out.
  for (const auto& target : sampling.during->targets) shape += "\t" + target.name;
  return fmt::format("{}\t{}", shape, sampling.during->slower_than_ns);
}

Profile regroup(const Profile& profile, const std::vector<std::string>& keys) {
  auto known = profile.keys;
  if (std::ranges::count(known, "comm") == 0) known.emplace_back("comm");
  const auto positions = key_positions(known, keys);
  Profile result = profile;
  result.keys = keys;
  // An offset means nothing without the data, page or cache line from which it is measured.
  const bool keeps_offsets =
      std::ranges::all_of(std::array{"data", "page", "cacheline"}, [&](const char* key) {
        return key_index(profile, key).has_value() == key_index(result, key).has_value();
      });
  for (auto& [stack, amount, offsets] : result.rows) {
    if (!keeps_offsets) offsets = {};
    auto values = std::exchange(stack.key, {});
    values.resize(known.size(), stack.comm);
    values.push_back(profile.info.host);
    for (const size_t position : positions) stack.key.push_back(values[position]);
  }
  normalize(result);
  return result;
}

std::vector<std::string> with_implied_keys(std::vector<std::string> keys, const Profile& profile) {
  const auto has = [&keys](const char* key) { return std::ranges::count(keys, key) > 0; };
  if (!has("page") && !has("cacheline")) return keys;
  for (const char* key : {"data", "pid", "tid"}) {
    if (!has(key) && key_index(profile, key)) keys.emplace_back(key);
  }
  return keys;
}

void ProfileSum::add(const Profile& profile) {
  if (std::exchange(empty_, false)) sum_ = {.sampling = profile.sampling, .keys = profile.keys};
  if (const auto shared = shared_keys(sum_.keys, profile.keys); shared != sum_.keys) {
    sum_ = regroup(sum_, shared);
  }
  if (profile.keys != sum_.keys) {
    add(regroup(profile, sum_.keys));
    return;
  }
  sum_.sampling.precision = std::min(sum_.sampling.precision, profile.sampling.precision);
  if (sum_.sampling.unwind != profile.sampling.unwind) sum_.sampling.unwind = "mixed";
  sum_.ledger.add(profile.ledger);

  const auto offset = static_cast<uint32_t>(sum_.frames.size());
  sum_.frames.insert(sum_.frames.end(), profile.frames.begin(), profile.frames.end());
  for (auto row : profile.rows) {
    add_exactly(all_.count, row.amount.count);
    add_exactly(all_.weight, row.amount.weight);
    for (auto& index : row.stack.frames) index += offset;
    sum_.rows.push_back(std::move(row));
  }
  // Joining after every run would take time in the square of their number.
  if (sum_.rows.size() > 2 * joined_rows_) {
    normalize(sum_);
    joined_rows_ = sum_.rows.size();
  }
}

Profile ProfileSum::result(const RunInfo& info) const {
  Profile profile = sum_;
  profile.info = info;
  normalize(profile);
  return profile;
}

}  // namespace readlat::model
