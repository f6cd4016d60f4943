#pragma once

#include <map>
#include <set>
#include <string>

#include "userfunc/code.h"

namespace readlat::userfunc {

/// Every way in which a call of one function can end, through its tail calls too.
struct Exits {
  /// Why the list cannot be trusted, as a clause; empty if it can.
  std::string problem;
  /// The decoder may be out of step in the function itself, so no probe may stand past its start.
  bool in_doubt = false;
  /// The address of each last instruction, and whether it lies in another function.
  std::map<uint64_t, bool> points;
  /// The `points` that are tail calls which could not be followed.
  std::set<uint64_t> jumps_away;
  /// The functions of other files to which tail calls lead.
  std::set<std::string_view> foreign;
  /// The jumps of the tail calls that were followed, and their targets, if a call reaches a target
  /// only by these jumps and at most once. Both are empty if nothing in the code could throw.
  ///
  /// Their probes add two traps to a call. They tell the tail call from a later, direct call of its
  /// target, which would otherwise seem to end a call that an exception or longjmp had left. That
  /// mistake remains possible for a jump that is in a loop, that the kernel cannot probe, or whose
  /// target is also a case of a switch, and after a conditional jump that was not taken. It also
  /// takes the same call instruction to go straight to the target next.
  std::set<uint64_t> handovers;
  std::set<uint64_t> arrivals;
  bool reads_return_address = false;
  /// Where the function's own jumps go.
  std::set<uint64_t> jump_targets;
};

/// `cold` are the function's .cold parts, to which a jump table may lead unseen. Only code that is
/// `hand_written` may have instructions after a return that nothing leads to.
Exits find_exits(Code& code, uint64_t entry, const std::vector<uint64_t>& cold = {},
                 bool hand_written = false);

}  // namespace readlat::userfunc
