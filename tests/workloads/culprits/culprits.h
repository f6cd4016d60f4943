#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>
#include <time.h>

/// Keeps a function whole and under its own name.
#ifdef __clang__
#define NAMED __attribute__((noinline))
#else
#define NAMED __attribute__((noipa))
#endif

/// After a function's last call, this keeps the function in the stacks.
#define NO_TAIL_CALL() __asm__ volatile("")

static const int64_t kMicrosecond = 1000;
static const int64_t kMillisecond = 1000000;
static const size_t kPage = 4096;
static const size_t kMebibyte = 1 << 20;

enum kind { KIND_GET, KIND_PUT, KIND_SCAN };

/// One call of handle().
struct call {
  enum kind kind;
  int tenant;
  const char* token;
  bool nightly;
  int result;
  /// It is meant to be slow. In a control, none is.
  bool planted;
  int64_t latency_ns;
  /// The time in the planted cause, and in the decoy.
  int64_t cause_ns;
  int64_t decoy_ns;
};

/// One reason for calls to be slow. Only `name` and `call` are required.
struct culprit {
  const char* name;
  /// The body of handle().
  void (*call)(struct call*);
  void (*start)(void);
  /// Runs before each call, untimed. `rare` is true for every 50th, in a control too.
  void (*prepare)(struct call*, bool rare);
  /// The threads that make calls, besides the main one.
  int more_threads;
  /// The cause is all of a call's time off the CPU.
  bool off_cpu;
  /// It runs in a cgroup of its own name, which only a guest may make.
  bool in_cgroup;
};

/// Each list ends with an entry that has no name.
extern const struct culprit kCodeCulprits[];
extern const struct culprit kBackendCulprits[];
extern const struct culprit kLockCulprits[];
extern const struct culprit kCgroupCulprits[];

/// The name on the command line, which is also the callers' comm.
extern const char* case_name;
extern bool is_control;

/// Adds a field to the line that is printed at the end.
__attribute__((format(printf, 2, 3))) void fact(const char* name, const char* format, ...);

/// Runs `play` in the cgroup /CASE, and restores the cgroups and settings. Returns play's result.
int with_cgroups(int (*play)(void));
void enter_own_cgroup(void);

/// Exits unless `done`.
void require(bool done, const char* what);

int64_t clock_ns(clockid_t clock);
int64_t now_ns(void);
void nap(int64_t ns);
void stay_on_this_cpu(void);

/// Gives the calling thread real-time priority, where that is allowed.
void take_precedence(void);

/// A file in FOLDER whose name is the case's, followed by `suffix`.
int open_own(const char* suffix, int flags);

void send_byte(int fd, char byte);
char receive_byte(int fd);

/// Runs `body` in a new thread of that name, and returns the thread's id.
pid_t start_thread(const char* name, void (*body)(void));

/// Runs `body` in a new process of that name, which ends when its parent does.
pid_t start_process(const char* name, void (*body)(void));

extern double turns_per_ns;
void calibrate_burn(void);

/// Computes for about `ns`, with no call, so that samples fall in the function that uses it.
__attribute__((always_inline, artificial)) static inline void burn(int64_t ns) {
  uint64_t state = 1;
  for (int64_t turns = (int64_t)((double)ns * turns_per_ns); turns > 0; --turns) {
    state = state * state + 3;
    __asm__ volatile("" : "+r"(state));
  }
}
