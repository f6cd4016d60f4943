#pragma once

#include <set>
#include <vector>

#include "userfunc/code.h"

namespace readlat::userfunc {

/// Everything in a file that looks like a call or a jump with a known target. It comes from a scan
/// of the bytes, which is far quicker than decoding them, so a few are parts of other instructions.
class Branches {
 public:
  struct Branch {
    uint64_t address = 0;
    uint64_t target = 0;
    bool is_call = false;
  };

  /// `code` must outlive this.
  explicit Branches(Code& code);

  /// The branches that lead to any of `targets`, directly or through the loader's tables.
  std::vector<Branch> to(const std::set<uint64_t>& targets) const;

 private:
  /// Large programs have millions, so addresses are kept as distances from `base_`.
  struct Packed {
    uint32_t address : 31;
    uint32_t is_call : 1;
    uint32_t target;
  };

  void scan_x86(Bytes bytes, uint64_t address, size_t count);
  void scan_arm64(Bytes bytes, uint64_t address);
  void add(uint64_t address, uint64_t target, bool is_call);
  void add_short_jumps(uint64_t target, std::vector<Branch>& found) const;

  Code& code_;
  uint64_t base_ = ~uint64_t{0};
  std::vector<Packed> all_;
};

/// The instructions to which the direct calls of the function at `entry` return, and those of the
/// functions that always end by jumping to it. It has only places that are safe to probe and to
/// which nothing else leads. It is empty if the function has too many callers to probe them all.
std::set<uint64_t> find_return_places(Code& code, const Branches& branches, uint64_t entry);

}  // namespace readlat::userfunc
