#include "userfunc/exits.h"

#include <fmt/core.h>

#include <algorithm>

#include "userfunc/boundaries.h"

namespace readlat::userfunc {
namespace {

/// Beyond this, the probes on other functions' returns would cost more than the answer is worth.
constexpr size_t kMostPieces = 128;
constexpr uint64_t kWidestPadding = 64;

struct CheckedPiece : Piece {
  CheckedPiece(Code& code, Range bounds) : Piece(code.decode(bounds)), boundaries(code, *this) {}

  Boundaries boundaries;
};

/// Follows the flow of control. A probe is a byte written into the code, so it must never land in
/// data or in the middle of an instruction: whatever does not fit is a problem.
class ExitSearch {
 public:
  ExitSearch(Code& code, bool hand_written) : code_(code), hand_written_(hand_written) {}

  Exits run(uint64_t entry, const std::vector<uint64_t>& cold) && {
    pending_ = cold;
    pending_.push_back(entry);
    for (const uint64_t address : pending_) {
      const auto* piece = piece_at(address);
      if (piece == nullptr) continue;
      own_.insert(piece);
      exits_.in_doubt |= !piece->boundaries.doubt().empty();
    }
    while (!pending_.empty() && exits_.problem.empty()) {
      const uint64_t address = pending_.back();
      pending_.pop_back();
      if (seen_.insert(address).second) visit(address);
    }
    for (const auto& [address, shared] : exits_.points) {
      if (exits_.problem.empty()) check_point(address);
    }
    return std::move(exits_);
  }

 private:
  const CheckedPiece* piece_at(uint64_t address) {
    const auto after = pieces_.upper_bound(address);
    if (after != pieces_.begin() && std::prev(after)->second.range.contains(address)) {
      return &std::prev(after)->second;
    }
    const auto range = code_.range_at(address);
    if (!range) return nullptr;
    if (pieces_.size() == kMostPieces) exits_.problem = "its tail calls lead to too many functions";
    return &pieces_.try_emplace(range->start, code_, *range).first->second;
  }

  void visit(uint64_t address) {
    const auto* piece = piece_at(address);
    const Instruction* one = piece != nullptr ? piece->at(address) : nullptr;
    if (piece != nullptr && !piece->boundaries.doubt().empty()) {
      exits_.problem = piece->boundaries.doubt();
      return;
    }
    if (one == nullptr) {
      exits_.problem = cannot_decode(address);
      return;
    }
    note_return_address(*one);
    if (one->flow == Flow::kCall || one->flow == Flow::kSwitch) visit_side_entries(*piece);
    if (one->flow == Flow::kJump || one->flow == Flow::kBranch) jump(*piece, *one);
    if (one->flow == Flow::kReturn) add_point(*piece, *one);
    if (one->flow != Flow::kJump && one->flow != Flow::kSwitch && one->flow != Flow::kReturn &&
        one->flow != Flow::kTrap) {
      go_on(*piece, *one);
    }
  }

  /// Where a switch, or an exception on its way out of a call, may arrive.
  void visit_side_entries(const CheckedPiece& piece) {
    if (!swept_.insert(&piece).second) return;
    std::ranges::copy(piece.boundaries.landing_pads(), std::back_inserter(pending_));
    for (const auto& one : piece.instructions) {
      if (piece.cases_known ? piece.cases.contains(one.address) : one.flow != Flow::kPadding) {
        pending_.push_back(one.address);
      }
    }
  }

  void check_point(uint64_t address) {
    const auto& piece = *piece_at(address);
    const Instruction& exit = *piece.at(address);
    exits_.problem = piece.boundaries.doubt_about_stack(exit);
    if (!hand_written_ && !seen_.contains(exit.end()) &&
        piece.boundaries.is_followed_by_orphan(exit)) {
      exits_.problem = cannot_decode(exit.end()) + " with certainty: nothing seems to lead there";
    }
  }

  void go_on(const Piece& piece, const Instruction& one) {
    if (one.end() < piece.range.end) return pending_.push_back(one.end());
    // Assembly may run on into the next function. Compiled code ends so only if it cannot get here.
    if (swept_.contains(&piece)) return;
    for (uint64_t next = one.end(); next < one.end() + kWidestPadding; ++next) {
      if (code_.range_at(next)) return pending_.push_back(next);
    }
  }

  void jump(const Piece& piece, const Instruction& one) {
    // Compilers put the label of a case that cannot happen at the function's end.
    if (one.target == piece.range.end && !code_.range_at(one.target)) return;
    if (own_.contains(&piece) && one.import.empty()) exits_.jump_targets.insert(one.target);
    // If another file overrides the name, the call never gets to these returns and counts as lost.
    if (const auto local = code_.exported(one.import)) return pending_.push_back(*local);
    if (!one.import.empty()) exits_.foreign.insert(one.import);
    // A conditional jump may not be taken, so its probe goes in the stub that it leads to.
    if (one.target != 0 && (one.import.empty() || one.flow == Flow::kBranch)) {
      return pending_.push_back(one.target);
    }
    exits_.jumps_away.insert(one.address);
    add_point(piece, one);
  }

  void add_point(const Piece& piece, const Instruction& one) {
    exits_.points.emplace(one.address, !own_.contains(&piece));
    if (!one.probeable) {
      exits_.problem = fmt::format("the kernel cannot probe the return at {:#x}", one.address);
    }
  }

  void note_return_address(const Instruction& one) {
    if (one.reads_link_register) exits_.reads_return_address = true;
    if (one.stack_base == StackRegister::kNone || one.stack_offset < 0) return;
    const auto stack = code_.frames().entry_stack(one.address);
    if (stack && stack->base == one.stack_base && stack->offset == one.stack_offset) {
      exits_.reads_return_address = true;
    }
  }

  Code& code_;
  bool hand_written_;
  Exits exits_;
  std::map<uint64_t, CheckedPiece> pieces_;
  std::set<const Piece*> own_;
  std::set<const Piece*> swept_;
  std::set<uint64_t> seen_;
  std::vector<uint64_t> pending_;
};

}  // namespace

Exits find_exits(Code& code, uint64_t entry, const std::vector<uint64_t>& cold, bool hand_written) {
  return ExitSearch(code, hand_written).run(entry, cold);
}

}  // namespace readlat::userfunc
