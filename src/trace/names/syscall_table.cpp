#include "trace/names/syscall_table.h"

#include <set>
#include <string_view>

#include "base/strings.h"
#include "trace/names/syscall_names.h"

namespace readlat::trace {
namespace {

using namespace std::string_view_literals;

struct Numbered {
  const char* name;
  syscall_abi abi;
  unsigned number;
};

constexpr Numbered kFromHeaders[] = {
#include "syscalls_ABI_COMPAT.inc"
#include "syscalls_ABI_NATIVE.inc"
#include "syscalls_ABI_X32.inc"
};

/// Newer than Debian 12's headers. All ABIs number new calls alike, up to x32's own from 512.
constexpr unsigned kFirstRecent = 451;
constexpr unsigned kSharedEnd = 512;
constexpr std::array kRecent{
    "cachestat",         "fchmodat2",         "map_shadow_stack", "futex_wake",
    "futex_wait",        "futex_requeue",     "statmount",        "listmount",
    "lsm_get_self_attr", "lsm_set_self_attr", "lsm_list_modules", "mseal",
    "setxattrat",        "getxattrat",        "listxattrat",      "removexattrat",
    "open_tree_attr",    "file_getattr",      "file_setattr"};

constexpr std::string_view kUnnamedPrefix = "syscall_";

/// Kernel functions, and the system calls whose body they are.
constexpr std::array<std::pair<std::string_view, std::string_view>, 33> kBodies{{
    {"vfs_read", "read pread64"},
    {"vfs_write", "write pwrite64"},
    {"vfs_readv", "readv preadv preadv2"},
    {"vfs_writev", "writev pwritev pwritev2"},
    {"do_readv", "readv"},
    {"do_writev", "writev"},
    {"do_sys_open", "open openat creat"},
    {"do_sys_openat2", "open openat openat2 creat"},
    {"do_fsync", "fsync fdatasync"},
    {"vfs_fsync", "fsync fdatasync"},
    {"vfs_fsync_range", "fsync fdatasync"},
    {"do_sendfile", "sendfile"},
    {"vfs_copy_file_range", "copy_file_range"},
    {"vfs_fallocate", "fallocate"},
    {"iterate_dir", "getdents getdents64"},
    {"do_statx", "statx"},
    {"do_unlinkat", "unlink unlinkat"},
    {"do_mkdirat", "mkdir mkdirat"},
    {"do_renameat2", "rename renameat renameat2"},
    {"do_faccessat", "access faccessat faccessat2"},
    {"do_readlinkat", "readlink readlinkat"},
    {"do_futex", "futex"},
    {"do_sys_poll", "poll ppoll"},
    {"do_epoll_wait", "epoll_wait epoll_pwait epoll_pwait2"},
    {"do_nanosleep", "nanosleep clock_nanosleep"},
    {"hrtimer_nanosleep", "nanosleep clock_nanosleep"},
    {"kernel_clone", "clone clone3 fork vfork"},
    {"kernel_wait4", "wait4"},
    {"do_execveat_common", "execve execveat"},
    {"ksys_mmap_pgoff", "mmap"},
    {"__sys_accept4", "accept accept4"},
    {"__sys_sendto", "sendto"},
    {"do_madvise", "madvise"},
}};

std::map<std::string, SyscallNumbers> make_table() {
  std::map<std::string, SyscallNumbers> table;
  std::set<unsigned> native;
  for (const auto& [name, abi, number] : kFromHeaders) {
    table[name].at(abi) = number;
    if (abi == ABI_NATIVE) native.insert(number);
  }
  for (unsigned number = kFirstRecent; number < kSharedEnd; ++number) {
    if (native.contains(number)) continue;
    const size_t recent = number - kFirstRecent;
    table[recent < kRecent.size() ? kRecent.at(recent)
                                  : std::string(kUnnamedPrefix) + std::to_string(number)]
        .fill(number);
  }
  return table;
}

std::optional<Substitute> among_native(std::string_view names, std::optional<syscall_abi> abi) {
  Substitute substitute{.abi = abi};
  for (const auto name : split(names, ' ')) {
    const auto call = syscall_table().find(std::string(name));
    if (call != syscall_table().end() && call->second[ABI_NATIVE]) {
      substitute.syscalls.push_back(call->first);
    }
  }
  if (substitute.syscalls.empty()) return std::nullopt;
  return substitute;
}

}  // namespace

const std::map<std::string, SyscallNumbers>& syscall_table() {
  static const auto table = make_table();
  return table;
}

bool is_unnamed_syscall(const std::string& name) {
  return name.starts_with(kUnnamedPrefix);
}

unsigned syscall_flags(const std::string& name) {
  if (name.starts_with("execve") || name.ends_with("sigreturn")) return SITE_CHANGES_NUMBER;
  if (name.starts_with("clone") || name.ends_with("fork")) return SITE_RETURNS_TWICE;
  return 0;
}

std::optional<Substitute> substitute_for(const std::string& function) {
  for (const auto& [body, calls] : kBodies) {
    if (body == function) return among_native(calls, std::nullopt);
  }
  for (const auto prefix : {kNativeEntry, "__se_sys_"sv, "__do_sys_"sv, "ksys_"sv, "__sys_"sv}) {
    if (!function.starts_with(prefix)) continue;
    const auto name = from_kernel_name(std::string_view(function).substr(prefix.size()));
    if (name.find(' ') != std::string_view::npos) break;
    return among_native(name, prefix == kNativeEntry ? std::optional(ABI_NATIVE) : std::nullopt);
  }
  return std::nullopt;
}

}  // namespace readlat::trace
