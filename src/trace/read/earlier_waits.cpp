#include "trace/read/earlier_waits.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <climits>

#include "base/escape.h"
#include "base/name_patterns.h"
#include "base/strings.h"
#include "model/explain/frame_names.h"
#include "model/explain/wait_site.h"
#include "model/profile/profile.h"
#include "symbols/unwind.h"
#include "trace/read/thread_memory.h"
#include "trace/sources/delays.h"
#include "trace/sources/io_arguments.h"

namespace readlat::trace {
namespace {

// clang-format off
const NamePatterns kSendingCalls = {
    "write*", "pwrite*", "send*", "connect", "msgsnd", "mq_timedsend*"};
/// These wait for room in one pipe or socket, or for data from another.
const NamePatterns kSplicingCalls = {"splice", "vmsplice", "tee"};
const NamePatterns kRoomFrames = {
    "pipe_wait_writable", "sk_stream_wait_memory", "sock_alloc_send_pskb"};
/// Interruptible waits for a program that serves a file system or page faults.
const NamePatterns kServedFrames = {"request_wait_answer", "handle_userfault"};
const NamePatterns kPageFaultFrames = {"*page_fault", "handle_mm_fault", "do_mem_abort"};
const NamePatterns kFreezerFrames = {"*refrigerator", "do_freezer_trap"};
// clang-format on

/// Such a parent is uninterruptible for as long as its child likes.
bool awaits_vfork_child(const BlockedCall& call, const model::Wait& wait) {
  const auto site = model::site_of(wait);
  return is_one_of(call.name(), "vfork clone clone3") &&
         (site.empty() || is_one_of(site, "wait_for_vfork_done kernel_clone"));
}

/// The stack takes CAP_SYS_ADMIN. Without it there may still be its innermost function.
std::vector<std::string> kernel_frames_now(ThreadId thread) {
  auto frames = parse_kernel_stack(thread.read("stack"));
  if (!frames.empty()) return frames;
  const auto function = thread.read("wchan");
  if (function.empty() || function.starts_with('0')) return {};
  return {function.substr(0, function.find('.'))};
}

std::string descriptor_link(ThreadId thread, uint64_t argument) {
  const auto fd = static_cast<int>(argument);
  return thread.link(fd == AT_FDCWD ? "cwd" : fmt::format("fd/{}", fd));
}

/// Names the file as the probes would.
void add_file_of_call(ThreadId thread, const BlockedCall& blocked, model::Call& call) {
  const std::string name(blocked.name());
  site place{};
  describe_syscall_io(name, true, place);
  std::string path;
  if (place.io.file_source == FILE_DESCRIPTOR) {
    path = descriptor_link(thread, blocked.arguments.at(place.io.file));
  } else if (describe_syscall_path(name, place)) {
    path = read_resident(thread, blocked.arguments.at(place.io.file), PATH_MAX);
    const size_t end = path.find('\0');
    if (end == std::string::npos) return;
    path.resize(end);
    if (!path.starts_with('/')) {
      const auto folder = descriptor_link(thread, place.io.file_source == FILE_PATH_AT
                                                      ? blocked.arguments.at(place.io.file - 1U)
                                                      : static_cast<uint64_t>(AT_FDCWD));
      path = path.empty() || folder.ends_with('/') ? folder + path : folder + "/" + path;
    }
  }
  if (path.starts_with("pipe:") || path.starts_with("socket:")) {
    call.filetype = path.substr(0, path.find(':'));
    call.file = "(" + *call.filetype + ")";
  } else if (!path.empty()) {
    call.file = escape_name(path);
  }
}

/// /proc shows only two registers, so the frames may end early.
std::vector<std::string> user_frames_now(const symbols::AddressSpace& space,
                                         const BlockedCall& call, const std::string& stack) {
  symbols::Registers registers;
  registers.pc = call.program_counter;
  registers.set(symbols::Registers::kStackPointer, call.stack_pointer);
  const symbols::StackCopy copy{
      .address = call.stack_pointer,
      .bytes = {reinterpret_cast<const uint8_t*>(stack.data()), stack.size()}};
  const auto unwound = symbols::unwind(space, {.registers = registers, .stack = copy});
  std::vector<std::string> frames;
  frames.reserve(unwound.frames.size() + 1);
  for (const auto& frame : unwound.frames)
    frames.push_back(escape_name(space.name(frame.instruction())));
  if (unwound.truncated) frames.emplace_back(model::kTruncatedFrame);
  return frames;
}

}  // namespace

bool may_be_held_up(const BlockedCall& call) {
  return call.waits_like_lock() || sleep_kind_of(call.name()) != SLEEP_AWAITS_WORK;
}

/// An interruptible sleep counts only where it is known to be a delay. Any driver can have an idle
/// one, and with nothing to wake it, that would be a finding in every run.
bool is_held_up(const BlockedCall& call, const model::Wait& wait) {
  const auto kernel = model::kernel_frames_of(wait);
  if (model::passes_through(kernel, kFreezerFrames)) return false;
  const bool is_blocked = wait.activity == model::Activity::kBlocked;
  if (model::passes_through(kernel, kServedFrames)) return true;
  if (!call.number)
    return model::passes_through(kernel, kPageFaultFrames) ||
           (is_blocked && wait.frames.size() <= 1);
  if (is_blocked) return !awaits_vfork_child(call, wait);
  if (call.waits_for_file_lock() || call.waits_like_lock()) return true;
  if (fits_any(kSplicingCalls, call.name())) return model::passes_through(kernel, kRoomFrames);
  return fits_any(kSendingCalls, call.name()) && !model::is_idle(model::kind_of(wait));
}

std::optional<model::Call> EarlierWaits::describe(ThreadId thread, const BlockedCall& call,
                                                  model::Activity activity) {
  model::Wait wait{
      .activity = activity, .waker = {"unknown", "unknown"}, .frames = kernel_frames_now(thread)};
  wait.kernel_frames = wait.frames.size();
  if (!is_held_up(call, wait)) return std::nullopt;
  model::Call described;
  add_file_of_call(thread, call, described);
  if (activity == model::Activity::kSleeping) {
    if (call.waits_like_lock() && !add_futex_lock(thread, call, wait)) return std::nullopt;
    if (call.waits_for_file_lock()) {
      wait.lock = described.file;
      wait.holder = holders_.find(thread.pid, thread.tid);
    }
  }
  described.wait = std::move(wait);
  return described;
}

/// The condition variables of musl, and at times those of glibc and Rust, wait just as a mutex
/// does. So it takes an owner in the lock, or the frames of a function that locks.
bool EarlierWaits::add_futex_lock(ThreadId thread, const BlockedCall& call, model::Wait& wait) {
  constexpr size_t kStackBytes = 16384;
  const uint64_t address = call.arguments[0];
  wait.holder = holders_.find(thread.pid, thread.tid);
  wait.lock = fmt::format("{:#x}", address);
  // With no stack, the memory map may be locked, and reading that would hang.
  const auto stack = read_resident(thread, call.stack_pointer, kStackBytes);
  if (!stack.empty() && call.abi == ABI_NATIVE) {
    if (!space_ || space_->first != thread.pid)
      space_.emplace(thread.pid, symbols::AddressSpace::snapshot(thread.tid, modules_));
    std::ranges::move(user_frames_now(space_->second, call, stack),
                      std::back_inserter(wait.frames));
    if (const auto variable = space_->second.variable(address); !variable.empty())
      wait.lock = escape_name(variable);
  }
  const auto primitive = model::primitive_of(model::user_frames_of(wait));
  if (primitive != model::Primitive::kUnknown) return primitive == model::Primitive::kLock;
  return wait.holder || call.waits_for_pi_futex();
}

}  // namespace readlat::trace
