#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "userfunc/capstone.h"
#include "userfunc/instruction.h"
#include "userfunc/x86_length.h"

namespace readlat::userfunc {
namespace {

constexpr uint8_t kLock = 0xf0, kNoTrack = 0x3e, kEscape = 0x0f, kEvex = 0x62;

bool among(unsigned value, std::initializer_list<unsigned> values) {
  return std::ranges::find(values, value) != values.end();
}

/// ud0 and ud1, which Capstone ends before their operand. clang's checks trap with ud1.
bool is_trap_with_operand(Bytes opcode) {
  return opcode[0] == kEscape && among(opcode[1], {0xb9, 0xff});
}

/// An AVX-512 instruction with its own rounding mode. Capstone takes some for a byte longer.
bool has_embedded_rounding(Bytes opcode) {
  return opcode[0] == kEvex && (opcode[3] & 0x10) != 0 && opcode.size() > 5 && opcode[5] >= 0xc0;
}

/// Whether an instruction that Capstone lacks is of a group in which nothing branches: shadow
/// stacks, protection keys, hints, and the three-byte opcodes.
bool never_branches(Bytes opcode) {
  return opcode[0] == kEscape &&
         (among(opcode[1], {0x01, 0x0d, 0x38, 0x3a, 0xa6, 0xa7, 0xae, 0xc7}) ||
          (opcode[1] & 0xf8) == 0x18);
}

Flow flow_of(const cs_insn& raw) {
  switch (raw.id) {
    case X86_INS_RET:
      return Flow::kReturn;
    case X86_INS_CALL:
      return Flow::kCall;
    case X86_INS_JMP:
      return Flow::kJump;
    case X86_INS_NOP:
      return Flow::kPadding;
    case X86_INS_ENDBR64:
      return Flow::kLanding;
    case X86_INS_SYSCALL:
      return Flow::kSystemCall;
    case X86_INS_INT3:
    case X86_INS_HLT:
    case X86_INS_UD2:
      return Flow::kTrap;
    case X86_INS_LOOP:
    case X86_INS_LOOPE:
    case X86_INS_LOOPNE:
    case X86_INS_XBEGIN:
      return Flow::kBranch;
    default:
      break;
  }
  const auto groups = std::span(raw.detail->groups, raw.detail->groups_count);
  return std::ranges::count(groups, X86_GRP_JUMP) != 0 ? Flow::kBranch : Flow::kNext;
}

bool is_register(const cs_x86_op& operand, x86_reg name) {
  return operand.type == X86_OP_REG && operand.reg == name;
}

bool is_on_stack(const cs_x86_op& operand) {
  return operand.type == X86_OP_MEM && among(operand.mem.base, {X86_REG_RSP, X86_REG_RBP});
}

/// A push of a register, or a relative jump. The kernel emulates calls too, but not on a shadow
/// stack.
bool is_emulated(Bytes code) {
  const auto is_push = [](uint8_t byte) { return (byte & 0xf8) == 0x50; };
  return is_push(code[0]) || (code[0] == 0x41 && is_push(code[1])) ||
         among(code[0], {0xe9, 0xeb}) || (code[0] & 0xf0) == 0x70 ||
         (code[0] == kEscape && (code[1] & 0xf0) == 0x80);
}

/// Fills in `harmless` and `grows_stack`, for the instructions that functions mostly start with.
void describe_prologue(unsigned id, const cs_x86_op& to, const cs_x86_op& from,
                       Instruction& result) {
  const auto is_own = [](const cs_x86_op& operand) {
    return operand.type != X86_OP_MEM || operand.mem.base == X86_REG_RIP ||
           (operand.mem.segment == X86_REG_FS && operand.mem.base == X86_REG_INVALID &&
            operand.mem.index == X86_REG_INVALID);
  };
  const bool to_scratch =
      to.type == X86_OP_REG && among(to.reg, {X86_REG_RAX, X86_REG_EAX, X86_REG_R10, X86_REG_R10D,
                                              X86_REG_R11, X86_REG_R11D});
  if (id == X86_INS_SUB && is_register(to, X86_REG_RSP) && from.type == X86_OP_IMM) {
    result.harmless = std::in_range<uint16_t>(from.imm);
    result.grows_stack = static_cast<uint16_t>(from.imm);
  } else if (among(id, {X86_INS_CMP, X86_INS_TEST})) {
    result.harmless = is_own(to) && is_own(from);
  } else if (among(id, {X86_INS_MOV, X86_INS_MOVABS, X86_INS_MOVZX, X86_INS_MOVSX, X86_INS_MOVSXD,
                        X86_INS_LEA, X86_INS_XOR, X86_INS_AND, X86_INS_OR, X86_INS_ADD, X86_INS_SUB,
                        X86_INS_SHL, X86_INS_SHR, X86_INS_SAR})) {
    result.harmless = to_scratch && (id == X86_INS_LEA || is_own(from));
  }
}

/// With -fsanitize=function, clang 14 starts a function with a jump over 6 bytes of data.
bool has_type_signature(Bytes code) {
  constexpr auto kStart = std::to_array<uint8_t>({0xeb, 0x06, 'v', '2'});
  return code.size() > 8 && std::ranges::equal(code.first(kStart.size()), kStart);
}

class X86Decoder {
 public:
  explicit X86Decoder(Capstone& capstone) : capstone_(capstone) {}

