// Calls that their cgroup's limits hold back, or a process in another cgroup.

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "culprits.h"

enum { kMaxText = 128, kMaxFile = 1024 };

static const char* const kOther = "other";

static const char* path_of(const char* cgroup, const char* file) {
  static char path[kMaxText];
  snprintf(path, sizeof path, "/sys/fs/cgroup/%s/%s", cgroup, file);
  return path;
}

static void write_text(const char* path, const char* text) {
  const int fd = open(path, O_WRONLY);
  require(fd >= 0 && write(fd, text, strlen(text)) > 0, path);
  close(fd);
}

static const char* read_text(const char* path) {
  static char text[kMaxFile];
  memset(text, 0, sizeof text);
  const int fd = open(path, O_RDONLY);
  require(fd >= 0 && read(fd, text, sizeof text - 1) >= 0, path);
  close(fd);
  return text;
}

static void set(const char* cgroup, const char* file, const char* value) {
  write_text(path_of(cgroup, file), value);
}

static const char* get(const char* cgroup, const char* file) {
  return read_text(path_of(cgroup, file));
}

int with_cgroups(int (*play)(void)) {
  if (!getenv("READLAT_GUEST")) {
    fprintf(stderr, "%s changes the cgroup tree, so it runs only in a guest\n", case_name);
    return 1;
  }
  const char* const controllers[] = {"cpu", "memory", "io"};
  char undo[kMaxText] = " ";
  char* end = undo + 1;
  for (size_t i = 0; i < sizeof controllers / sizeof *controllers; ++i) {
    const char* found = strstr(get("", "cgroup.subtree_control"), controllers[i]);
    while (found && found[strlen(controllers[i])] > ' ') found = strstr(found + 1, controllers[i]);
    if (!found) end = stpcpy(stpcpy(end, " -"), controllers[i]);
  }
  set("", "cgroup.subtree_control", "+cpu +memory +io");
  require(mkdir(path_of(case_name, ""), 0755) == 0 && mkdir(path_of(kOther, ""), 0755) == 0,
          "mkdir");
  char dirty_ratio[kMaxFile];
  snprintf(dirty_ratio, sizeof dirty_ratio, "%s", read_text("/proc/sys/vm/dirty_ratio"));
  const int status = play();
  write_text("/proc/sys/vm/dirty_ratio", dirty_ratio);  // This also clears dirty_bytes.
  require(rmdir(path_of(case_name, "inner")) == 0 || errno == ENOENT, "rmdir");
  require(rmdir(path_of(case_name, "")) == 0 && rmdir(path_of(kOther, "")) == 0, "rmdir");
  set("", "cgroup.subtree_control", undo);
  return status;
}

void enter_own_cgroup(void) {
  set(case_name, "cgroup.procs", "0");
  fact("cgroup", "\"/%s\"", case_name);
}

// The CPU.

static int bursts[2];

/// Returns once the process is in the other cgroup.
static void start_neighbour(const char* name, void (*body)(void)) {
  stay_on_this_cpu();
  const pid_t pid = start_process(name, body);
  char text[kMaxText];
  snprintf(text, sizeof text, "%d", pid);
  set(kOther, "cgroup.procs", text);
  fact("neighbour_pid", "%d", pid);
  nap(20 * kMillisecond);
}

/// It has the CPU whenever the caller is throttled, and hardly ever takes it from the caller.
static void fill_idle_time(void) {
  for (;;) burn(kMillisecond);
}

static void start_quota(void) {
  set(kOther, "cpu.weight", "1");
  set(case_name, "cpu.weight", "10000");
  start_neighbour("idler", fill_idle_time);
  set(case_name, "cpu.max", is_control ? "200000 100000" : "40000 100000");
}

static bool has_throttled(const char* cgroup) {
  const char* time = strstr(get(cgroup, "cpu.stat"), "throttled_usec ");
  require(time != NULL, "throttled_usec");
  return strchr(time, ' ')[1] != '0';
}

/// The caller's own cgroup has used up its quota once, and has plenty since. Its parent's is short.
static void start_nested_quota(void) {
  start_quota();
  char inner[kMaxText / 2];
  snprintf(inner, sizeof inner, "%s/inner", case_name);
  require(mkdir(path_of(inner, ""), 0755) == 0, "mkdir");
  set(inner, "cgroup.procs", "0");
  set(case_name, "cgroup.subtree_control", "+cpu");
  set(inner, "cpu.max", "5000 100000");
  while (!has_throttled(inner)) burn(kMillisecond);
  set(inner, "cpu.max", "200000 100000");
}

