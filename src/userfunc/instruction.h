#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace readlat::userfunc {

struct Range {
  uint64_t start = 0;
  uint64_t end = 0;

  bool contains(uint64_t address) const { return address >= start && address < end; }
};

enum class Flow : uint8_t {
  kNext,
  kPadding,
  /// endbr64 or bti: it only marks a place at which an indirect branch may arrive.
  kLanding,
  kSystemCall,
  kCall,
  kJump,
  kBranch,
  /// An indirect jump that stays in its function.
  kSwitch,
  kReturn,
  kTrap,
};

/// Where an indirect jump got its target, which tells a switch from a tail call.
enum class Origin : uint8_t { kPlain, kIndexed, kSum };

enum class StackRegister : uint8_t { kNone, kStackPointer, kFramePointer };

/// What the search for returns needs to know of one instruction, on any processor.
struct Instruction {
  uint64_t address = 0;
  /// Where a call, jump or branch leads; 0 if it is indirect.
  uint64_t target = 0;
  /// An address that the instruction computes, or a fixed one from which it loads.
  uint64_t reference = 0;
  /// The fixed address of an array of pointers that it indexes.
  uint64_t table = 0;
  /// The name by which the loader finds the target. Code::decode() fills it in.
  std::string_view import;
  /// It loads from `stack_base` + `stack_offset`.
  int32_t stack_offset = 0;
  StackRegister stack_base = StackRegister::kNone;
  uint8_t size = 0;
  Flow flow = Flow::kNext;
  Origin origin = Origin::kPlain;
  /// Every kernel takes a uprobe here, and carries the instruction out rightly.
  bool probeable = true;
  /// A function's entry probe may be moved past this instruction.
  bool skippable = false;
  /// At a uprobe, every kernel emulates it. The others are stepped over, which takes a second trap.
  bool emulated = false;
  /// It touches no memory of the caller's, and leaves every argument as it is.
  bool harmless = false;
  /// What a harmless one takes from the stack pointer.
  uint16_t grows_stack = 0;
  bool locked = false;
  /// It is, or leads to, a thunk, and `flow` is what the thunk does.
  bool thunk = false;
  /// It gives the stack pointer a value that the function did not save from it.
  bool replaces_stack = false;
  bool reads_link_register = false;

  uint64_t end() const { return address + size; }
  bool is_jump_or_branch() const { return flow == Flow::kJump || flow == Flow::kBranch; }
};

using Bytes = std::span<const uint8_t>;

constexpr size_t kLongestInstruction = 15;

/// The length of the first instruction of `code`, for the processor that readlat runs on. It is 0
/// if `code` does not start with a whole instruction.
size_t instruction_length(Bytes code);

class Capstone;

/// These decode `code`, which lies at `address`, up to the first thing that is not surely an
/// instruction.
std::vector<Instruction> decode_x86(Capstone& capstone, Bytes code, uint64_t address);
std::vector<Instruction> decode_arm64(Bytes code, uint64_t address);

}  // namespace readlat::userfunc
