#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

struct Dwarf_CFI_s;

namespace readlat::symbols {

/// A thread's general registers, by their DWARF numbers.
class Registers {
 public:
#if defined(__x86_64__)
  static constexpr unsigned kCount = 17, kFramePointer = 6, kStackPointer = 7, kReturnAddress = 16;
#else
  static constexpr unsigned kCount = 32, kFramePointer = 29, kStackPointer = 31,
                            kReturnAddress = 30;
#endif

  uint64_t pc = 0;

  std::optional<uint64_t> get(uint64_t number) const {
    if (number >= kCount || (known_ >> number & 1) == 0) return std::nullopt;
    return values_[number];
  }
  void set(unsigned number, std::optional<uint64_t> value) {
    values_[number] = value.value_or(0);
    known_ = (known_ & ~(1U << number)) | unsigned{value.has_value()} << number;
  }

 private:
  std::array<uint64_t, kCount> values_{};
  uint32_t known_ = 0;
};

/// The top of a thread's stack, as it was when the registers were taken.
struct StackCopy {
  uint64_t address = 0;
  std::span<const uint8_t> bytes;

  std::optional<uint64_t> word_at(uint64_t place) const;
};

/// How to get from one instruction to its caller. libdw works it out from the call frame
/// information, which is slow; this form of it can be kept, and applied to many samples.
class FrameRule {
 public:
  /// Nothing if `frames`, which may be null, does not cover `address`.
  static std::optional<FrameRule> find(Dwarf_CFI_s* frames, uint64_t address);

  /// For code that has no call frame information, and is trusted to keep a frame pointer.
  static FrameRule by_frame_pointer();

  /// For a function that has done nothing since it was called.
  static FrameRule on_entry();

  /// For the function with which a stack starts.
  static FrameRule without_caller();

  /// For a Go function that has moved the stack pointer down by `size`. `injected`: a signal's
  /// handler has faked its call.
  static FrameRule by_go_frame_size(uint32_t size, bool injected);
  static FrameRule by_go_frame_pointer();

  /// The caller's registers; nothing if they are beyond the copy.
  std::optional<Registers> caller(const Registers& registers, const StackCopy& stack) const;

  /// Whether this is a thread's first function, which has no caller.
  bool outermost() const { return outermost_; }

  /// The "caller" was interrupted by a signal, so its pc is not a return address.
  bool signal_frame() const { return signal_frame_; }

  /// Whether the frame pointer points at this function's own frame here.
  bool has_frame_pointer() const;

  /// Whether the stack pointer is where the call left it.
  bool has_no_frame() const;

  /// The common form of a rule. The frame's address is a register plus `frame_offset`, and the
  /// other offsets are from that address, or 0 for a register that has not been saved.
  struct Offsets {
    bool from_frame_pointer = false;
    int32_t frame_offset = 0;
    int32_t return_offset = 0;
    int32_t frame_pointer_offset = 0;
  };

  /// Nothing if the rule takes more than that.
  std::optional<Offsets> offsets() const;

 private:
  struct Operation {
    uint8_t code;
    uint64_t first = 0;
    uint64_t second = 0;

    bool operator==(const Operation&) const = default;
  };
  using Expression = std::vector<Operation>;
  struct Saved {
    unsigned number;
    /// Yields the register's value.
    Expression value;
  };

  static std::optional<uint64_t> evaluate(const Expression& expression, const Registers& registers,
                                          const StackCopy& stack, uint64_t frame_address);

  Expression frame_address_;
  std::vector<Saved> saved_;
  bool outermost_ = false;
  bool signal_frame_ = false;
  /// The frame pointer is set, although the rule does not go by it.
  bool keeps_frame_pointer_ = false;
};

}  // namespace readlat::symbols
