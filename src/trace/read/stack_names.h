#pragma once

#include "trace/read/call_stacks.h"
#include "trace/read/kernel_frames.h"

/// The values of the keys stack and caller, and of sym(). All are escaped.
namespace readlat::trace {

/// Whether the frame is the C library's, or that of a wrapper of system calls in a static program.
bool only_passes_on(const CallStacks::UserFrame& frame, const std::string& syscall);

/// As model::frames_of() reads it.
std::string stack_name(const CallStacks::Stack& stack, const Plan& plan, KernelFrames& kernel);

/// Nothing if the stack does not reach the caller.
std::optional<std::string> caller_name(const CallStacks::Stack& stack, const Plan& plan,
                                       KernelFrames& kernel);

/// The function or the variable at an address, or else the address in hex.
std::string symbol_name(const CallStacks::Stack& stack);
std::string symbol_name(uint64_t kernel_address, KernelFrames& kernel);

}  // namespace readlat::trace
