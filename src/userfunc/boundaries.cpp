#include "userfunc/boundaries.h"

#include <fmt/core.h>

#include <algorithm>

namespace readlat::userfunc {

std::string cannot_decode(uint64_t address) {
  return fmt::format("the code at {:#x} cannot be decoded", address);
}

Boundaries::Boundaries(Code& code, const Piece& piece) : code_(code), piece_(piece) {
  add_symbols();
  add_rows();
  for (const auto& site : code.frames().call_sites(piece.range.start)) {
    if (site.landing_pad != 0) landing_pads_.insert(site.landing_pad);
    add(site.landing_pad, "an exception's landing pad");
    add(site.range.start, "the start of a call site");
    add(site.range.end, "the end of a call site");
  }
  destinations_.insert(landing_pads_.begin(), landing_pads_.end());
  for (const auto& one : piece.instructions) {
    add(one.target, "the target of a jump");
    for (const uint64_t address : {one.target, one.reference}) {
      if (piece.range.contains(address)) destinations_.insert(address);
    }
  }
  doubt_ = find_doubt();
}

void Boundaries::add(uint64_t address, const char* what) {
  if (piece_.range.contains(address)) known_.emplace(address, what);
}

void Boundaries::add_symbols() {
  const auto& all = code_.file().symbols().functions();
  auto symbol = std::ranges::lower_bound(all, piece_.range.start, {}, &symbols::Symbol::address);
  for (; symbol != all.end() && piece_.range.contains(symbol->address); ++symbol) {
    add(symbol->address, "a symbol");
    destinations_.insert(symbol->address);
  }
}

void Boundaries::add_rows() {
  bool has_frame = false;
  for (uint64_t address = piece_.range.start; address < piece_.range.end;) {
    const auto row = code_.frames().row_at(address);
    if (!row || row->end <= address) return;
    described_ = true;
    epilogues_described_ |= has_frame && row->stack.is_current();
    has_frame |= !row->stack.is_current();
    address = row->end;
    add(address, "a row of the call frame information");
  }
}

std::string Boundaries::find_doubt() const {
  const auto& all = piece_.instructions;
  const uint64_t decoded_end = all.empty() ? piece_.range.start : all.back().end();
  for (const auto& [address, what] : known_) {
    if (address < decoded_end && piece_.at(address) == nullptr) {
      return fmt::format("{} with certainty: it is {}, but seems to be inside an instruction",
                         cannot_decode(address), what);
    }
  }
  // Only the simplest assembly may keep data after its code.
  const bool all_code = described_ || std::ranges::any_of(all, [](const Instruction& one) {
                          return one.flow == Flow::kCall || one.flow == Flow::kSwitch;
                        });
  return all_code && !piece_.complete() ? cannot_decode(decoded_end) : "";
}

std::string Boundaries::doubt_about_stack(const Instruction& exit) const {
  const auto stack = epilogues_described_ ? code_.frames().entry_stack(exit.address) : std::nullopt;
  if (!stack || stack->is_current()) return "";
  return cannot_decode(exit.address) +
         " with certainty: it seems to return, but the call frame information says otherwise";
}

bool Boundaries::is_followed_by_orphan(const Instruction& exit) const {
  const Instruction* next = piece_.at(exit.end());
  if (!described_ || next == nullptr || exit.thunk) return false;
  if (next->flow == Flow::kPadding || next->flow == Flow::kTrap || next->flow == Flow::kLanding) {
    return false;
  }
  return !known_.contains(next->address) && !may_be_jumped_to(next->address);
}

bool Boundaries::may_be_jumped_to(uint64_t address) const {
  return !piece_.cases_known || piece_.cases.contains(address) || destinations_.contains(address);
}

}  // namespace readlat::userfunc
