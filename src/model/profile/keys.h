#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/profile/profile.h"

/// A profile's totals by its keys, whatever the stacks. They point into the profile.
namespace readlat::model {

struct KeyTotal {
  std::vector<std::string> key;
  Amount amount;
  Extent offsets;
  /// The leaf with the most weight; null if no row has a frame.
  const Frame* top_function = nullptr;
};

/// By weight.
std::vector<KeyTotal> rank_keys(const Profile& profile);

/// What one function of one thread did to one piece of data in a page or cache line.
struct Touch {
  std::string tid;
  std::string comm;
  std::string function;
  std::string data;
  Amount amount;
  Extent offsets;
};

/// A page or a cache line.
struct Block {
  /// The key's value.
  std::string name;
  /// Empty for memory that is the same in all processes, or if the profile does not tell.
  std::string pid;
  Amount amount;
  /// By weight.
  std::vector<Touch> touches;

  size_t threads() const;
  /// Whether there are two threads that never touched the same bytes.
  bool threads_keep_apart() const;
};

/// The `top` values of the key "page" or "cacheline", by weight, and how many there are in all.
std::pair<std::vector<Block>, size_t> rank_blocks(const Profile& profile, size_t key, size_t top);

}  // namespace readlat::model
