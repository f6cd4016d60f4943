#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "culprits.h"

double turns_per_ns = 1;

void require(bool done, const char* what) {
  if (done) return;
  perror(what);
  _exit(1);
}

int64_t clock_ns(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return time.tv_sec * 1000000000 + time.tv_nsec;
}

int64_t now_ns(void) {
  return clock_ns(CLOCK_MONOTONIC);
}

void nap(int64_t ns) {
  struct timespec time = {ns / 1000000000, ns % 1000000000};
  while (nanosleep(&time, &time) != 0 && errno == EINTR) continue;
}

void calibrate_burn(void) {
  const int64_t turns = 500000;
  int64_t least_ns = INT64_MAX;
  for (int round = 0; round < 10; ++round) {
    const int64_t start = now_ns();
    burn(turns);
    const int64_t ns = now_ns() - start;
    if (ns < least_ns) least_ns = ns;
  }
  turns_per_ns = (double)turns / (double)least_ns;
}

void stay_on_this_cpu(void) {
  cpu_set_t cpus;
  CPU_ZERO(&cpus);
  CPU_SET(sched_getcpu(), &cpus);
  require(sched_setaffinity(0, sizeof cpus, &cpus) == 0, "sched_setaffinity");
}

void take_precedence(void) {
  const struct sched_param realtime = {.sched_priority = 1};
  sched_setscheduler(0, SCHED_FIFO, &realtime);
}

int open_own(const char* suffix, int flags) {
  char path[64];
  snprintf(path, sizeof path, "%s%s", case_name, suffix);
  const int fd = open(path, flags | O_CREAT | O_RDWR, 0600);
  require(fd >= 0, path);
  return fd;
}

void send_byte(int fd, char byte) {
  require(write(fd, &byte, 1) == 1, "write");
}

char receive_byte(int fd) {
  char byte = 0;
  require(read(fd, &byte, 1) == 1, "read");
  return byte;
}

struct launch {
  const char* name;
  void (*body)(void);
  atomic_int tid;
};

static void* run_thread(void* argument) {
  struct launch* launch = argument;
  void (*body)(void) = launch->body;
  prctl(PR_SET_NAME, launch->name);
  launch->tid = gettid();
  body();
  return NULL;
}

pid_t start_thread(const char* name, void (*body)(void)) {
  struct launch launch = {name, body, 0};
  pthread_t thread;
  require(pthread_create(&thread, NULL, run_thread, &launch) == 0, "pthread_create");
  while (launch.tid == 0) nap(kMillisecond);
  return launch.tid;
}

pid_t start_process(const char* name, void (*body)(void)) {
  const pid_t parent = getpid();
  const pid_t pid = fork();
  require(pid >= 0, "fork");
  if (pid > 0) return pid;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);
  prctl(PR_SET_NAME, name);
  body();
  _exit(0);
}
