// Jobs that one thread queues and another runs. Each word is a step, NAME or NAME=NUMBER.
#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier)
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sdt.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define OPAQUE __attribute__((noinline, weak))

enum { THREADS = 4 };

struct job {
  long id;
  char name[24];
  // The clock before enqueue(), and after it.
  long before_ns, after_ns;
};

static int queue[2];
static atomic_long next_id = 1;
// The sum of all waits is between these.
static atomic_long least_ns, most_ns;

static long must(long result) {
  if (result >= 0) return result;
  perror("jobs");
  exit(1);
}

static long now_ns(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000 + time.tv_nsec;
}

OPAQUE void enqueue(long id, const char* name, const char* kind) {
  STAP_PROBE3(jobs, queued, id, name, kind);
}

OPAQUE void run_job(const struct job* job) {
  STAP_PROBE2(jobs, started, job->id, job->name);
}

static struct job new_job(const char* kind) {
  struct job job = {.id = next_id++};
  snprintf(job.name, sizeof job.name, "job %ld", job.id);
  job.before_ns = now_ns();
  enqueue(job.id, job.name, kind);
  job.after_ns = now_ns();
  return job;
}

static void* produce(void* count) {
  for (long i = 0; i < *(const long*)count; i++) {
    const struct job job = new_job(i % 4 == 0 ? "mail" : "print");
    must(write(queue[1], &job, sizeof job));
  }
  return NULL;
}

static void* consume(void* unused) {
  struct job job;
  while (must(read(queue[0], &job, sizeof job)) == sizeof job) {
    least_ns += now_ns() - job.after_ns;
    run_job(&job);
    most_ns += now_ns() - job.before_ns;
  }
  return unused;
}

static void in_threads(void* (*body)(void*), long number) {
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++) must(-pthread_create(&threads[i], NULL, body, &number));
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
}

static void* run_consumers(void* unused) {
  in_threads(consume, 0);
  return unused;
}

// Each of several threads queues `count` jobs. Other threads run them, or those of a child do.
static void pass_jobs(long count, int to_child) {
  must(pipe(queue));
  pthread_t consumers;
  const pid_t child = to_child ? (pid_t)must(fork()) : 0;
  if (to_child && child == 0) {
    close(queue[1]);
    run_consumers(NULL);
    _exit(0);
  }
  if (!to_child) must(-pthread_create(&consumers, NULL, run_consumers, NULL));
  in_threads(produce, count);
  close(queue[1]);
  must(to_child ? waitpid(child, NULL, 0) : -pthread_join(consumers, NULL));
  close(queue[0]);
}

static void* repeat_one_id(void* count) {
  for (long i = 0; i < *(const long*)count; i++) enqueue(7, "", "repeated");
  return NULL;
}

// Threads queue one id at the same time. Then it is run many times.
static void race(long count) {
  in_threads(repeat_one_id, count);
  for (int i = 0; i < 100; i++) run_job(&(struct job){.id = 7});
}

static void long_name(long length) {
  static char name[1000];
  memset(name, 'x', length);
  enqueue(0, name, "long");
}

OPAQUE long prepare(long number) {
  __asm__ volatile("");
  return number % 2;
}

OPAQUE void commit(void) {
  __asm__ volatile("");
}

// Between prepare() and commit() it asks for its parent, sleeps for 2 ms, and asks for its group.
static void* transact(void* count) {
  for (long i = 0; i < *(const long*)count; i++) {
    const long before_ns = now_ns();
    prepare(i);
    syscall(SYS_getppid);
    const long asleep_ns = now_ns();
    usleep(2000);
    least_ns += now_ns() - asleep_ns;
    syscall(SYS_getpgid, 0);
    commit();
    most_ns += now_ns() - before_ns;
  }
  return NULL;
}

static void step(const char* name, long number) {
  if (strcmp(name, "queue") == 0) pass_jobs(number, 0);
  if (strcmp(name, "hand_over") == 0) pass_jobs(number, 1);
  if (strcmp(name, "race") == 0) race(number);
  if (strcmp(name, "long_name") == 0) long_name(number);
  if (strcmp(name, "first_id") == 0) next_id = number;
  if (strcmp(name, "transact") == 0) in_threads(transact, number);
  for (long i = 0; strcmp(name, "drop") == 0 && i < number; i++) new_job("dropped");
  // From here on there are `number` processes more, which all use the same ids.
  for (long i = 0; strcmp(name, "fork") == 0 && i < number; i++) {
    if (must(fork()) == 0) return;
  }
  if (strcmp(name, "wait") == 0) {
    must(write(STDOUT_FILENO, "waiting\n", 8));
    getchar();
  }
}

int main(int argc, char** argv) {
  for (int i = 1; i < argc; i++) {
    char* value = strchrnul(argv[i], '=');
    const long number = *value ? strtol(value + 1, NULL, 10) : 0;
    *value = '\0';
    step(argv[i], number);
  }
  while (wait(NULL) > 0) continue;
  printf("least_ns=%ld\nmost_ns=%ld\n", (long)least_ns, (long)most_ns);
  return 0;
}
