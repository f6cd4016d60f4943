#include "model/explain/wait_site.h"

#include <algorithm>
#include <span>
#include <string_view>

#include "model/explain/frame_names.h"

namespace readlat::model {
namespace {

/// The kernel's functions, without their leading underscores.
using Patterns = NamePatterns;

// clang-format off
/// These stand between a probed function and its caller.
const Patterns kTrampolines = {"bpf_trampoline*", "return_to_handler"};
const Patterns kEntryFrames = {
    "entry_SYSCALL*", "do_syscall_64", "x64_sys_call", "el0*", "do_el0_svc", "invoke_syscall",
    "ret_from_fork*"};
const Patterns kSchedulerFrames = {
    "schedule*", "io_schedule*", "switch_to", "context_switch", "finish_task_switch",
    "preempt_schedule*", "cond_resched*", "wait_woken", "wait_for_common*", "do_wait_for_common",
    "wait_for_completion*", "bit_wait*", "wait_on_bit*", "out_of_line_wait_on_bit*",
    "futex_do_wait", "futex_wait_queue*"};
const Patterns kLockFrames = {
    "mutex_lock*", "rt_mutex_*", "rwsem_down_*", "down", "down_*", "percpu_rwsem_wait",
    "percpu_down_*"};
const Patterns kUnlockFrames = {
    "mutex_unlock*", "rt_mutex_*", "rwsem_*", "up", "up_read", "up_write", "downgrade_write",
    "percpu_up_*", "wake_up_q", "try_to_wake_up", "ttwu_*"};
const Patterns kFileLockFrames = {
    "locks_lock_inode_wait", "flock_lock_inode_wait", "posix_lock_inode_wait", "do_lock_file_wait",
    "fcntl_setlk*", "*sys_flock"};
/// The kernel cannot tell what these waits are for, but the program's frames can.
const Patterns kFutexFrames = {"futex_*", "do_futex", "*sys_futex*", "do_semtimedop"};
const Patterns kReclaimFrames = {
    "try_to_free_pages", "try_to_free_mem_cgroup_pages", "do_try_to_free_pages", "shrink_node*",
    "shrink_lruvec", "alloc_pages_direct_reclaim", "node_reclaim", "reclaim_high",
    "reclaim_throttle", "throttle_direct_reclaim", "mem_cgroup_handle_over_high"};
const Patterns kInputFrames = {
    "pipe_read", "anon_pipe_read", "fifo_pipe_read", "pipe_wait_readable", "wait_for_partner",
    "ipipe_prep", "tracing_wait_pipe", "ring_buffer_wait",
    "unix_stream_read_generic", "unix_stream_data_wait", "sk_wait_data",
    "skb_wait_for_more_packets", "inet_csk_accept", "unix_accept", "n_tty_read", "ep_poll",
    "do_epoll_wait", "do_poll", "do_sys_poll", "do_select", "eventfd_read", "signalfd_*",
    "inotify_read", "fanotify_read", "devkmsg_read", "syslog_print", "evdev_read",
    "fuse_dev_do_read", "do_wait", "do_sigtimedwait", "sigsuspend", "do_sys_pause",
    "x64_sys_pause", "do_msgrcv", "do_mq_timedreceive"};
const Patterns kTimerFrames = {"do_nanosleep", "hrtimer_nanosleep", "timerfd_read*"};
const Patterns kStreamTypes = {"pipe", "socket", "tty"};
// clang-format on

/// Drops what the compiler or the symbol table adds to a name: "__foo.isra.0 [ext4]" is "foo".
std::string_view plain_name(std::string_view frame) {
  frame = without_underscores(frame);
  return frame.substr(0, frame.find_first_of(". +"));
}

bool is_among(Patterns patterns, std::string_view frame) {
  return fits_any(patterns, plain_name(frame));
}

/// For a wait on a futex, a goroutine's, or one whose kernel frames are not known.
WaitKind kind_in_program(const Wait& wait) {
  const Primitive primitive = primitive_of(user_frames_of(wait));
  if (primitive == Primitive::kLock) return WaitKind::kLock;
  if (primitive == Primitive::kCondition) return WaitKind::kCondition;
  const bool timed_out = wait.waker.kind == "interrupt" && wait.waker.name == "timer" &&
                         passes_through(kernel_frames_of(wait), kFutexFrames);
  return timed_out || parking_site(wait) == "time.Sleep" ? WaitKind::kTimer : WaitKind::kOther;
}

/// Whether the wait is in a write. Such a thread is held up by its reader, and is not idle.
bool is_sending(const Wait& wait) {
  return std::ranges::any_of(kernel_frames_of(wait), [](const std::string& frame) {
    return fits_any({"*write*", "*send*", "*connect*"}, frame);
  });
}

}  // namespace

WaitKind kind_of(const Wait& wait, const std::optional<std::string>& filetype) {
  if (wait.activity == Activity::kRunqueue) return WaitKind::kOther;
  const auto kernel = kernel_frames_of(wait);
  if (wait.lock || wait.holder || passes_through(kernel, kLockFrames) || passes_file_lock(kernel))
    return WaitKind::kLock;
  if (wait.activity != Activity::kSleeping || passes_reclaim(kernel)) return WaitKind::kOther;
  if (passes_through(kernel, kTimerFrames)) return WaitKind::kTimer;
  if (passes_through(kernel, kInputFrames)) return WaitKind::kInput;
  if (passes_through(kernel, kFutexFrames) || site_of(wait).empty()) {
    if (const WaitKind kind = kind_in_program(wait); kind != WaitKind::kOther) return kind;
  }
  const bool stream = filetype && is_among(kStreamTypes, *filetype);
  return stream && !is_sending(wait) ? WaitKind::kInput : WaitKind::kOther;
}

bool passes_through(std::span<const std::string> kernel_frames, NamePatterns patterns) {
  return std::ranges::any_of(kernel_frames,
                             [&](const std::string& frame) { return is_among(patterns, frame); });
}

bool passes_file_lock(std::span<const std::string> kernel_frames) {
  return passes_through(kernel_frames, kFileLockFrames);
}

bool passes_reclaim(std::span<const std::string> kernel_frames) {
  return passes_through(kernel_frames, kReclaimFrames);
}

bool passes_dirty_throttling(std::span<const std::string> kernel_frames) {
  return passes_through(kernel_frames, {"balance_dirty_pages*"});
}

std::vector<std::string> kernel_path(const Wait& wait) {
  std::vector<std::string> path;
  for (const auto& frame : kernel_frames_of(wait)) {
    if (runs_probe(frame) || is_among(kTrampolines, frame) || is_among(kEntryFrames, frame))
      continue;
    if (!path.empty() || !is_among(kSchedulerFrames, frame)) path.push_back(frame);
  }
  // Under fexit a function is on the stack twice.
  path.erase(std::unique(path.begin(), path.end()), path.end());
  return path;
}

std::vector<std::string> user_path(const Wait& wait) {
  const auto frames = user_frames_of(wait);
  return {frames.begin(), frames.end()};
}

std::string site_of(const Wait& wait) {
  for (const auto& frame : kernel_path(wait)) {
    if (frame.starts_with('[')) break;  // The kernel hides its symbols.
    if (is_among(kLockFrames, frame)) continue;
    return frame == "__futex_wait" ? "futex_wait" : frame.substr(0, frame.find('.'));
  }
  return "";
}

bool is_on_kernel_lock(const Wait& wait) {
  const auto kernel = kernel_frames_of(wait);
  // A futex that passes on priorities sleeps on a mutex of the kernel.
  return passes_through(kernel, kLockFrames) && !passes_through(kernel, {"futex_lock_pi*"});
}

Wait holder_stack(const Wait& wait) {
  if (!wait.holder) return {};
  Wait stack{.frames = wait.holder->frames, .kernel_frames = wait.holder->kernel_frames};
  const auto user = user_path(stack);
  stack.frames = is_on_kernel_lock(wait) ? kernel_path(stack) : std::vector<std::string>();
  const auto is_unlock = [](const std::string& frame) { return is_among(kUnlockFrames, frame); };
  const auto last_unlock = std::find_if(stack.frames.rbegin(), stack.frames.rend(), is_unlock);
  stack.frames.erase(stack.frames.begin(), last_unlock.base());
  stack.kernel_frames = stack.frames.size();
  stack.frames.insert(stack.frames.end(), user.begin(), user.end());
  return stack;
}

std::string holding_function(const Wait& wait) {
  const Wait stack = holder_stack(wait);
  const auto site = site_of(stack);
  return site.empty() ? distinct_function(user_frames_of(stack), user_frames_of(wait)) : site;
}

std::string parking_site(const Wait& wait) {
  std::string site;
  for (const std::string_view frame : user_path(wait)) {
    const bool only_waits =
        fits_any({"runtime.*", "internal/*", "sync.*", "time.*", "net.*", "os.*"}, frame);
    if (!only_waits || frame == "runtime.goexit") break;
    site = frame;
  }
  // A statement of the language calls these.
  if (site.starts_with("runtime.chanrecv")) return "a channel receive";
  if (site.starts_with("runtime.chansend")) return "a channel send";
  return site == "runtime.selectgo" ? "a select" : site;
}

}  // namespace readlat::model
