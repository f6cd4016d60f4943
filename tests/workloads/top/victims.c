// Processes that are held up, and those that hold them up.

#include <fcntl.h>
#include <pthread.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scenes.h"

static int file;

// File locks.

static void open_lock(void) {
  file = open_own(".lock", 0);
}

static void hold_lock(int64_t ns) {
  require(flock(file, LOCK_EX) == 0, "flock");
  give_cue();
  nap(ns);
}

/// Returns how long the wait took.
static int64_t pass_lock(int fd) {
  const int64_t start = now_ns();
  require(flock(fd, LOCK_SH) == 0, "flock");
  const int64_t ns = now_ns() - start;
  require(flock(fd, LOCK_UN) == 0, "flock");
  return ns;
}

static void back_up(void) {
  hold_lock(600 * kMillisecond);
  require(flock(file, LOCK_UN) == 0, "flock");
}

static void run_app(void) {
  await_cue();
  say("app", "lost_ns", pass_lock(file));
}

static void keep_lock(void) {
  hold_lock(500 * kMillisecond);
}

static void come_late(void) {
  await_cue();
  pass_lock(file);
}

enum { kCrowdProcesses = 4, kCrowdThreads = 8 };

/// The nanoseconds that the threads of each process have waited.
static int64_t* crowd_ns;

/// Each thread adds a byte to the file as it arrives, and the last one waits 0.3 s.
static void close_gate(void) {
  require(ftruncate(file, 0) == 0, "ftruncate");
  hold_lock(0);
  while (lseek(file, 0, SEEK_END) < (off_t)kCrowdProcesses * kCrowdThreads) nap(10 * kMillisecond);
  nap(300 * kMillisecond);
  require(flock(file, LOCK_UN) == 0, "flock");
}

static int64_t pass_gate(int index) {
  (void)index;
  const int fd = open_own(".lock", O_APPEND);
  send_byte(fd, 0);
  return pass_lock(fd);
}

static void gather(void) {
  *crowd_ns = sum_over_threads(kCrowdThreads, pass_gate);
}

static void run_crowd(void) {
  int64_t* all = mmap(NULL, kPage, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  require(all != MAP_FAILED, "mmap");
  await_cue();
  for (crowd_ns = all; crowd_ns < all + kCrowdProcesses; ++crowd_ns) start_process("crowd", gather);
  while (wait(NULL) > 0) continue;
  int64_t sum = 0;
  for (int i = 0; i < kCrowdProcesses; ++i) sum += all[i];
  say("crowd", "lost_ns", sum);
}

// A mutex.

pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;

NAMED void compact_table(void) {
  pthread_mutex_lock(&table_lock);
  give_cue();
  nap(400 * kMillisecond);
  pthread_mutex_unlock(&table_lock);
  nap(100 * kMillisecond);
}

NAMED void read_table(void) {
  say("compactor", "tid", start_thread("compactor", compact_table));
  await_cue();
  const int64_t start = now_ns();
  pthread_mutex_lock(&table_lock);
  say("cache", "lost_ns", now_ns() - start);
  pthread_mutex_unlock(&table_lock);
}

// The CPU.

static void prepare_hog(void) {
  move_to_last_cpu();
  take_precedence();
}

/// The nap lets the player go back to sleep, so that one wake-up starts its wait.
static void hog_cpu(void) {
  nap(50 * kMillisecond);
  give_cue();
  spin(CLOCK_MONOTONIC, 600 * kMillisecond);
}

static void work(void) {
  const int64_t cpu_ns = 80 * kMillisecond;
  const int64_t start = now_ns();
  spin(CLOCK_THREAD_CPUTIME_ID, cpu_ns);
  say("batch", "lost_ns", now_ns() - start - cpu_ns);
}

// The disk.

static void open_data(void) {
  file = open_own(".data", O_TRUNC);
}

static void fill(size_t size) {
  static char chunk[1 << 16];
  for (size_t at = 0; at < size; at += sizeof chunk) {
    require(pwrite(file, chunk, sizeof chunk, (off_t)at) == sizeof chunk, "pwrite");
  }
}

static void commit(void) {
  fill(4 * kMebibyte);
  const int64_t start = now_ns();
  require(fsync(file) == 0, "fsync");
  say("db", "lost_ns", now_ns() - start);
}

enum { kReaders = 4, kPagesEach = 20, kMappedSize = kReaders * kPagesEach * 2 * 4096 };
static char* mapped;

static void write_pages(void) {
  open_data();
  fill(kMappedSize);
  require(fsync(file) == 0, "fsync");
}

/// It skips every other page, so that the kernel cannot join two threads' requests.
static int64_t touch_pages(int index) {
  const volatile char* first = mapped + kPage * 2 * kPagesEach * index;
  const int64_t start = now_ns();
  for (size_t page = 0; page < kPagesEach; ++page) (void)first[kPage * 2 * page];
  return now_ns() - start;
}

static void read_mapped(void) {
  require(posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED) == 0, "posix_fadvise");
  mapped = mmap(NULL, kMappedSize, PROT_READ, MAP_SHARED, file, 0);
  require(mapped != MAP_FAILED && madvise(mapped, kMappedSize, MADV_RANDOM) == 0, "mmap");
  say("reader", "lost_ns", sum_over_threads(kReaders, touch_pages));
  munmap(mapped, kMappedSize);
}

const struct actor kVictimActors[] = {
    {"flock", "backup", back_up, open_lock},
    {"flock", "app", run_app, open_lock},
    {"stuck", "keeper", keep_lock, open_lock},
    {"stuck", "late", come_late, open_lock, .stays_behind = true},
    {"crowd", "gate", close_gate, open_lock},
    {"crowd", "crowd", run_crowd},
    {"mutex", "cache", read_table},
    {"hog", "hog", hog_cpu, prepare_hog},
    {"hog", "player", await_cue, move_to_last_cpu},
    {"work", "batch", work, move_to_last_cpu},
    {"fsync", "db", commit, open_data},
    {"fault", "reader", read_mapped, write_pages},
    {},
};
