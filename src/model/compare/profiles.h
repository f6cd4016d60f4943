#pragma once

#include <string>
#include <vector>

#include "model/compare/names.h"
#include "model/profile/profile.h"

namespace readlat::model {

/// What a profile's weights are divided by: nothing, the run's length, or their own sum.
enum class ProfileScale { kTotal, kRate, kShare };
inline constexpr std::array kScaleNames{"total", "rate", "share"};

inline const char* scale_name(ProfileScale scale) {
  return kScaleNames.at(static_cast<size_t>(scale));
}

/// The weight of some samples in both runs, on the chosen scale.
struct WeightChange {
  Sides<double> weight{};
  Sides<uint64_t> samples{};
  /// How far sampling error can move change(), either way.
  double margin = 0;
  /// The change is greater than that, and than what two runs of the same code often differ by.
  bool is_clear = false;

  double change() const { return weight[kAfter] - weight[kBefore]; }
};

struct FunctionChange {
  Frame frame;
  WeightChange self;
  WeightChange total;
  /// Nearly all of the change of its total is in one callee.
  bool only_passes_on = false;
};

struct ProfileChange {
  /// Their frames are paired.
  Sides<Profile> profiles;
  ProfileScale scale = ProfileScale::kTotal;
  WeightChange whole;
  /// In the order of their names.
  std::vector<FunctionChange> functions;
};

/// Gives the same function, file and program one name in both profiles, and drops what two runs
/// seldom share: source lines, offsets and keys. The `chosen` files pair whatever their
/// names. Returns the files that it has renamed.
Renames pair_frames(Sides<Profile>& profiles, const Renames& chosen = {});

}  // namespace readlat::model