  std::optional<Instruction> next(Bytes code, uint64_t address) {
    const X86Outline outline = outline_x86(code);
    if (outline.size == 0) return std::nullopt;
    const Bytes prefixes = code.first(outline.prefixes), opcode = code.subspan(outline.prefixes);
    Instruction result{.address = address, .size = static_cast<uint8_t>(outline.size)};
    result.locked = code[0] == kLock;
    result.probeable = std::ranges::none_of(
        prefixes, [](uint8_t byte) { return among(byte, {0x26, 0x2e, 0x36, kNoTrack, kLock}); });
    if (is_trap_with_operand(opcode)) {
      result.flow = Flow::kTrap;
      result.probeable = false;
      return result;
    }
    const cs_insn* raw = has_embedded_rounding(opcode) ? nullptr : capstone_.decode(code, address);
    if (raw != nullptr && raw->size != outline.size) return std::nullopt;
    if (outline.vector) {
      // Kernels take the opcode for the one-byte opcode of that value. They refuse some, and
      // emulate others as jumps, which corrupts the program. None of them branches.
      result.probeable = false;
      result.skippable = raw != nullptr;  // A probe rests on no length that only one decoder gave.
    } else if (raw != nullptr) {
      describe(*raw, result);
      result.emulated = is_emulated(code);
      if (std::ranges::count(prefixes, kNoTrack) != 0) result.origin = Origin::kSum;
    } else if (!never_branches(opcode)) {
      return std::nullopt;
    }
    return result;
  }

 private:
  Origin origin_of(const cs_x86_op& operand) const {
    if (operand.type == X86_OP_REG) return origins_.at(operand.reg);
    return operand.type == X86_OP_MEM && operand.mem.scale == 8 ? Origin::kIndexed : Origin::kPlain;
  }

  void describe(const cs_insn& raw, Instruction& result) {
    result.flow = flow_of(raw);
    const auto operands = std::span(raw.detail->x86.operands, raw.detail->x86.op_count);
    for (const auto& operand : operands) {
      if (operand.type == X86_OP_MEM && operand.mem.base == X86_REG_RIP) {
        result.reference = result.end() + operand.mem.disp;
      } else if (operand.type == X86_OP_MEM && operand.mem.base == X86_REG_INVALID &&
                 operand.mem.scale == 8) {
        result.table = operand.mem.disp;
      }
    }
    if (result.flow == Flow::kCall || result.is_jump_or_branch()) {
      if (operands.empty()) return;
      if (operands[0].type == X86_OP_IMM) result.target = operands[0].imm;
      result.origin = origin_of(operands[0]);
      if (result.flow == Flow::kCall) origins_.at(X86_REG_RAX) = Origin::kPlain;
    } else if (result.flow == Flow::kTrap) {
      result.probeable = false;
    } else if (result.flow == Flow::kPadding || result.flow == Flow::kLanding) {
      result.skippable = result.harmless = true;
    } else if (result.flow == Flow::kNext && !operands.empty()) {
      describe_data(raw.id, operands.front(), operands.back(), result);
      describe_prologue(raw.id, operands.front(), operands.back(), result);
    }
  }

  void describe_data(unsigned id, const cs_x86_op& to, const cs_x86_op& from, Instruction& result) {
    result.skippable = !among(id, {X86_INS_PUSH, X86_INS_POP, X86_INS_ENTER}) &&
                       !is_register(to, X86_REG_RSP) && !is_register(from, X86_REG_RSP);
    if (id == X86_INS_POP) {
      result.stack_base = StackRegister::kStackPointer;
    } else if (among(id, {X86_INS_MOV, X86_INS_PUSH}) && is_on_stack(from) &&
               from.mem.index == X86_REG_INVALID) {
      result.stack_base = from.mem.base == X86_REG_RSP ? StackRegister::kStackPointer
                                                       : StackRegister::kFramePointer;
      result.stack_offset = static_cast<int32_t>(from.mem.disp);
    }
    if (id == X86_INS_MOV && from.type == X86_OP_IMM) result.reference = from.imm;
    if (among(id, {X86_INS_MOV, X86_INS_XCHG}) && to.type == X86_OP_REG)
      note_move(to, from, result);
    if (to.type != X86_OP_REG || (to.access & CS_AC_WRITE) == 0) return;
    const bool sum = (id == X86_INS_ADD && from.type != X86_OP_IMM) ||
                     (id == X86_INS_LEA && from.mem.index != X86_REG_INVALID);
    origins_.at(to.reg) = sum ? Origin::kSum : id == X86_INS_MOV ? origin_of(from) : Origin::kPlain;
  }

  /// Compilers save the stack pointer around a variable-length array, and that is no switch.
  void note_move(const cs_x86_op& to, const cs_x86_op& from, Instruction& result) {
    const bool saved = from.type == X86_OP_REG ? saved_stack_.at(from.reg) : is_on_stack(from);
    result.replaces_stack = to.reg == X86_REG_RSP && !saved && !is_register(from, X86_REG_RBP);
    saved_stack_.at(to.reg) = saved || is_register(from, X86_REG_RSP);
  }

  Capstone& capstone_;
  std::array<bool, X86_REG_ENDING> saved_stack_{};
  std::array<Origin, X86_REG_ENDING> origins_{};
};

}  // namespace

std::vector<Instruction> decode_x86(Capstone& capstone, Bytes code, uint64_t address) {
  X86Decoder decoder(capstone);
  std::vector<Instruction> instructions;
  for (size_t at = 0; at < code.size(); at = instructions.back().end() - address) {
    const auto instruction = decoder.next(code.subspan(at), address + at);
    if (!instruction) break;
    instructions.push_back(*instruction);
    if (at == 0 && has_type_signature(code)) {
      instructions.push_back({.address = instruction->end(),
                              .size = code[1],
                              .flow = Flow::kTrap,
                              .probeable = false});
    }
  }
  return instructions;
}

}  // namespace readlat::userfunc
