// A call that an exception or longjmp leaves stays on readlat's record for a while. If the caller
// could then get to a probed place in any other way, that call would seem to end there.

#include "userfunc/branches.h"

#include <algorithm>

#include "userfunc/boundaries.h"

namespace readlat::userfunc {
namespace {

/// These bound the time that readlat takes to start.
constexpr size_t kMaxCalls = 1024;
constexpr size_t kMaxJumps = 256;

/// Whether every call of the piece that ends at all does so by jumping to one of `entries`.
bool always_jumps_to(Code& code, const Piece& piece, const std::set<uint64_t>& entries) {
  if (!piece.complete()) return false;
  const auto stays_or_arrives = [&](const Instruction& one) {
    if (one.flow == Flow::kReturn || one.flow == Flow::kSwitch) return false;
    if (!one.is_jump_or_branch()) return true;
    return piece.range.contains(one.target) || entries.contains(code.destination(one));
  };
  const Flow last = piece.instructions.back().flow;
  return last != Flow::kNext && last != Flow::kBranch &&
         std::ranges::all_of(piece.instructions, stays_or_arrives) &&
         Boundaries(code, piece).doubt().empty();
}

/// Adds the functions that forward their calls to `entries`, and returns the calls of them all.
std::vector<uint64_t> find_calls(Code& code, const Branches& branches,
                                 std::set<uint64_t>& entries) {
  std::vector<uint64_t> calls;
  size_t jumps = 0;
  for (std::set<uint64_t> newest = entries; !newest.empty();) {
    for (const auto& branch : branches.to(std::exchange(newest, {}))) {
      if (branch.is_call) {
        calls.push_back(branch.address);
        continue;
      }
      const auto range = ++jumps <= kMaxJumps ? code.range_at(branch.address) : std::nullopt;
      if (range && !entries.contains(range->start) &&
          always_jumps_to(code, code.decode(*range), entries)) {
        entries.insert(range->start);
        newest.insert(range->start);
      }
    }
  }
  return calls;
}

/// Adds the places in one caller.
void add_places(Code& code, const Piece& piece, const std::set<uint64_t>& entries,
                std::set<uint64_t>& places) {
  const Boundaries boundaries(code, piece);
  if (!boundaries.doubt().empty()) return;
  for (const auto& one : piece.instructions) {
    if (one.flow != Flow::kCall || !entries.contains(code.destination(one))) continue;
    const Instruction* next = piece.at(one.end());
    if (next != nullptr && next->probeable && !boundaries.may_be_jumped_to(next->address)) {
      places.insert(next->address);
    }
  }
}

}  // namespace

std::set<uint64_t> find_return_places(Code& code, const Branches& branches, uint64_t entry) {
  std::set<uint64_t> entries{entry}, callers, places;
  const auto calls = find_calls(code, branches, entries);
  if (calls.size() > kMaxCalls) return {};
  for (const uint64_t call : calls) {
    const auto range = code.range_at(call);
    if (range && callers.insert(range->start).second) {
      add_places(code, code.decode(*range), entries, places);
    }
  }
  // A catch handler in a caller's cold part may jump back to one.
  for (const auto& branch : branches.to(places)) places.erase(branch.target);
  return places;
}

}  // namespace readlat::userfunc
