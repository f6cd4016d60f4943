#include "userfunc/code.h"

#include <algorithm>

#include "base/bytes.h"

namespace readlat::userfunc {
namespace {

bool is_computed_jump(const Instruction& one) {
  return one.flow == Flow::kJump && one.target == 0 && one.reference == 0;
}

/// Whether some code follows a jump or a return, and no direct jump or exception leads to it.
bool has_orphans(Code& code, const Piece& piece) {
  std::set<uint64_t> targets;
  for (const auto& one : piece.instructions) targets.insert(one.target);
  for (const auto& site : code.frames().call_sites(piece.range.start)) {
    targets.insert(site.landing_pad);
  }
  bool reached = true;
  for (const auto& one : piece.instructions) {
    reached = reached || targets.contains(one.address);
    if (one.flow == Flow::kPadding || one.flow == Flow::kTrap) continue;
    if (!reached) return true;
    reached = one.flow != Flow::kJump && one.flow != Flow::kReturn;
  }
  return false;
}

/// Whether `address` may be in a separate part of a function: "f.cold", or a part with no name.
bool is_in_part(Code& code, uint64_t address) {
  const auto* symbol = code.file().symbols().at(address);
  if (symbol != nullptr) return symbol->name.find(".cold") != symbol->name.npos;
  return code.range_at(address).value_or(Range{}).start == address;
}

/// Adds the targets of a table of addresses, or of 32-bit distances from the table, and returns
/// whether any is in the function. Its length is not known, so it is read while it leads to code.
template <class Line>
bool read_table(Code& code, Piece& piece, Range table) {
  const auto bytes = code.file().image().read(table.start, table.end - table.start);
  // A table of addresses may as well be one of other functions.
  bool may_lead_to_parts = sizeof(Line) < sizeof(uint64_t);
  bool found = false;
  for (size_t at = 0; at + sizeof(Line) <= bytes.size(); at += sizeof(Line)) {
    const auto line = load_unaligned<Line>(bytes, at);
    const uint64_t target = sizeof line == sizeof target ? line : table.start + line;
    if (!code.is_code(target)) break;
    const bool inside = piece.range.contains(target);
    may_lead_to_parts = may_lead_to_parts && (inside || is_in_part(code, target));
    found |= inside || may_lead_to_parts;
    (inside || may_lead_to_parts ? piece.cases : piece.far_cases).insert(target);
  }
  return found;
}

/// Tries all the data that the piece refers to as a table, and returns how many it found.
size_t read_tables(Code& code, Piece& piece) {
  constexpr uint64_t kLongestTable = 32 << 10;
  std::set<uint64_t> starts;
  for (const auto& one : piece.instructions) {
    for (const uint64_t address : {one.reference, one.table}) {
      if (address != 0 && address % 4 == 0 && !code.is_code(address)) starts.insert(address);
    }
  }
  size_t count = 0;
  for (const uint64_t start : starts) {
    const auto next = starts.upper_bound(start);
    const Range table{start, std::min(start + kLongestTable, next != starts.end() ? *next : ~0UL)};
    if (read_table<int32_t>(code, piece, table) || read_table<uint64_t>(code, piece, table))
      ++count;
  }
  return count;
}

}  // namespace

// Taking a switch for a tail call, or the reverse, loses calls, which are counted. It gives no
// wrong time: a call ends only where the stack pointer and the return address are those of its
// entry.
void find_switches(Code& code, Piece& piece) {
  auto& all = piece.instructions;
  if (std::ranges::none_of(all, is_computed_jump)) return;
  const bool orphans = has_orphans(code, piece);
  // A cold part, which nearly always has calls, is entered from the rest of its function.
  const bool orphans_explained = std::ranges::any_of(all, [](const Instruction& one) {
    return one.flow == Flow::kCall || (is_computed_jump(one) && one.origin != Origin::kPlain);
  });
  size_t switches = 0;
  for (auto& jump : all) {
    if (!is_computed_jump(jump)) continue;
    const auto stack = code.frames().entry_stack(jump.address);
    if (jump.origin == Origin::kSum || (stack && !stack->is_current()) ||
        (orphans && (jump.origin == Origin::kIndexed || !orphans_explained))) {
      jump.flow = Flow::kSwitch;
      ++switches;
    }
  }
  piece.cases_known = switches == 0 || read_tables(code, piece) >= switches;
}

}  // namespace readlat::userfunc
