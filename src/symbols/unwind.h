#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "symbols/address_space.h"
#include "symbols/frame_rule.h"

namespace readlat::symbols {

/// What the kernel took of a thread's user side. Any part may be missing.
struct UserState {
  std::optional<Registers> registers;
  StackCopy stack;
  /// The pc, and the return addresses that the kernel found by following frame pointers.
  std::span<const uint64_t> chain;
};

/// The address of a frame that is known to be there, but that the chain skips.
constexpr uint64_t kSkippedCaller = 1;

struct UserStack {
  struct Frame {
    uint64_t address;
    /// A return address is just past its call, and may even be in the next function.
    bool is_return;

    uint64_t instruction() const { return address - uint64_t{is_return}; }
  };

  /// From the leaf outwards.
  std::vector<Frame> frames;
  /// The thread's first function was not reached.
  bool truncated = false;
};

/// Unwinds the copy of the stack by call frame information, or by the frame pointer through code
/// that has none. Past the end of the copy it follows the kernel's call chain, if that can be
/// trusted. The kernel's copy stops at a page that is not in memory, so the stack of a fault that
/// grows the stack can be truncated.
UserStack unwind(const AddressSpace& space, const UserState& state);

}  // namespace readlat::symbols
