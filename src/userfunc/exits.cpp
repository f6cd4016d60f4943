#include "userfunc/exits.h"

#include <fmt/core.h>

#include <algorithm>

namespace readlat::userfunc {
namespace {

/// Beyond this, the probes on other functions' returns would cost more than the answer is worth.
constexpr size_t kMostPieces = 128;
constexpr uint64_t kWidestPadding = 64;

/// Follows the flow of control. A probe is a byte written into the code, so it must never land in
/// data or in the middle of an instruction: whatever does not fit is a problem.
class ExitSearch {
 public:
  explicit ExitSearch(Code& code) : code_(code) {}

  Exits run(uint64_t entry, const std::vector<uint64_t>& cold) && {
    pending_ = cold;
    pending_.push_back(entry);
    for (const uint64_t address : pending_) {
      if (const Piece* piece = piece_at(address)) own_.insert(piece);
    }
    while (!pending_.empty() && exits_.problem.empty()) {
      const uint64_t address = pending_.back();
      pending_.pop_back();
      if (seen_.insert(address).second) visit(address);
    }
    return std::move(exits_);
  }

 private:
  const Piece* piece_at(uint64_t address) {
    const auto after = pieces_.upper_bound(address);
    if (after != pieces_.begin() && std::prev(after)->second.range.contains(address)) {
      return &std::prev(after)->second;
    }
    const auto range = code_.range_at(address);
    if (!range) return nullptr;
    if (pieces_.size() == kMostPieces) exits_.problem = "its tail calls lead to too many functions";
    return &pieces_.try_emplace(range->start, code_.decode(*range)).first->second;
  }

  void undecodable(uint64_t address) {
    exits_.problem = fmt::format("the code at {:#x} cannot be decoded", address);
  }

  void visit(uint64_t address) {
    const Piece* piece = piece_at(address);
    const Instruction* one = piece != nullptr ? piece->at(address) : nullptr;
    if (one == nullptr) return undecodable(address);
    note_return_address(*one);
    if (one->flow == Flow::kCall || one->flow == Flow::kSwitch) visit_all(*piece);
    if (one->flow == Flow::kJump || one->flow == Flow::kBranch) jump(*piece, *one);
    if (one->flow == Flow::kReturn) {
      exits_.returns = true;
      add_point(*piece, *one);
    }
    if (one->flow != Flow::kJump && one->flow != Flow::kSwitch && one->flow != Flow::kReturn &&
        one->flow != Flow::kTrap) {
      go_on(*piece, *one);
    }
  }

  /// A switch, or an exception on its way out of a call, may arrive anywhere in the piece.
  void visit_all(const Piece& piece) {
    if (!swept_.insert(&piece).second) return;
    if (!piece.complete()) return undecodable(piece.instructions.back().end());
    for (const auto& one : piece.instructions) {
      if (one.flow != Flow::kPadding) pending_.push_back(one.address);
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
  Exits exits_;
  std::map<uint64_t, Piece> pieces_;
  std::set<const Piece*> own_;
  std::set<const Piece*> swept_;
  std::set<uint64_t> seen_;
  std::vector<uint64_t> pending_;
};

}  // namespace

Exits find_exits(Code& code, uint64_t entry, const std::vector<uint64_t>& cold) {
  return ExitSearch(code).run(entry, cold);
}

}  // namespace readlat::userfunc
