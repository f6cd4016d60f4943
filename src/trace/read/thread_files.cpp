#include "trace/read/thread_files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/futex.h>

#include <filesystem>
#include <map>

#include "base/file.h"
#include "base/strings.h"
#include "trace/names/syscall_table.h"

namespace readlat::trace {
namespace {

std::optional<uint64_t> prefixed_hex(std::string_view word) {
  return word.starts_with("0x") ? to_unsigned(word.substr(2), 16) : std::nullopt;
}

/// The file does not name the ABI, but only a 32-bit program has both its stack and its code low.
void settle_abi(BlockedCall& call) {
  constexpr unsigned kX32Bit = 1U << 30;
  if (call.number && (*call.number & kX32Bit) != 0) {
    call.abi = ABI_X32;
    *call.number &= ~kX32Bit;
  } else if ((call.stack_pointer | call.program_counter) <= UINT32_MAX) {
    call.abi = ABI_COMPAT;
  }
}

std::optional<uint32_t> futex_command(const BlockedCall& call) {
  if (!is_one_of(call.name(), "futex futex_time64")) return std::nullopt;
  return static_cast<uint32_t>(call.arguments[1] & FUTEX_CMD_MASK);
}

}  // namespace

std::string ThreadId::path(std::string_view name) const {
  return fmt::format("/proc/{}/task/{}/{}", pid, tid, name);
}

std::string ThreadId::read(std::string_view name) const {
  return try_read_file(path(name)).value_or("");
}

std::string ThreadId::link(std::string_view name) const {
  std::error_code gone;
  return std::filesystem::read_symlink(path(name), gone).string();
}

std::optional<ThreadStat> parse_thread_stat(std::string_view text) {
  // "TID (NAME) STATE ...", where the name may hold anything. These are places after the name.
  constexpr size_t kState = 1, kFlags = 7, kStart = 20, kCpu = 37;
  const size_t open = text.find('(');
  const size_t close = text.rfind(')');
  if (close == std::string_view::npos || open > close) return std::nullopt;
  const auto fields = split(text.substr(close + 1), ' ');
  if (fields.size() <= kCpu || fields[kState].empty()) return std::nullopt;
  return ThreadStat{.comm = std::string(text.substr(open + 1, close - open - 1)),
                    .state = fields[kState].front(),
                    .flags = to_unsigned(fields[kFlags]).value_or(0),
                    .start_ticks = to_unsigned(fields[kStart]).value_or(0),
                    .cpu = static_cast<int>(to_unsigned(fields[kCpu]).value_or(0))};
}

std::optional<BlockedCall> parse_blocked_call(std::string_view text) {
  // "NUMBER ARGUMENT... SP PC", "-1 SP PC" or "running".
  const auto words = split(trim(text), ' ');
  std::vector<uint64_t> values;
  for (size_t i = 1; i < words.size(); ++i) {
    const auto value = prefixed_hex(words[i]);
    if (!value) return std::nullopt;
    values.push_back(*value);
  }
  if (values.size() < 2) return std::nullopt;
  BlockedCall call{.stack_pointer = values[values.size() - 2], .program_counter = values.back()};
  if (!words.front().starts_with('-')) {
    const auto number = to_unsigned(words.front());
    if (!number || values.size() != call.arguments.size() + 2) return std::nullopt;
    call.number = static_cast<unsigned>(*number);
    std::copy_n(values.begin(), call.arguments.size(), call.arguments.begin());
  }
  settle_abi(call);
  return call;
}

std::string_view BlockedCall::name() const {
  static const auto names = [] {
    std::map<std::pair<size_t, unsigned>, std::string_view> by_number;
    for (const auto& [known, numbers] : syscall_table()) {
      for (size_t each = 0; each < numbers.size(); ++each) {
        if (const auto own = numbers.at(each)) by_number.try_emplace({each, *own}, known);
      }
    }
    return by_number;
  }();
  const auto found = number ? names.find({abi, *number}) : names.end();
  return found == names.end() ? "" : found->second;
}

bool BlockedCall::waits_for_file_lock() const {
  constexpr uint32_t kSetLockWait64 = 14;  // F_SETLKW64 of 32-bit programs.
  if (!is_one_of(name(), "fcntl fcntl64")) return name() == "flock";
  const auto command = static_cast<uint32_t>(arguments[1]);
  return command == F_SETLKW || command == F_OFD_SETLKW ||
         (abi == ABI_COMPAT && command == kSetLockWait64);
}

bool BlockedCall::waits_for_pi_futex() const {
  const auto command = futex_command(*this);
  return command == FUTEX_LOCK_PI || command == FUTEX_LOCK_PI2;
}

/// As waits_like_lock() in the programs: the word means "held, and wanted", or has a flag for
/// waiters in its top bits.
bool BlockedCall::waits_like_lock() const {
  const auto command = futex_command(*this);
  if (command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET) return waits_for_pi_futex();
  const auto expected = static_cast<uint32_t>(arguments[2]);
  return expected / 2 == 1 || (expected >> 30 != 0 && expected != UINT32_MAX);
}

std::vector<std::string> parse_kernel_stack(std::string_view text) {
  std::vector<std::string> frames;
  // "[<0>] NAME.isra.0+0x1a/0x90 [MODULE]"
  for (auto line : split(text, '\n')) {
    const size_t space = line.find("] ");
    if (space == std::string_view::npos) continue;
    line.remove_prefix(space + 2);
    frames.emplace_back(line.starts_with("0x") ? "[kernel]"
                                               : line.substr(0, line.find_first_of(".+ ")));
  }
  return frames;
}

std::string_view named_field(std::string_view text, std::string_view name) {
  for (const auto line : split(text, '\n')) {
    if (line.starts_with(name) && line.substr(name.size()).starts_with(':'))
      return trim(line.substr(name.size() + 1));
  }
  return "";
}

}  // namespace readlat::trace
