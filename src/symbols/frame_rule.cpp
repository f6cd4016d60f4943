#include "symbols/frame_rule.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "base/bytes.h"

namespace readlat::symbols {
namespace {

#if defined(__x86_64__)
constexpr bool kHasLinkRegister = false;
constexpr uint64_t kAddressMask = ~uint64_t{0};
#else
constexpr bool kHasLinkRegister = true;
/// Pointer authentication signs a return address in its top bits.
constexpr uint64_t kAddressMask = (uint64_t{1} << 48) - 1;
#endif

std::optional<uint64_t> calculate(uint8_t code, uint64_t a, uint64_t b) {
  switch (code) {
    case DW_OP_plus:
      return a + b;
    case DW_OP_minus:
      return a - b;
    case DW_OP_mul:
      return a * b;
    case DW_OP_and:
      return a & b;
    case DW_OP_shl:
      return a << (b & 63);
    case DW_OP_ge:
      return static_cast<int64_t>(a) >= static_cast<int64_t>(b);
    default:
      return std::nullopt;
  }
}

}  // namespace

std::optional<uint64_t> StackCopy::word_at(uint64_t place) const {
  constexpr size_t kSize = sizeof(uint64_t);
  if (bytes.size() < kSize || place - address > bytes.size() - kSize) return std::nullopt;
  return load_unaligned<uint64_t>(bytes, place - address);
}

std::optional<FrameRule> FrameRule::find(Dwarf_CFI* frames, uint64_t address) {
  Dwarf_Frame* frame = nullptr;
  if (dwarf_cfi_addrframe(frames, address, &frame) != 0) return std::nullopt;
  const std::unique_ptr<Dwarf_Frame, decltype(&std::free)> owner(frame, std::free);
  Dwarf_Op* ops = nullptr;
  size_t count = 0;
  const auto copy = [&] {
    Expression expression;
    for (const auto& op : std::span(ops, count)) {
      expression.push_back({op.atom, op.number, op.number2});
    }
    return expression;
  };

  FrameRule rule;
  if (dwarf_frame_info(frame, nullptr, nullptr, &rule.signal_frame_) < 0 ||
      dwarf_frame_cfa(frame, &ops, &count) != 0 || count == 0) {
    return std::nullopt;
  }
  rule.frame_address_ = copy();
  for (unsigned number = 0; number < Registers::kCount; ++number) {
    std::array<Dwarf_Op, 3> room{};
    if (dwarf_frame_register(frame, static_cast<int>(number), room.data(), &ops, &count) != 0) {
      return std::nullopt;
    }
    if (count == 0) {
      // Any other register keeps its value: libdw takes some that calls preserve for undefined.
      if (number == Registers::kReturnAddress && ops != nullptr) rule.outermost_ = true;
      continue;
    }
    Expression value = copy();
    if (value.back().code == DW_OP_stack_value) {
      value.pop_back();
    } else if (value.back().code != DW_OP_regx) {
      value.push_back({DW_OP_deref});
    }
    rule.saved_.push_back({number, std::move(value)});
  }
  return rule;
}

FrameRule FrameRule::by_frame_pointer() {
  const auto word = [](uint64_t offset) {
    return Expression{{DW_OP_bregx, Registers::kFramePointer, offset}, {DW_OP_deref}};
  };
  FrameRule rule;
  rule.frame_address_ = {{DW_OP_bregx, Registers::kFramePointer, 16}};
  rule.saved_ = {{Registers::kFramePointer, word(0)}, {Registers::kReturnAddress, word(8)}};
  return rule;
}

FrameRule FrameRule::on_entry() {
  FrameRule rule;
  rule.frame_address_ = {{DW_OP_bregx, Registers::kStackPointer, kHasLinkRegister ? 0 : 8}};
  if (!kHasLinkRegister) {
    rule.saved_ = {
        {Registers::kReturnAddress, {{DW_OP_bregx, Registers::kStackPointer}, {DW_OP_deref}}}};
  }
  return rule;
}

FrameRule FrameRule::without_caller() {
  FrameRule rule = on_entry();
  rule.outermost_ = true;
  return rule;
}

FrameRule FrameRule::by_go_frame_size(uint32_t size, bool injected) {
  const auto word = [](uint64_t offset) {
    return Expression{{DW_OP_bregx, Registers::kStackPointer, offset}, {DW_OP_deref}};
  };
  FrameRule rule = on_entry();
  // On arm64 the handler has first saved the link register, in a frame of its own.
  rule.frame_address_.front().second += size + (kHasLinkRegister && injected ? 16 : 0);
  rule.signal_frame_ = injected;
  if (size == 0) return rule;
  // The return address is at the top of the frame on x86-64, and at its bottom on arm64. The
  // caller's frame pointer is just below it.
  const uint64_t return_address = kHasLinkRegister ? 0 : size;
  rule.saved_ = {{Registers::kFramePointer, word(return_address - 8)},
                 {Registers::kReturnAddress, word(return_address)}};
  rule.keeps_frame_pointer_ = true;
  return rule;
}

FrameRule FrameRule::by_go_frame_pointer() {
  FrameRule rule = by_frame_pointer();
  // On arm64 each frame pointer is a word below its function's stack pointer.
  if (kHasLinkRegister) {
    rule.frame_address_ = {
        {DW_OP_bregx, Registers::kFramePointer}, {DW_OP_deref}, {DW_OP_plus_uconst, 8}};
  }
  return rule;
}

bool FrameRule::has_no_frame() const {
  return frame_address_ == on_entry().frame_address_;
}

bool FrameRule::has_frame_pointer() const {
  if (keeps_frame_pointer_) return true;
  // On arm64 the frame address stays relative to the stack pointer all the same.
  if (kHasLinkRegister) {
    return std::ranges::find(saved_, Registers::kFramePointer, &Saved::number) != saved_.end();
  }
  const Operation& base = frame_address_.front();
  return base.code == DW_OP_breg0 + Registers::kFramePointer ||
         (base.code == DW_OP_bregx && base.first == Registers::kFramePointer);
}

std::optional<FrameRule::Offsets> FrameRule::offsets() const {
  const Operation& base = frame_address_.front();
  if (signal_frame_ || frame_address_.size() != 1 || base.code != DW_OP_bregx ||
      (base.first != Registers::kStackPointer && base.first != Registers::kFramePointer))
    return std::nullopt;
  Offsets offsets{base.first == Registers::kFramePointer, static_cast<int32_t>(base.second)};
  for (const auto& [number, value] : saved_) {
    if (number != Registers::kReturnAddress && number != Registers::kFramePointer) continue;
    const Operation& first = value.front();
    if (value.back().code != DW_OP_deref) return std::nullopt;
    uint64_t offset = 0;
    if (value.size() == 3 && first.code == DW_OP_call_frame_cfa &&
        value[1].code == DW_OP_plus_uconst) {
      offset = value[1].first;
    } else if (value.size() == 2 && first.code == DW_OP_bregx && first.first == base.first) {
      offset = first.second - base.second;
    } else {
      return std::nullopt;
    }
    (number == Registers::kFramePointer ? offsets.frame_pointer_offset : offsets.return_offset) =
        static_cast<int32_t>(offset);
  }
  return offsets;
}

std::optional<Registers> FrameRule::caller(const Registers& registers,
                                           const StackCopy& stack) const {
  const auto frame_address = evaluate(frame_address_, registers, stack, 0);
  if (!frame_address) return std::nullopt;
  Registers next = registers;
  next.set(Registers::kStackPointer, frame_address);
  for (const auto& [number, expression] : saved_) {
    const auto value = evaluate(expression, registers, stack, *frame_address);
    // In an epilogue the rules still point at slots that have been popped, and are not in the
    // copy. Such a register has its caller's value already.
    if (value || number == Registers::kReturnAddress) next.set(number, value);
  }
  const auto pc = next.get(Registers::kReturnAddress);
  if (!pc) return std::nullopt;
  next.pc = *pc & kAddressMask;
  return next;
}

std::optional<uint64_t> FrameRule::evaluate(const Expression& expression,
                                            const Registers& registers, const StackCopy& stack,
                                            uint64_t frame_address) {
  // On x86-64 the return address's number also stands for the pc, in the rules for stubs.
  const auto read = [&registers](uint64_t number, uint64_t offset) {
    const bool is_pc = !kHasLinkRegister && number == Registers::kReturnAddress;
    auto value = is_pc ? registers.pc : registers.get(number);
    if (value) *value += offset;
    return value;
  };
  std::array<uint64_t, 8> values{};
  size_t depth = 0;
  for (const auto& [code, first, second] : expression) {
    std::optional<uint64_t> value;
    if (code == DW_OP_call_frame_cfa) {
      value = frame_address;
    } else if (code == DW_OP_bregx || code == DW_OP_regx) {
      value = read(first, second);
    } else if (code >= DW_OP_breg0 && code <= DW_OP_breg31) {
      value = read(code - DW_OP_breg0, first);
    } else if (code >= DW_OP_lit0 && code <= DW_OP_lit31) {
      value = code - DW_OP_lit0;
    } else if (code >= DW_OP_const1u && code <= DW_OP_consts) {
      value = first;
    } else if (code == DW_OP_plus_uconst && depth >= 1) {
      value = values[--depth] + first;
    } else if (code == DW_OP_deref && depth >= 1) {
      value = stack.word_at(values[--depth]);
    } else if (depth >= 2) {
      depth -= 2;
      value = calculate(code, values[depth], values[depth + 1]);
    }
    if (!value || depth == values.size()) return std::nullopt;
    values[depth++] = *value;
  }
  if (depth == 0) return std::nullopt;
  return values[depth - 1];
}

}  // namespace readlat::symbols
