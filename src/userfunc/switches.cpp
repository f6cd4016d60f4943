#include "userfunc/switches.h"

#include <algorithm>
#include <cstring>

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

/// The targets in the piece of a table of addresses, or of 32-bit distances from the table. Its
/// length is not known, so it is read for as long as it leads to code.
template <class Line>
std::vector<uint64_t> read_table(Code& code, const Piece& piece, Range table) {
  const auto bytes = code.file().image().read(table.start, table.end - table.start);
  std::vector<uint64_t> targets;
  for (size_t at = 0; at + sizeof(Line) <= bytes.size(); at += sizeof(Line)) {
    Line line = 0;
    std::memcpy(&line, &bytes[at], sizeof line);
    const uint64_t target = sizeof line == sizeof target ? line : table.start + line;
    if (!code.is_code(target)) break;
    if (piece.range.contains(target)) targets.push_back(target);
  }
  return targets;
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
    auto targets = read_table<int32_t>(code, piece, table);
    if (targets.empty()) targets = read_table<uint64_t>(code, piece, table);
    if (!targets.empty()) ++count;
    piece.cases.insert(targets.begin(), targets.end());
  }
  return count;
}

}  // namespace

// Either mistake loses calls, which are counted, and neither gives a wrong time: a call ends only
// where the stack pointer and the return address are those of its entry.
void find_switches(Code& code, Piece& piece) {
  auto& all = piece.instructions;
  if (std::ranges::none_of(all, is_computed_jump)) return;
  const bool orphans = has_orphans(code, piece);
  const bool orphans_explained = std::ranges::any_of(all, [](const Instruction& one) {
    return is_computed_jump(one) && one.origin != Origin::kPlain;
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
