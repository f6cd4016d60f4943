#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// The many names of one system call: in the headers, the man pages, kallsyms and tracefs.
namespace readlat::trace {

/// What the function through which a 64-bit program enters a system call starts with.
#if defined(__x86_64__)
constexpr std::string_view kNativeEntry = "__x64_sys_";
#else
constexpr std::string_view kNativeEntry = "__arm64_sys_";
#endif

/// What `word` may stand for, the likeliest first: itself, and then itself without a prefix such as
/// "sys_enter_" or "__NR_". There can be several, as "sys_exit_group" shows.
std::vector<std::string> syscall_readings(std::string_view word);

/// The headers' name for what the kernel's source calls `name`: "newfstat" gives "fstat".
std::string_view from_kernel_name(std::string_view name);

/// The headers' name of the call that a 64-bit program makes for `name`, which has no prefix. It
/// may be the kernel's name, a man page's, or that of a 32-bit call.
std::optional<std::string> native_syscall(std::string_view name);

/// Whether `word` has a prefix that only system calls have, and no kernel function.
bool is_spelled_as_syscall(std::string_view word);

/// For "sys_fstat" or "__x64_sys_fstat", the function that 64-bit programs really enter:
/// "__x64_sys_newfstat". Nothing for a name that is not of this form.
std::optional<std::string> entry_function(std::string_view function);

}  // namespace readlat::trace
