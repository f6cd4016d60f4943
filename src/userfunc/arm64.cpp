// Every instruction is one word, and the few that matter are told by a mask. Capstone 4 would stop
// at the first atomic, SVE or pointer authentication instruction.

#include <array>

#include "base/bytes.h"
#include "userfunc/instruction.h"

namespace readlat::userfunc {
namespace {

constexpr unsigned kFrame = 29, kLink = 30, kStack = 31;

struct Word {
  uint32_t bits;

  bool is(uint32_t mask, uint32_t value) const { return (bits & mask) == value; }
  unsigned field(unsigned low, unsigned width) const { return bits >> low & ((1U << width) - 1); }
  int64_t signed_field(unsigned low, unsigned width) const {
    return static_cast<int32_t>(bits << (32 - low - width)) >> (32 - width);
  }
  unsigned destination() const { return field(0, 5); }
  unsigned source() const { return field(5, 5); }
};

class Arm64Decoder {
 public:
  Instruction next(Word word, uint64_t address) {
    Instruction result{.address = address, .size = 4};
    if (word.is(0x1c000000, 0x14000000)) {
      describe_control(word, result);
      if (result.flow == Flow::kCall) origins_.at(0) = Origin::kPlain;
    } else if (word.is(0xffff0000, 0)) {
      result.flow = Flow::kTrap;
      result.probeable = false;
    } else {
      describe_data(word, result);
    }
    return result;
  }

 private:
  void describe_control(Word word, Instruction& result) const {
    const auto branch = [&](Flow flow, unsigned low, unsigned width) {
      result.flow = flow;
      result.target = result.address + word.signed_field(low, width) * 4;
    };
    if (word.is(0x7c000000, 0x14000000)) {  // b, bl
      branch(word.field(31, 1) != 0 ? Flow::kCall : Flow::kJump, 0, 26);
    } else if (word.is(0xff000000, 0x54000000) || word.is(0x7e000000, 0x34000000)) {  // b.eq, cbz
      branch(Flow::kBranch, 5, 19);
    } else if (word.is(0x7e000000, 0x36000000)) {  // tbz
      branch(Flow::kBranch, 5, 14);
    } else if (word.is(0xfe9f0000, 0xd61f0000)) {  // br, blr, ret
      constexpr std::array kFlows{Flow::kJump, Flow::kCall, Flow::kReturn, Flow::kTrap};
      result.flow = kFlows.at(word.field(21, 2));
      result.origin = origins_.at(word.source());
      result.probeable = word.field(11, 1) == 0;  // The kernel does not simulate retaa or braa.
    } else if (word.is(0xff000000, 0xd4000000)) {
      result.flow = word.is(0xffe0001f, 0xd4000001) ? Flow::kSystemCall : Flow::kTrap;
      result.probeable = false;
    } else if (word.is(0xffffff3f, 0xd503241f)) {
      result.flow = Flow::kLanding;
      result.skippable = true;
    } else if (word.bits == 0xd503201f) {
      result.flow = Flow::kPadding;
      result.skippable = true;
    } else {
      result.reads_link_register = word.bits == 0xd50320ff;  // xpaclri
      result.probeable = !word.is(0xfff00000, 0xd5100000);   // msr
    }
  }

  void describe_data(Word word, Instruction& result) {
    const unsigned to = word.destination();
    const unsigned from = word.source();
    uint64_t page = 0;
    Origin origin = Origin::kPlain;
    if (word.is(0x1f000000, 0x10000000)) {  // adr, adrp
      const int64_t distance = word.signed_field(5, 19) * 4 + word.field(29, 2);
      if (word.field(31, 1) != 0) {
        page = (result.address & ~uint64_t{0xfff}) + distance * 4096;
      } else {
        result.reference = result.address + distance;
      }
    } else if (word.is(0xffc00000, 0x91000000)) {  // add with a constant, mov to or from sp
      if (pages_.at(from) != 0) result.reference = pages_.at(from) + word.field(10, 12);
      const bool saved = from == kStack || from == kFrame || saved_stack_.at(from);
      result.replaces_stack = to == kStack && !saved;
      saved_stack_.at(to) = saved;
    } else if (word.is(0xffc00000, 0xf9400000)) {  // ldr with a constant
      saved_stack_.at(to) = from == kStack || from == kFrame;
      if (pages_.at(from) != 0) result.reference = pages_.at(from) + word.field(10, 12) * 8;
    } else if (word.is(0xffe00c00, 0xf8600800)) {  // ldr with an index
      origin = Origin::kIndexed;
    } else if (word.is(0xff000000, 0x8b000000)) {  // add of two registers
      origin = Origin::kSum;
    } else if (word.is(0xffe0ffe0, 0xaa0003e0)) {  // mov
      result.reads_link_register = word.field(16, 5) == kLink;
      origin = origins_.at(word.field(16, 5));
    } else if (word.is(0x3f000000, 0x08000000)) {
      // The kernel refuses exclusive accesses, and a probe after one would make it fail forever.
      result.probeable = word.field(23, 1) != 0;
    }
    pages_.at(to) = page;
    origins_.at(to) = origin;
  }

  std::array<uint64_t, 32> pages_{};
  std::array<bool, 32> saved_stack_{};
  std::array<Origin, 32> origins_{};
};

}  // namespace

std::vector<Instruction> decode_arm64(Bytes code, uint64_t address) {
  Arm64Decoder decoder;
  std::vector<Instruction> instructions;
  for (size_t at = 0; at + sizeof(Word) <= code.size(); at += sizeof(Word)) {
    instructions.push_back(decoder.next(load_unaligned<Word>(code, at), address + at));
  }
  return instructions;
}

}  // namespace readlat::userfunc