NAMED void render(struct call* call) {
  (void)call;
  burn(kMillisecond);
  // Reading this clock makes the kernel check the quota. Otherwise the next reading, which is
  // between two calls, would be where the thread is throttled.
  clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

static void run_bursts(void) {
  take_precedence();
  for (;;) {
    receive_byte(bursts[0]);
    burn(60 * kMillisecond);
  }
}

static void start_hog(void) {
  require(pipe(bursts) == 0, "pipe");
  start_neighbour("hog", run_bursts);
  set(case_name, "cpu.max", "200000 100000");
}

NAMED void render_beside_hog(struct call* call) {
  if (call->planted) send_byte(bursts[1], 0);
  burn(kMillisecond);
}

// Memory.

static char* touch_pages(size_t size) {
  char* pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  require(pages != MAP_FAILED, "mmap");
  madvise(pages, size, MADV_NOHUGEPAGE);
  for (size_t at = 0; at < size; at += kPage) pages[at] = 1;
  return pages;
}

/// The kernel's penalty grows with the share by which a cgroup is over its limit.
static void take_ballast(void) {
  touch_pages(12 * kMebibyte);
}

/// A planted call starts at the limit, with nothing that could be freed.
static void move_limit(struct call* call, bool rare) {
  static bool lowered;
  if (lowered) set(case_name, "memory.high", "max");
  lowered = rare && call->planted;
  if (lowered) set(case_name, "memory.high", get(case_name, "memory.current"));
}

NAMED void use_buffer(struct call* call) {
  (void)call;
  munmap(touch_pages(kMebibyte * 3 / 4), kMebibyte * 3 / 4);
  NO_TAIL_CALL();
}

static const size_t kCacheSize = 24 << 20;
static int file;

static void make_sparse_file(void) {
  file = open_own(".data", O_TRUNC);
  require(ftruncate(file, (off_t)kCacheSize) == 0, "ftruncate");
  // Without readahead the cache is made of single pages, which take the longest to free.
  posix_fadvise(file, 0, 0, POSIX_FADV_RANDOM);
}

static void fill_page_cache(struct call* call, bool rare) {
  static char chunk[1 << 16];
  if (!rare || !call->planted) return;
  set(case_name, "memory.high", "max");
  for (size_t at = 0; at < kCacheSize; at += sizeof chunk) {
    require(pread(file, chunk, sizeof chunk, (off_t)at) > 0, "pread");
  }
}

/// The thread that lowers the limit reclaims what is over it.
NAMED void shrink(struct call* call) {
  burn(kMillisecond);
  if (!call->planted) return;
  const int64_t start = now_ns();
  set(case_name, "memory.high", "4M");
  call->cause_ns = now_ns() - start;
}

// Dirty pages.

static const size_t kLogBurst = 6 << 20;

/// The limit is the whole machine's, because newer kernels count a cgroup's dirty pages too late
/// for a burst this short.
static void limit_writes(void) {
  file = open_own(".data", O_TRUNC);
  struct stat status;
  require(fstat(file, &status) == 0, "fstat");
  char limit[kMaxText];
  snprintf(limit, sizeof limit, "%u:%u wbps=16000000", major(status.st_dev), minor(status.st_dev));
  set(case_name, "io.max", limit);
  write_text("/proc/sys/vm/dirty_bytes", "2000000");
}

static void drop_burst(struct call* call, bool rare) {
  static bool after_burst;
  if (after_burst) require(ftruncate(file, 0) == 0, "ftruncate");
  after_burst = rare && call->planted;
}

NAMED void write_log(struct call* call) {
  static char record[1 << 14];
  for (size_t at = 0; at < (call->planted ? kLogBurst : sizeof record); at += sizeof record) {
    require(pwrite(file, record, sizeof record, (off_t)at) == sizeof record, "pwrite");
  }
}

const struct culprit kCgroupCulprits[] = {
    {"quota", render, start_quota, .off_cpu = true, .in_cgroup = true},
    {"nested", render, start_nested_quota, .off_cpu = true, .in_cgroup = true},
    {"neighbour", render_beside_hog, start_hog, .off_cpu = true, .in_cgroup = true},
    {"high", use_buffer, take_ballast, move_limit, .off_cpu = true, .in_cgroup = true},
    {"reclaim", shrink, make_sparse_file, fill_page_cache, .in_cgroup = true},
    {"dirty", write_log, limit_writes, drop_burst, .off_cpu = true, .in_cgroup = true},
    {},
};
