#include "userfunc/exits.h"

#include <fmt/core.h>

#include <algorithm>

#include "userfunc/boundaries.h"

namespace readlat::userfunc {
namespace {

/// Beyond this, the probes on other functions' returns would cost more than the answer is worth.
constexpr size_t kMaxPieces = 128;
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
      if (pending_.empty()) add_far_cases();
    }
    for (const auto& [address, shared] : exits_.points) {
      if (exits_.problem.empty()) check_point(address);
    }
    if (exits_.problem.empty() && calls_) add_handovers();
    return std::move(exits_);
  }

 private:
  const CheckedPiece* decoded_piece_at(uint64_t address) const {
    const auto after = pieces_.upper_bound(address);
    if (after == pieces_.begin()) return nullptr;
    const CheckedPiece& piece = std::prev(after)->second;
    return piece.range.contains(address) ? &piece : nullptr;
  }

  const CheckedPiece* piece_at(uint64_t address) {
    if (const auto* piece = decoded_piece_at(address)) return piece;
    const auto range = code_.range_at(address);
    if (!range) return nullptr;
    if (pieces_.size() == kMaxPieces) exits_.problem = "its tail calls lead to too many functions";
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
    calls_ |= one->flow == Flow::kCall;
    if (one->flow == Flow::kCall || one->flow == Flow::kSwitch) visit_side_entries(*piece);
    if (one->is_jump_or_branch()) jump(*piece, *one);
    if (one->flow == Flow::kReturn) add_point(*piece, *one);
    if (one->flow != Flow::kJump && one->flow != Flow::kSwitch && one->flow != Flow::kReturn &&
        one->flow != Flow::kTrap) {
      go_on(*piece, *one);
    }
  }

  /// Where a switch, a label's address, or an exception on its way out of a call may lead.
  void visit_side_entries(const CheckedPiece& piece) {
    if (!swept_.insert(&piece).second) return;
    std::ranges::copy(piece.boundaries.landing_pads(), std::back_inserter(pending_));
    side_entries_.insert(piece.cases.begin(), piece.cases.end());
    side_entries_.insert(piece.far_cases.begin(), piece.far_cases.end());
    for (const uint64_t address : piece.cases) add_possible_entry(piece_at(address), address);
    for (const auto& one : piece.instructions) {
      if (piece.range.contains(one.reference)) add_possible_entry(&piece, one.reference);
      if (!piece.cases_known && one.flow != Flow::kPadding) pending_.push_back(one.address);
    }
  }

  /// A switch may lead into any part of the function that has been found in another way.
  void add_far_cases() {
    for (const auto& [start, piece] : pieces_) {
      for (const uint64_t address : piece.far_cases) {
        add_possible_entry(decoded_piece_at(address), address);
      }
    }
  }

  /// It may be a wrong guess, so it proves nothing if no instruction starts there.
  void add_possible_entry(const Piece* piece, uint64_t address) {
    if (piece != nullptr && piece->at(address) != nullptr && !seen_.contains(address)) {
      pending_.push_back(address);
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
      if (!code_.range_at(next)) continue;
      side_entries_.insert(next);
      return pending_.push_back(next);
    }
  }

  /// Compilers put the label of a case that cannot happen just after the function.
  bool is_past_the_end(uint64_t address) const {
    return decoded_piece_at(address - 1) != nullptr && !code_.range_at(address);
  }

  void jump(const Piece& piece, const Instruction& one) {
    if (is_past_the_end(one.target)) return;
    if (own_.contains(&piece) && one.import.empty()) exits_.jump_targets.insert(one.target);
    // If another file overrides the name, the call never gets to these returns and counts as lost.
    if (const auto local = code_.exported(one.import)) return follow(one, *local);
    if (!one.import.empty()) exits_.foreign.insert(one.import);
    // A conditional jump may not be taken, so its probe goes in the stub that it leads to.
    if (one.target != 0 && (one.import.empty() || one.flow == Flow::kBranch)) {
      return follow(one, one.target);
    }
    exits_.jumps_away.insert(one.address);
    add_point(piece, one);
  }

  void follow(const Instruction& jump, uint64_t target) {
    jumps_to_[target].push_back(&jump);
    pending_.push_back(target);
  }

  /// Whether the jumps that were followed are the only way to the start of another function. A
  /// nameless cold part that only throws is none.
  bool is_tail_callee(uint64_t address) {
    const auto* piece = decoded_piece_at(address);
    if (piece == nullptr || own_.contains(piece) || piece->range.start != address) return false;
    const auto stack = code_.frames().entry_stack(address);
    const auto may_end = [](const Instruction& one) {
      return one.flow == Flow::kReturn || one.flow == Flow::kJump;
    };
    return (!stack || stack->is_current()) && piece->at(address)->probeable &&
           !side_entries_.contains(address) && std::ranges::any_of(piece->instructions, may_end);
  }

  /// Whether a call that has got to `start` can get there again.
  bool is_on_cycle(uint64_t start) const {
    std::set<const Piece*> reached{decoded_piece_at(start)};
    for (size_t before = 0; before != reached.size();) {
      before = reached.size();
      for (const auto& [target, jumps] : jumps_to_) {
        const auto is_reached = [&](auto* jump) {
          return reached.contains(decoded_piece_at(jump->address));
        };
        if (std::ranges::none_of(jumps, is_reached)) continue;
        if (target == start) return true;
        reached.insert(decoded_piece_at(target));
      }
    }
    return false;
  }

  /// A probe on a branch is also hit each time that it is not taken.
  bool may_repeat(const Instruction& jump) const {
    const Piece& piece = *decoded_piece_at(jump.address);
    const auto goes_back = [&](const Instruction& one) {
      return one.flow == Flow::kSwitch ||
             (one.is_jump_or_branch() && piece.range.contains(one.target) &&
              one.target <= one.address);
    };
    return jump.flow == Flow::kBranch && std::ranges::any_of(piece.instructions, goes_back);
  }

  /// A probe in a loop would add more time than the call takes, so loops get none.
  void add_handovers() {
    const auto takes_probe = [&](const Instruction* jump) {
      return jump->probeable && !may_repeat(*jump);
    };
    for (const auto& [target, jumps] : jumps_to_) {
      if (!is_tail_callee(target) || !std::ranges::all_of(jumps, takes_probe) ||
          is_on_cycle(target))
        continue;
      exits_.arrivals.insert(target);
      for (const Instruction* jump : jumps) exits_.handovers.insert(jump->address);
    }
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
  std::map<uint64_t, std::vector<const Instruction*>> jumps_to_;
  /// Where a switch may lead, or assembly may run on into the next function.
  std::set<uint64_t> side_entries_;
  bool calls_ = false;
  std::vector<uint64_t> pending_;
};

}  // namespace

Exits find_exits(Code& code, uint64_t entry, const std::vector<uint64_t>& cold, bool hand_written) {
  return ExitSearch(code, hand_written).run(entry, cold);
}

}  // namespace readlat::userfunc
