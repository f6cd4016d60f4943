#include "trace/names/syscall_names.h"

#include <algorithm>

#include "trace/names/syscall_table.h"

namespace readlat::trace {
namespace {

struct Alias {
  std::string_view other;
  /// As in the headers.
  std::string_view call;
};

/// Where a call's entry function, and so its tracepoint, has another name than the call.
constexpr Alias kEntryNames[] = {
    {"newstat", "stat"},           {"newlstat", "lstat"},
    {"newfstat", "fstat"},         {"newuname", "uname"},
    {"umount", "umount2"},         {"sendfile64", "sendfile"},
#if !defined(__x86_64__)
    {"fadvise64_64", "fadvise64"}, {"arm64_personality", "personality"},
#endif
};

/// The kernel's names for the bodies of calls.
constexpr Alias kBodyNames[] = {{"fadvise64_64", "fadvise64"}, {"mmap_pgoff", "mmap"}};

/// Names of man pages and of 32-bit calls, where no rule in without_width() gives the call.
constexpr Alias kOtherNames[] = {
    {"fstatat", "newfstatat"},
    {"pread", "pread64"},
    {"pwrite", "pwrite64"},
    {"prlimit", "prlimit64"},
    {"pselect", "pselect6"},
    {"fadvise", "fadvise64"},
    {"posix_fadvise", "fadvise64"},
    {"_exit", "exit_group"},
    {"_Exit", "exit_group"},
    {"sysctl", "_sysctl"},
    {"klogctl", "syslog"},
    {"sbrk", "brk"},
    {"send", "sendto"},
    {"recv", "recvfrom"},
    {"wait", "wait4"},
    {"wait3", "wait4"},
    {"waitpid", "wait4"},
    {"seteuid", "setresuid"},
    {"setegid", "setresgid"},
    {"futimens", "utimensat"},
    {"ntp_adjtime", "clock_adjtime"},
    {"mq_send", "mq_timedsend"},
    {"mq_receive", "mq_timedreceive"},
    {"mq_getattr", "mq_getsetattr"},
    {"mq_setattr", "mq_getsetattr"},
    {"signal", "rt_sigaction"},
    {"sigaction", "rt_sigaction"},
    {"sigprocmask", "rt_sigprocmask"},
    {"sgetmask", "rt_sigprocmask"},
    {"ssetmask", "rt_sigprocmask"},
    {"sigpending", "rt_sigpending"},
    {"sigsuspend", "rt_sigsuspend"},
    {"sigreturn", "rt_sigreturn"},
    {"sigtimedwait", "rt_sigtimedwait"},
    {"sigwaitinfo", "rt_sigtimedwait"},
    {"sigqueue", "rt_sigqueueinfo"},
    {"mmap2", "mmap"},
    {"llseek", "lseek"},
    {"_llseek", "lseek"},
    {"_newselect", "select"},
    {"ugetrlimit", "getrlimit"},
    {"old_getrlimit", "getrlimit"},
    {"readdir", "getdents64"},
    {"old_readdir", "getdents64"},
    {"nice", "setpriority"},
    {"stime", "clock_settime"},
    {"oldstat", "stat"},
    {"oldlstat", "lstat"},
    {"oldfstat", "fstat"},
    {"olduname", "uname"},
    {"oldolduname", "uname"},
    {"oldumount", "umount2"},
    {"sync_file_range2", "sync_file_range"},
};

constexpr std::string_view kTracepointPrefixes[] = {
    "tracepoint:syscalls:", "t:syscalls:", "syscalls:", "syscalls/"};
constexpr std::string_view kOwnPrefixes[] = {"sys_enter_", "sys_exit_", "SYS_", "__NR_"};
constexpr std::string_view kEntryPrefixes[] = {"__x64_sys_", "__arm64_sys_", "sys_", "SyS_"};
constexpr std::string_view kBodyPrefixes[] = {"__se_sys_", "__do_sys_"};

template <size_t kCount>
std::string_view translate(std::string_view name, const Alias (&aliases)[kCount]) {
  const auto* found = std::ranges::find(aliases, name, &Alias::other);
  return found == std::end(aliases) ? name : found->call;
}

bool is_native(std::string_view name) {
  const auto call = syscall_table().find(std::string(name));
  return call != syscall_table().end() && call->second[ABI_NATIVE];
}

/// 32-bit programs have calls like stat64, getuid32 and futex_time64 for their wider arguments.
std::string_view without_width(std::string_view name) {
  for (const std::string_view width : {"_time64", "_time32", "64", "32", "16"}) {
    if (name.ends_with(width)) return name.substr(0, name.size() - width.size());
  }
  return name;
}

std::string_view without_tracepoint_prefix(std::string_view word) {
  for (const auto prefix : kTracepointPrefixes) {
    if (word.starts_with(prefix)) return word.substr(prefix.size());
  }
  return word;
}

}  // namespace

std::vector<std::string> syscall_readings(std::string_view word) {
  std::vector<std::string> readings{std::string(word)};
  // Of "t:syscalls:sys_enter_read" and "kprobe:__x64_sys_read", only the last part says which.
  std::string_view name = without_tracepoint_prefix(word);
  if (name.find('[') == std::string_view::npos) name.remove_prefix(name.rfind(':') + 1);
  for (const std::string_view suffix : {"(2)", "()"}) {
    if (name.ends_with(suffix)) name.remove_suffix(suffix.size());
  }
  const auto add = [&](std::string_view prefix) {
    if (name.starts_with(prefix) && name.size() > prefix.size())
      readings.emplace_back(name.substr(prefix.size()));
  };
  if (name != word) add("");
  std::ranges::for_each(kOwnPrefixes, add);
  std::ranges::for_each(kEntryPrefixes, add);
  std::ranges::for_each(kBodyPrefixes, add);
  return readings;
}

std::string_view from_kernel_name(std::string_view name) {
  return translate(translate(name, kEntryNames), kBodyNames);
}

std::optional<std::string> native_syscall(std::string_view name) {
  for (const auto form : {name, without_width(name)}) {
    for (const auto call : {form, from_kernel_name(form), translate(form, kOtherNames)}) {
      if (is_native(call)) return std::string(call);
    }
  }
  return std::nullopt;
}

bool is_spelled_as_syscall(std::string_view word) {
  const auto name = without_tracepoint_prefix(word);
  return std::ranges::any_of(kOwnPrefixes, [&](auto prefix) { return name.starts_with(prefix); }) ||
         name != word;
}

std::optional<std::string> entry_function(std::string_view function) {
  for (const auto prefix : kEntryPrefixes) {
    if (!function.starts_with(prefix)) continue;
    const auto call = native_syscall(function.substr(prefix.size()));
    if (!call) break;
    const auto* renamed = std::ranges::find(kEntryNames, *call, &Alias::call);
    return std::string(kNativeEntry)
        .append(renamed == std::end(kEntryNames) ? *call : renamed->other);
  }
  return std::nullopt;
}

}  // namespace readlat::trace
