#include "model/top/holdup.h"

#include <algorithm>
#include <tuple>

#include "base/name_patterns.h"
#include "model/explain/call_set.h"
#include "model/explain/wait_site.h"

namespace readlat::model {
namespace {

/// An id is named if it has this share of the time, and a file if it has more than half.
constexpr double kShareOfNamedId = 0.85;

// clang-format off
const NamePatterns kFileServerFrames = {
    "request_wait_answer*", "fuse_*", "rpc_wait_bit*", "nfs_*", "nfs4_*", "cifs_*", "ceph_*",
    "p9_*", "v9fs_*"};
const NamePatterns kDiskFrames = {
    "io_schedule*", "blk_io_schedule*", "submit_bio_wait*", "blk_mq_get_tag*", "rq_qos_wait*",
    "wait_for_completion_io*", "folio_wait_bit*", "wait_on_page_bit*", "wait_on_buffer*",
    "wb_wait_for_completion*", "jbd2_log_wait_commit*", "wait_transaction_locked*",
    "jbd2_log_wait_for_space*", "xlog_wait*", "xlog_grant_head_wait*", "xlog_cil_force*",
    "xfs_log_force*", "xfs_buf_iowait*", "btrfs_sync_log*", "btrfs_commit_transaction*",
    "btrfs_start_ordered_extent*", "wait_current_trans*"};
const NamePatterns kFullPipeFrames = {
    "pipe_write*", "anon_pipe_write*", "fifo_pipe_write*", "pipe_wait_writable*",
    "wait_for_space*"};
const NamePatterns kFullSocketFrames = {
    "sk_stream_wait_memory*", "sock_alloc_send_pskb*", "sock_wait_for_wmem*",
    "unix_dgram_sendmsg*"};
const NamePatterns kConnectingFrames = {
    "inet_stream_connect*", "inet_wait_for_connect*", "sk_stream_wait_connect*",
    "unix_stream_connect*"};
const NamePatterns kVforkFrames = {"wait_for_vfork_done*", "kernel_clone*", "do_fork"};
// clang-format on

Holdup lock_holdup(const Wait& wait) {
  if (is_on_kernel_lock(wait)) return Holdup::kKernelLock;
  const bool of_file =
      passes_file_lock(kernel_frames_of(wait)) || (wait.lock && wait.lock->starts_with('/'));
  return of_file ? Holdup::kFileLock : Holdup::kProgramLock;
}

Holdup sleep_holdup(const DelayCause& cause) {
  const Wait& wait = cause.wait;
  if (passes_dirty_throttling(kernel_frames_of(wait))) return Holdup::kDirtyPages;
  if (passes_reclaim(kernel_frames_of(wait))) return Holdup::kReclaim;
  if (kind_of(wait) == WaitKind::kLock) return lock_holdup(wait);
  const auto kernel = kernel_frames_of(wait);
  if (passes_through(kernel, kFileServerFrames)) return Holdup::kFileServer;
  if (passes_through(kernel, kDiskFrames)) return Holdup::kDisk;
  if (passes_through(kernel, kConnectingFrames)) return Holdup::kConnecting;
  if (wait.activity == Activity::kSleeping) {
    // A read that sleeps is idle, so a delay on a pipe or a socket is a writer's.
    if (cause.file == "(pipe)" || passes_through(kernel, kFullPipeFrames)) return Holdup::kFullPipe;
    if (cause.file == "(socket)" || passes_through(kernel, kFullSocketFrames))
      return Holdup::kFullSocket;
    if (passes_through(kernel, {"n_tty_write*"})) return Holdup::kFullTerminal;
  }
  return passes_through(kernel, kVforkFrames) ? Holdup::kChild : Holdup::kOther;
}

/// Whoever ends a wait for a disk or a network only happened to be on the CPU, and is no culprit.
const Waker* culprit_of(const Wait& wait, Holdup holdup) {
  using enum Holdup;
  if (wait.holder) return &wait.holder->task;
  if (wait.waker.kind != "task" || wait.peer) return nullptr;
  const bool is_to_blame = holdup == kCpuTaken || holdup == kFileLock || holdup == kProgramLock ||
                           holdup == kKernelLock || holdup == kFullPipe || holdup == kFullSocket ||
                           holdup == kChild || holdup == kOther;
  return is_to_blame ? &wait.waker : nullptr;
}

/// The time that each value of something has.
template <class Value>
class TimeTally {
 public:
  void add(const std::optional<Value>& value, uint64_t ns) {
    all_ns_ += ns;
    if (value) ns_[*value] += ns;
  }

