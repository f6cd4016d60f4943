// Processes that are busy, and that nothing holds up.

#include <fcntl.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scenes.h"

// The two processes of each of these scenes have a CPU each.

enum { kBlocks = 150 };
static const int64_t kLoopNs = 600000000;
static char block[1 << 14];

/// It is slower than the producer, which therefore waits for room in the pipe.
static void consume(void) {
  for (int i = 0; i < kBlocks; ++i) {
    for (ssize_t left = sizeof block, size = 0; left > 0; left -= size) {
      size = read(cues[0], block, (size_t)left);
      require(size > 0, "read");
    }
    spin(CLOCK_MONOTONIC, 4 * kMillisecond);
  }
}

static void produce(void) {
  for (int i = 0; i < kBlocks; ++i) require(write(cues[1], block, sizeof block) > 0, "write");
}

static void compute(void) {
  spin(CLOCK_MONOTONIC, kLoopNs);
}

static void call_quickly(void) {
  const int fd = open("/dev/zero", O_RDONLY);
  for (const int64_t end = now_ns() + kLoopNs; now_ns() < end;) receive_byte(fd);
  close(fd);
}

static void do_job(void) {
  for (int i = 0; i < 10; ++i) syscall(SYS_getuid);
}

static void run_jobs(void) {
  for (int job = 0; job < 300; ++job) {
    char name[16];
    snprintf(name, sizeof name, "job-%d", job);
    waitpid(start_process(name, do_job), NULL, 0);
  }
}

enum { kWakeUps = 40, kNobody = 65534 };

/// It sleeps three times for each wake-up that it gives, so that the two have different counts.
static void wake_sleeper(void) {
  for (int i = 0; i < kWakeUps; ++i) {
    for (int naps = 0; naps < 3; ++naps) nap(kMillisecond);
    give_cue();
  }
}

static void prepare_sleeper(void) {
  move_to_last_cpu();
  require(setuid(kNobody) == 0, "setuid");
}

static void be_woken(void) {
  for (int i = 0; i < kWakeUps; ++i) await_cue();
}

const struct actor kBustleActors[] = {
    {"pipeline", "consumer", consume, move_to_last_cpu},
    {"pipeline", "producer", produce},
    {"loops", "loop", compute, move_to_last_cpu},
    {"loops", "quick", call_quickly},
    {"churn", "cron", run_jobs},
    {"relay", "waker", wake_sleeper},
    {"relay", "sleeper", be_woken, prepare_sleeper},
    {},
};
