#include "trace/read/lock_holders.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/futex.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <filesystem>

#include "base/bytes.h"
#include "base/escape.h"
#include "base/file.h"
#include "base/process.h"
#include "base/strings.h"
#include "trace/read/thread_memory.h"

namespace readlat::trace {
namespace {

/// The start of glibc's pthread_mutex_t in a 64-bit program.
struct GlibcMutex {
  uint32_t word, count, owner, users, kind;

  /// The word of a robust one is its owner's id.
  bool is_held_and_wanted() const {
    constexpr uint32_t kContended = 2, kKindLimit = 1024;
    return owner != 0 && users != 0 && kind < kKindLimit &&
           (word == kContended || word == (owner | FUTEX_WAITERS));
  }
};

FileLock::Kind wanted_lock_kind(const BlockedCall& call) {
  if (call.name() == "flock") return FileLock::Kind::kFlock;
  return static_cast<int>(call.arguments[1]) == F_OFD_SETLKW ? FileLock::Kind::kOfOpenFile
                                                             : FileLock::Kind::kOfProcess;
}

/// The lines begin "ID PARENT MAJOR:MINOR".
void add_mount_devices(std::string_view mountinfo, std::map<uint64_t, dev_t>& devices) {
  for (const auto line : split(mountinfo, '\n')) {
    const auto fields = split(line, ' ');
    if (fields.size() < 3) continue;
    const auto halves = split(fields[2], ':');
    devices[to_unsigned(fields[0]).value_or(0)] =
        makedev(to_unsigned(halves.front()).value_or(0), to_unsigned(halves.back()).value_or(0));
  }
}

/// flock(1) holds a lock only on behalf of the command that it runs.
bool only_lends_lock(const ThreadStat& process) {
  return process.comm == "flock";
}

std::optional<ThreadStat> stat_of_process(pid_t pid) {
  return parse_thread_stat(ThreadId{pid, pid}.read("stat"));
}

/// Of the processes that share a descriptor, the oldest has most likely handed it to the others.
std::optional<pid_t> first_keeper(const std::vector<pid_t>& keepers) {
  std::optional<std::tuple<bool, uint64_t, pid_t>> best;
  for (const pid_t pid : keepers) {
    const auto process = stat_of_process(pid);
    if (!process) continue;
    const std::tuple rank(only_lends_lock(*process), process->start_ticks, pid);
    if (!best || rank < *best) best = rank;
  }
  return best ? std::optional(std::get<pid_t>(*best)) : std::nullopt;
}

/// The thread's ids, from our PID namespace down to its own.
std::vector<pid_t> nested_tids(ThreadId thread) {
  const auto status = thread.read("status");
  std::vector<pid_t> ids;
  for (const auto word : split(named_field(status, "NSpid"), '\t')) {
    if (const auto id = to_unsigned(word)) ids.push_back(static_cast<pid_t>(*id));
  }
  return ids;
}

}  // namespace

std::optional<model::Holder> LockHolders::find(pid_t pid, pid_t tid) {
  const ThreadId waiter{pid, tid};
  const auto call = parse_blocked_call(waiter.read("syscall"));
  if (!call) return std::nullopt;
  if (call->waits_for_file_lock()) {
    const auto holder =
        holder_of_file(waiter, static_cast<int>(call->arguments[0]), wanted_lock_kind(*call));
    const auto process = holder ? stat_of_process(*holder) : std::nullopt;
    if (process) return model::Holder{{"task", escape_name(process->comm), holder}};
  } else if (const auto owner = owner_of_futex(waiter, *call)) {
    if (const auto thread = parse_thread_stat(ThreadId{pid, *owner}.read("stat")))
      return model::Holder{{"task", escape_name(thread->comm), pid, owner}};
  }
  return std::nullopt;
}

std::optional<LockedFile> LockHolders::file_of(ThreadId thread, int fd) {
  const auto info = thread.read(fmt::format("fdinfo/{}", fd));
  const auto mount = to_unsigned(named_field(info, "mnt_id"));
  if (!mount) return std::nullopt;
  if (!devices_.contains(*mount)) add_mount_devices(thread.read("mountinfo"), devices_);
  const auto device = devices_.find(*mount);
  const auto inode = to_unsigned(named_field(info, "ino"));
  if (inode && device != devices_.end()) return LockedFile{device->second, *inode};
  // The kernel is too old to show the inode, or the mount is out of the process's sight. The flag
  // keeps a network file system from asking its server, which may be what hangs.
  struct statx status{};
  if (statx(AT_FDCWD, thread.path(fmt::format("fd/{}", fd)).c_str(), AT_STATX_DONT_SYNC, STATX_INO,
            &status) != 0)
    return std::nullopt;
  return LockedFile{device != devices_.end() ? device->second
                                             : makedev(status.stx_dev_major, status.stx_dev_minor),
                    inode.value_or(status.stx_ino)};
}

std::optional<pid_t> LockHolders::holder_of_file(ThreadId waiter, int fd, FileLock::Kind kind) {
  const auto file = file_of(waiter, fd);
  if (!file) return std::nullopt;
  if (!listed_) listed_ = parse_file_locks(try_read_file("/proc/locks").value_or(""));
  const FileLock wanted{.kind = kind, .pid = waiter.pid, .file = *file};
  const auto blocker = find_blocker(*listed_, wanted);
  if (blocker && blocker->kind == FileLock::Kind::kOfProcess)
    return blocker->pid == 0 ? std::nullopt : std::optional(blocker->pid);
  // In a PID namespace, the list lacks an flock whose taker has ended.
  if (!blocker && kind != FileLock::Kind::kFlock) return std::nullopt;
  return keeper_of(blocker.value_or(FileLock{.file = *file}), waiter.pid, fd);
}

std::vector<LockHolders::KeptLock> LockHolders::locks_kept_by(pid_t pid) {
  // A server can have a million sockets, and its locks are among its first descriptors.
  constexpr int kMaxDescriptors = 4096;
  const ThreadId thread{pid, live_thread(pid)};
  std::vector<KeptLock> kept;
  std::error_code gone;
  std::filesystem::directory_iterator at(thread.path("fd"), gone);
  for (int seen = 0; at != std::filesystem::directory_iterator() && seen < kMaxDescriptors;
       at.increment(gone), ++seen) {
    const auto name = at->path().filename().string();
    if (!thread.link("fd/" + name).starts_with('/')) continue;
    for (const auto& lock : parse_file_locks(thread.read("fdinfo/" + name)))
      kept.push_back({lock, pid, static_cast<int>(to_unsigned(name).value_or(0))});
  }
  return kept;
}

/// A lock of an open file lasts while any process has the descriptor. Its taker may have ended, and
/// another process may have that id by now.
std::optional<pid_t> LockHolders::keeper_of(const FileLock& held, pid_t waiter, int waiters_fd) {
  std::vector<pid_t> keepers;
  const auto add_keepers = [&](const std::vector<KeptLock>& kept) {
    for (const auto& [lock, pid, fd] : kept) {
      if (lock.kind == held.kind && lock.file == held.file && lock.first_byte == held.first_byte &&
          (pid != waiter || fd != waiters_fd))
        keepers.push_back(pid);
    }
  };
  const auto taker = held.pid == 0 ? std::nullopt : stat_of_process(held.pid);
  if (taker && !only_lends_lock(*taker)) add_keepers(locks_kept_by(held.pid));
  if (!keepers.empty()) return held.pid;
  if (!kept_) {
    kept_.emplace();
    for (const pid_t pid : list_processes())
      std::ranges::move(locks_kept_by(pid), std::back_inserter(*kept_));
  }
  add_keepers(*kept_);
  return first_keeper(keepers);
}

std::optional<pid_t> LockHolders::owner_of_futex(ThreadId waiter, const BlockedCall& call) {
  if (!call.waits_like_lock()) return std::nullopt;
  const auto bytes = read_resident(waiter, call.arguments[0], sizeof(GlibcMutex));
  if (call.waits_for_pi_futex() && bytes.size() >= sizeof(uint32_t)) {
    const auto word = load_unaligned<uint32_t>(bytes.data());
    return thread_known_as(waiter, static_cast<pid_t>(word & FUTEX_TID_MASK));
  }
  if (bytes.size() < sizeof(GlibcMutex) || call.abi != ABI_NATIVE) return std::nullopt;
  const auto mutex = load_unaligned<GlibcMutex>(bytes.data());
  if (!mutex.is_held_and_wanted()) return std::nullopt;
  return thread_known_as(waiter, static_cast<pid_t>(mutex.owner));
}

/// A program writes the ids of its own PID namespace into its locks.
std::optional<pid_t> LockHolders::thread_known_as(ThreadId sibling, pid_t inner_tid) {
  if (nested_tids(sibling).size() <= 1) return inner_tid;
  const auto [threads, added] = inner_tids_.try_emplace(sibling.pid);
  for (const pid_t tid : added ? threads_of(sibling.pid) : std::vector<pid_t>()) {
    if (const auto ids = nested_tids({sibling.pid, tid}); !ids.empty())
      threads->second[ids.back()] = tid;
  }
  const auto found = threads->second.find(inner_tid);
  return found == threads->second.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace readlat::trace
