#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "abi/sites.h"

namespace readlat::trace {

/// One call's number in each ABI that has it.
using SyscallNumbers = std::array<std::optional<unsigned>, ABI_COUNT>;

/// By name. A free number that a later kernel may use is there as "syscall_N".
const std::map<std::string, SyscallNumbers>& syscall_table();

/// Whether the name is a placeholder for such a number.
bool is_unnamed_syscall(const std::string& name);

/// The site_flag bits that a system call needs.
unsigned syscall_flags(const std::string& name);

/// The system calls that C libraries and runtimes make in place of this one, of those that this
/// architecture has: "open" gives "openat".
std::vector<std::string> calls_used_instead(const std::string& name);

/// Whether C libraries usually get the answer from the vDSO, without entering the kernel.
bool is_served_by_vdso(const std::string& name);

/// The system calls that do a kernel function's work and little else.
struct Substitute {
  std::vector<std::string> syscalls;
  /// The function is the entry of one ABI only.
  std::optional<syscall_abi> abi;
};

std::optional<Substitute> substitute_for(const std::string& function);

}  // namespace readlat::trace
