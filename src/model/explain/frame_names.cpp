#include "model/explain/frame_names.h"

#include <algorithm>

#include "base/name_patterns.h"
#include "base/strings.h"

namespace readlat::model {
namespace {

/// A library's frames for one wait are no deeper than this.
constexpr size_t kPrimitiveDepth = 10;

// clang-format off
const NamePatterns kProbeParts = {
    "bpf_prog_*", "bpf_tramp_*", "bpf_trace_*", "traceiter_*", "perf_syscall_*", "perf_trace_*",
    "trace_call_bpf*", "trace_sys*", "syscall_trace_*", "syscall_exit_work*", "kprobe_*",
    "kretprobe_*", "fprobe_*", "ftrace_*", "arch_ftrace_*", "function_graph_*", "rethook_*",
    "arch_rethook_*", "arch_kretprobe_*", "trampoline_handler*", "optimized_callback*"};
const NamePatterns kUprobeParts = {
    "*uprobe*", "*uretprobe*", "asm_exc_int3*", "asm_exc_debug*", "el0_dbg*", "el0_brk*",
    "el0_softstp*"};

/// Locks that sleep on a futex of their own.
const NamePatterns kFutexLocks = {
    // glibc and musl
    "lll_lock_wait*", "lll_clocklock*", "lll_timedlock*", "pthread_mutex_lock*",
    "pthread_mutex_timedlock*", "pthread_mutex_clocklock*", "pthread_mutex_cond_lock*",
    "pthread_rwlock_*", "mtx_lock", "mtx_timedlock", "lockfile", "flockfile",
    // C++
    "gthread_mutex_lock", "*mutex::lock", "*mutex::lock_shared", "*mutex::try_lock_*",
    "*SpinLock::SlowLock*", "*SharedMutexImpl*",
    // Rust
    "*::lock_contended*", "*::read_contended*", "*::write_contended*",
    // Go's runtime
    "runtime.lock2"};
/// Locks that sleep on a semaphore or a condition variable, or that park the thread.
const NamePatterns kLayeredLocks = {
    "*Mutex::LockSlow*", "*Mutex::Lock", "*Mutex::ReaderLock", "*RawMutex::lock_slow*",
    "*RawRwLock::lock_*", "LWLockAcquire*", "LWLockWaitForVar", "ObjectMonitor::enter*",
    "ObjectMonitor::EnterI*", "ObjectMonitor::ReenterI*", "ObjectMonitor::reenter*",
    "ObjectSynchronizer::enter*", "take_gil", "*sync.(*Mutex).*", "sync.(*RWMutex).*",
    "*sync.runtime_SemacquireMutex", "sync.runtime_SemacquireRWMutex*"};
const NamePatterns kConditions = {
    "pthread_cond_*", "cnd_wait", "cnd_timedwait", "sem_wait*", "sem_timedwait*", "sem_clockwait*",
    "new_sem_wait*", "semop", "semtimedop", "pthread_join*", "pthread_clockjoin*",
    "pthread_timedjoin*", "thrd_join", "pthread_barrier_wait", "gomp_barrier_wait*",
    "gomp_team_barrier_wait*", "g_cond_wait*", "*condition_variable*", "*__atomic_futex_unsigned*",
    "*__atomic_wait*", "*__atomic_semaphore*", "*thread::join", "*Thread::join*", "*CondVar::Wait*",
    "*Mutex::Await*", "*PerThreadSem*", "*Condvar::wait*", "*Parker::park*", "*thread::park*",
    "*PlatformEvent::park*", "ObjectMonitor::wait*", "runtime.notesleep", "runtime.notetsleep*",
    "runtime.chanrecv*", "runtime.selectgo", "sync.(*Cond).Wait", "sync.(*WaitGroup).Wait"};

/// Frames of a language's own libraries, and those that a program's every wait goes through.
const NamePatterns kWrappers = {
    "_*", "[*", "*+0x*", "0x*", "pthread_*", "lll_*", "futex_*", "do_futex_wait*", "sem_*", "mtx_*",
    "cnd_*", "thrd_*", "epoll_*", "std::*", "<std::*", "<&std::*", "core::*", "<core::*", "absl::*",
    "Absl*", "parking_lot*", "<parking_lot*", "lock_api::*", "runtime.*", "runtime/*", "internal/*",
    "syscall.*", "sync.*", "time.*", "net.*", "os.*", "io.*", "bufio.*", "PGSemaphore*", "LWLock*",
    "WaitEventSetWait*", "WaitLatch*", "SetLatch", "ProcSleep", "WaitOnLock", "LockAcquire*"};
constexpr std::string_view kLibcCalls =
    "syscall read readv pread pread64 preadv preadv2 preadv64 write writev pwrite pwrite64 pwritev "
    "pwritev2 pwritev64 recv recvfrom recvmsg recvmmsg send sendto sendmsg sendmmsg sendfile "
    "sendfile64 splice accept accept4 connect poll ppoll select pselect open open64 openat "
    "openat64 close fsync fdatasync sync syncfs msync sync_file_range fallocate fallocate64 "
    "posix_fallocate ftruncate ftruncate64 rename unlink stat fstat fstatat flock fcntl fcntl64 "
    "lockf lockf64 ioctl mmap mmap64 munmap madvise mprotect sleep usleep nanosleep "
    "clock_nanosleep sched_yield pause wait waitpid waitid wait4 sigwait sigwaitinfo sigtimedwait "
    "sigsuspend semop semtimedop msgrcv msgsnd fread fwrite fgets fputs fflush fclose fopen getline "
    "getdelim new_do_write memcpy memmove memset";
constexpr std::string_view kThreadStarts = "main start_thread thread_start start clone clone3";
/// What lies between the start of a thread and its function. A stripped libc has no names there.
const NamePatterns kThreadLaunchers = {
    "libc.so*", "libpthread*", "libstdc++*", "ld-musl*", "execute_native_thread_routine", "std::*",
    "core::*", "<alloc::*", "runtime.goexit", "runtime.main"};
// clang-format on

/// Without glibc's prefixes: "__GI___lll_lock_wait" is "lll_lock_wait".
std::string_view public_name(std::string_view frame) {
  frame = without_underscores(frame);
  return frame.starts_with("GI_") ? without_underscores(frame.substr(2)) : frame;
}

bool is_programs(const std::string& frame) {
  return !fits_any(kWrappers, frame) && !is_one_of(frame, kLibcCalls);
}

bool starts_thread(const std::string& frame) {
  return is_one_of(without_underscores(frame), kThreadStarts);
}

}  // namespace

bool runs_probe(std::string_view kernel_frame) {
  return fits_any(kProbeParts, without_underscores(kernel_frame));
}

bool runs_uprobe(std::string_view kernel_frame) {
  return fits_any(kUprobeParts, kernel_frame);
}

Primitive primitive_of(FrameNames user_frames) {
  auto found = Primitive::kUnknown;
  for (const auto& frame : user_frames.first(std::min(user_frames.size(), kPrimitiveDepth))) {
    const auto name = public_name(frame);
    if (fits_any(kLayeredLocks, name)) return Primitive::kLock;
    if (found != Primitive::kUnknown) continue;
    if (fits_any(kFutexLocks, name)) return Primitive::kLock;
    if (fits_any(kConditions, name)) found = Primitive::kCondition;
  }
  return found;
}

std::string program_function(FrameNames user_frames) {
  const auto own = std::ranges::find_if(user_frames, is_programs);
  return own == user_frames.end() ? "" : *own;
}

std::string distinct_function(FrameNames user_frames, FrameNames other) {
  auto theirs = other.begin();
  for (const auto& frame : user_frames) {
    if (!is_programs(frame)) continue;
    if (starts_thread(frame)) break;
    theirs = std::find_if(theirs, other.end(), is_programs);
    if (theirs == other.end() || *theirs++ != frame) return frame;
  }
  return program_function(user_frames);
}

bool is_outermost(FrameNames user_frames) {
  if (user_frames.empty()) return false;
  if (starts_thread(user_frames.front())) return true;
  for (const auto& caller : user_frames.subspan(1)) {
    if (starts_thread(caller)) return true;
    if (!fits_any(kThreadLaunchers, caller)) return false;
  }
  return user_frames.size() > 1;
}

}  // namespace readlat::model
