#pragma once

#include <string>
#include <vector>

#include "model/merge.h"
#include "model/profile/profile.h"

namespace readlat::model {

/// A text that is equal for profiles of the same event, at the same rate, in the same mode.
std::string shape_of(const Profile& profile);

/// The same samples, told apart by `keys`: the profile's own, "comm" and "host".
Profile regroup(const Profile& profile, const std::vector<std::string>& keys);

/// `keys`, and with "page" or "cacheline" those of "data", "pid" and "tid" that the profile has.
std::vector<std::string> with_implied_keys(std::vector<std::string> keys, const Profile& profile);

/// Adds up profiles of one shape, under the keys that all of them have.
class ProfileSum {
 public:
  /// Runs and intervals add up alike.
  explicit ProfileSum(SumOf /*parts*/ = SumOf::kRuns) {}

  void add(const Profile& profile);

  /// The number of rows when equal ones were last joined.
  size_t rows() const { return joined_rows_; }
  Profile result(const RunInfo& info) const;

 private:
  bool empty_ = true;
  Profile sum_;
  Amount all_;
  size_t joined_rows_ = 0;
};

}  // namespace readlat::model