  std::optional<Value> with_more_than(double share) const {
    for (const auto& [value, ns] : ns_) {
      if (ratio(ns, all_ns_) > share) return value;
    }
    return std::nullopt;
  }

 private:
  std::map<Value, uint64_t> ns_;
  uint64_t all_ns_ = 0;
};

struct BlameSum {
  Blame blame;
  uint64_t main_ns = 0;
  TimeTally<int64_t> pids;
  TimeTally<std::string> files;
};

}  // namespace

Holdup holdup_of(const DelayCause& cause) {
  const Wait& wait = cause.wait;
  if (wait.waker.kind == "quota") return Holdup::kCpuQuota;
  if (wait.activity == Activity::kOnCpu) return Holdup::kOnCpu;
  if (wait.activity != Activity::kRunqueue) return sleep_holdup(cause);
  return wait.waker.kind == "idle" ? Holdup::kCpuIdle : Holdup::kCpuTaken;
}

bool is_routine(Holdup holdup) {
  using enum Holdup;
  return holdup == kOnCpu || holdup == kFullPipe || holdup == kFullSocket ||
         holdup == kFullTerminal;
}

std::vector<Blame> divide_blame(const Delays& delays) {
  using Text = std::optional<std::string>;
  std::map<std::tuple<Holdup, Text, Text, Text, std::optional<Cgroup>, std::string>, BlameSum> sums;
  std::map<Holdup, uint64_t> kind_ns;
  uint64_t all_ns = 0;
  for (const auto& [cause, time] : delays.causes) {
    const Wait& wait = cause.wait;
    const Holdup holdup = holdup_of(cause);
    const Waker* culprit = culprit_of(wait, holdup);
    const uint64_t ns = time.from();
    auto& [blame, main_ns, pids, files] =
        sums[{holdup, culprit != nullptr ? Text(culprit->name) : Text(), wait.lock, wait.peer,
              wait.cgroup, holdup == Holdup::kOther ? site_of(wait) : ""}];
    if (blame.main == nullptr || ns > main_ns) {
      blame.holdup = holdup;
      blame.main = &cause;
      main_ns = ns;
      if (culprit != nullptr) blame.culprit = *culprit;
    }
    blame.time.merge(time);
    if (culprit != nullptr) pids.add(culprit->pid, ns);
    files.add(cause.file, ns);
    kind_ns[holdup] += ns;
    all_ns += ns;
  }
  std::vector<Blame> blames;
  for (auto& [id, sum] : sums) {
    Blame& blame = blames.emplace_back(std::move(sum.blame));
    if (blame.culprit) {
      blame.culprit->pid = sum.pids.with_more_than(kShareOfNamedId);
      blame.culprit->tid.reset();
    }
    blame.file = sum.files.with_more_than(0.5);
    blame.share = ratio(blame.time.from(), all_ns);
    blame.kind_share = ratio(kind_ns[blame.holdup], all_ns);
  }
  std::ranges::stable_sort(blames, std::greater(), [](const Blame& blame) {
    return std::tuple(blame.kind_share, blame.holdup, blame.share);
  });
  return blames;
}

std::optional<int64_t> main_victim(const Delays& delays) {
  TimeTally<int64_t> pids;
  for (const auto& [cause, time] : delays.causes) pids.add(cause.pid, time.from());
  return pids.with_more_than(kShareOfNamedId);
}

}  // namespace readlat::model
