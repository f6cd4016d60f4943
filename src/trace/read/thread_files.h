#pragma once

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "abi/sites.h"

/// What /proc shows of one thread. No text here is escaped.
namespace readlat::trace {

struct ThreadId {
  pid_t pid = 0;
  pid_t tid = 0;

  /// These take a name in the thread's folder. They give "" if the thread has ended, or if the
  /// file is not for us to see.
  std::string read(std::string_view name) const;
  std::string link(std::string_view name) const;

  std::string path(std::string_view name) const;
};

/// The file "stat".
struct ThreadStat {
  std::string comm;
  char state = 0;
  uint64_t flags = 0;
  /// It tells the thread from a later one with the same id.
  uint64_t start_ticks = 0;
  /// Where it ran last.
  int cpu = 0;
};

std::optional<ThreadStat> parse_thread_stat(std::string_view text);

/// The file "syscall", of a thread that is not running.
struct BlockedCall {
  /// Nothing outside a system call, as in a page fault.
  std::optional<unsigned> number;
  syscall_abi abi = ABI_NATIVE;
  std::array<uint64_t, 6> arguments{};
  uint64_t stack_pointer = 0;
  uint64_t program_counter = 0;

  /// As in syscall_table(), or "".
  std::string_view name() const;

  bool waits_for_file_lock() const;
  bool waits_for_pi_futex() const;
  /// Whether it waits on a futex as the common locks do. A condition variable can look the same.
  bool waits_like_lock() const;
};

std::optional<BlockedCall> parse_blocked_call(std::string_view text);

/// The functions in the file "stack", from the innermost, without the compiler's suffixes.
std::vector<std::string> parse_kernel_stack(std::string_view text);

/// The value of the line "NAME: VALUE", as in the files "status" and "fdinfo/FD"; or "".
std::string_view named_field(std::string_view text, std::string_view name);

}  // namespace readlat::trace
