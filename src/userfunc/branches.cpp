#include "userfunc/branches.h"

#include <bitset>

#include "base/bytes.h"

namespace readlat::userfunc {

Branches::Branches(Code& code) : code_(code) {
  constexpr uint64_t kChunk = 16 << 10, kOverlap = 8;
  const auto& image = code.file().image();
  for (const Range& section : code.sections()) base_ = std::min(base_, section.start);
  for (const Range& section : code.sections()) {
    // A branch to a stub is listed as one to where the stub leads.
    if (code.is_stub(section.start)) continue;
    for (uint64_t address = section.start; address < section.end; address += kChunk) {
      const size_t count = std::min(kChunk, section.end - address);
      auto bytes = image.read(address, count + kOverlap);
      if (bytes.empty()) break;
      bytes.resize(count + kOverlap);
      if (code.is_x86()) {
        scan_x86(bytes, address, count);
      } else {
        scan_arm64(Bytes(bytes).first(count), address);
      }
    }
  }
}

void Branches::scan_x86(Bytes bytes, uint64_t address, size_t count) {
  for (size_t at = 0; at < count; ++at) {
    const uint8_t first = bytes[at], second = bytes[at + 1];
    // Where the 32-bit distance leads that follows an opcode of this size.
    const auto operand = [&](size_t opcode_size) {
      const auto distance = load_unaligned<int32_t>(bytes, at + opcode_size);
      return address + at + opcode_size + sizeof distance + distance;
    };
    if (first == 0xe8 || first == 0xe9) {  // call, jmp
      add(address + at, operand(1), first == 0xe8);
    } else if (first == 0x0f && (second & 0xf0) == 0x80) {  // a conditional jump
      add(address + at, operand(2), false);
    } else if (first == 0xff && (second == 0x15 || second == 0x25)) {  // call or jmp [rip + ...]
      add(address + at, code_.function_in_slot(operand(2)), second == 0x15);
    }
  }
}

void Branches::scan_arm64(Bytes bytes, uint64_t address) {
  for (const auto& one : decode_arm64(bytes, address)) {
    add(one.address, one.target, one.flow == Flow::kCall);
  }
}

void Branches::add(uint64_t address, uint64_t target, bool is_call) {
  if (code_.is_stub(target)) target = code_.function_of_stub(target);
  if (!code_.is_code(target) || std::max(address, target) - base_ > INT32_MAX) return;
  all_.push_back({static_cast<uint32_t>(address - base_) & INT32_MAX, is_call,
                  static_cast<uint32_t>(target - base_)});
}

std::vector<Branches::Branch> Branches::to(const std::set<uint64_t>& targets) const {
  std::bitset<1 << 14> sieve;  // It spares nearly every look-up in the set.
  for (const uint64_t target : targets) sieve.set((target - base_) % sieve.size());
  std::vector<Branch> found;
  for (const Packed& one : all_) {
    if (sieve[one.target % sieve.size()] && targets.contains(base_ + one.target)) {
      found.push_back({base_ + one.address, base_ + one.target, one.is_call != 0});
    }
  }
  if (!code_.is_x86()) return found;
  for (const uint64_t target : targets) add_short_jumps(target, found);
  return found;
}

// Two-byte jumps are too many to keep, but reach only so far, so they are looked for on demand.
void Branches::add_short_jumps(uint64_t target, std::vector<Branch>& found) const {
  constexpr uint64_t kFarthest = 130;
  const uint64_t start = std::max(target, base_ + kFarthest) - kFarthest;
  const auto bytes = code_.file().image().read(start, 2 * kFarthest);
  for (size_t at = 0; at + 1 < bytes.size(); ++at) {
    if (bytes[at] == 0xeb && start + at + 2 + static_cast<int8_t>(bytes[at + 1]) == target) {
      found.push_back({start + at, target, false});
    }
  }
}

}  // namespace readlat::userfunc
