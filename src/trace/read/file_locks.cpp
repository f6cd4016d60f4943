#include "trace/read/file_locks.h"

#include <sys/sysmacros.h>

#include "base/strings.h"

namespace readlat::trace {
namespace {

std::optional<FileLock::Kind> lock_kind_named(std::string_view word) {
  if (word == "FLOCK") return FileLock::Kind::kFlock;
  if (word == "POSIX") return FileLock::Kind::kOfProcess;
  if (word == "OFDLCK") return FileLock::Kind::kOfOpenFile;
  return std::nullopt;
}

/// "MAJOR:MINOR:INODE", of which the first two are in hex.
std::optional<LockedFile> parse_locked_file(std::string_view word) {
  const auto parts = split(word, ':');
  if (parts.size() != 3) return std::nullopt;
  const auto high = to_unsigned(parts[0], 16);
  const auto low = to_unsigned(parts[1], 16);
  const auto inode = to_unsigned(parts[2]);
  if (!high || !low || !inode) return std::nullopt;
  return LockedFile{makedev(*high, *low), *inode};
}

/// "NUMBER: [->] KIND ADVISORY MODE PID FILE FIRST LAST"
std::optional<FileLock> parse_lock_line(std::string_view line) {
  constexpr std::string_view kInDescriptor = "lock:";
  constexpr size_t kKind = 1, kPid = 4, kFile = 5, kFirstByte = 6, kWords = 8;
  if (line.starts_with(kInDescriptor)) line.remove_prefix(kInDescriptor.size());
  auto words = split(trim(line), ' ');
  std::erase(words, "");
  const bool is_waiting = std::erase(words, "->") > 0;
  if (words.size() != kWords) return std::nullopt;
  const auto number = to_unsigned(words[0].substr(0, words[0].size() - 1));
  const auto kind = lock_kind_named(words[kKind]);
  const auto file = parse_locked_file(words[kFile]);
  if (!number || !kind || !file) return std::nullopt;
  // The pid is negative for a lock of an open file, and for one of another machine.
  return FileLock{.kind = *kind,
                  .pid = static_cast<pid_t>(to_unsigned(words[kPid]).value_or(0)),
                  .file = *file,
                  .first_byte = to_unsigned(words[kFirstByte]).value_or(0),
                  .number = *number,
                  .is_waiting = is_waiting};
}

/// Nothing if they are not all known to have one holder.
std::optional<FileLock> only_blocker(const std::vector<FileLock>& blockers) {
  if (blockers.empty()) return std::nullopt;
  const FileLock& first = blockers.front();
  // Each holder of a shared flock is in the way, so any of them will do.
  if (first.kind == FileLock::Kind::kFlock) return first;
  for (const FileLock& other : blockers) {
    if (other.number != first.number && (other.pid != first.pid || other.pid == 0))
      return std::nullopt;
  }
  return first;
}

}  // namespace

bool FileLock::competes_with(const FileLock& other) const {
  const bool of_one_process = kind == Kind::kOfProcess && other.kind == kind && pid == other.pid;
  return file == other.file && (kind == Kind::kFlock) == (other.kind == Kind::kFlock) &&
         !of_one_process;
}

std::vector<FileLock> parse_file_locks(std::string_view text) {
  std::vector<FileLock> locks;
  for (const auto line : split(text, '\n')) {
    if (const auto lock = parse_lock_line(line)) locks.push_back(*lock);
  }
  return locks;
}

std::optional<FileLock> find_blocker(const std::vector<FileLock>& locks, const FileLock& wanted) {
  std::vector<FileLock> on_file;
  std::vector<FileLock> waited_for;
  // Waiters follow their lock.
  for (const FileLock& lock : locks) {
    if (!lock.is_waiting) {
      if (lock.competes_with(wanted)) on_file.push_back(lock);
    } else if (!on_file.empty() && on_file.back().number == lock.number &&
               lock.kind == wanted.kind && (lock.pid == 0 || lock.pid == wanted.pid)) {
      waited_for.push_back(on_file.back());
    }
  }
  // Older kernels, such as 5.10, do not list a waiter that is behind another.
  return only_blocker(waited_for.empty() ? on_file : waited_for);
}

}  // namespace readlat::trace
