// scenes FOLDER SCENE...
//
// Starts the processes of each scene, prints "NAME.pid=PID" for each, and then "ready". A line on
// stdin names scenes that are then played at once, after which it prints "played 1", "played 2" and
// so on. A victim prints the time that it lost by its own clock, as "NAME.lost_ns=NS". Files are
// made in FOLDER.
//
//   scene     what happens
//   daemons   "client" wakes 12 idle processes, each of which waits in its own way
//   flock     "app" waits 0.6 s for flock.lock, which "backup" holds
//   stuck     "late" waits for ever for stuck.lock, which "keeper" holds
//   crowd     8 threads in each of 4 processes, all named "crowd", wait for the lock of "gate"
//   mutex     "cache" waits 0.4 s for table_lock, which its thread "compactor" holds
//   hog       "player" waits 0.6 s for the CPU, which the real-time "hog" has
//   fsync     "db" writes 4 MiB, and waits for the disk
//   fault     4 threads of "reader" touch 80 pages of a file that is not cached
//   work      "batch" uses 80 ms of CPU time
//   pipeline  "producer" fills a pipe for 0.6 s, faster than "consumer" empties it
//   loops     for 0.6 s, "loop" computes and "quick" reads /dev/zero
//   churn     300 short-lived processes, each with a name of its own, call getuid 10 times
//   relay     "waker" wakes "sleeper" 40 times, which has another CPU and another user

#include "scenes.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { kMaxActors = 32, kMaxThreads = 8, kMaxLine = 256 };

const char* case_name;
int cues[2];

/// A running actor. It reads its orders from one pipe, and reports on the other.
struct role {
  const struct actor* actor;
  int orders[2];
  int reports[2];
};

static struct role roles[kMaxActors];
static size_t role_count;
static int last_cpu;

void give_cue(void) {
  send_byte(cues[1], 0);
}

void await_cue(void) {
  receive_byte(cues[0]);
}

static void move_to(int cpu) {
  cpu_set_t cpus;
  CPU_ZERO(&cpus);
  CPU_SET(cpu, &cpus);
  require(sched_setaffinity(0, sizeof cpus, &cpus) == 0, "sched_setaffinity");
}

void move_to_last_cpu(void) {
  move_to(last_cpu);
}

static void move_to_first_cpu(void) {
  cpu_set_t cpus;
  require(sched_getaffinity(0, sizeof cpus, &cpus) == 0, "sched_getaffinity");
  int first_cpu = -1;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (!CPU_ISSET(cpu, &cpus)) continue;
    if (first_cpu < 0) first_cpu = cpu;
    last_cpu = cpu;
  }
  move_to(first_cpu);
  say("first", "cpu", first_cpu);
  say("last", "cpu", last_cpu);
}

void say(const char* name, const char* label, int64_t value) {
  dprintf(STDOUT_FILENO, "%s.%s=%ld\n", name, label, value);
}

void spin(clockid_t clock, int64_t ns) {
  for (const int64_t end = clock_ns(clock) + ns; clock_ns(clock) < end;) burn(50 * kMicrosecond);
}

struct share {
  int64_t (*body)(int index);
  int index;
  int64_t result;
  pthread_t thread;
};

static void* do_share(void* argument) {
  struct share* share = argument;
  share->result = share->body(share->index);
  return NULL;
}

int64_t sum_over_threads(int count, int64_t (*body)(int index)) {
  struct share shares[kMaxThreads];
  require(count <= kMaxThreads, "too many threads");
  for (int i = 0; i < count; ++i) {
    shares[i] = (struct share){body, i};
    require(pthread_create(&shares[i].thread, NULL, do_share, &shares[i]) == 0, "pthread_create");
  }
  int64_t sum = 0;
  for (int i = 0; i < count; ++i) {
    pthread_join(shares[i].thread, NULL);
    sum += shares[i].result;
  }
  return sum;
}

static void act(void) {
  const struct role* role = &roles[role_count - 1];
  if (role->actor->prepare) role->actor->prepare();
  prctl(PR_SET_PDEATHSIG, SIGKILL);  // A change of user has cleared it.
  send_byte(role->reports[1], 0);
  for (;;) {
    receive_byte(role->orders[0]);
    role->actor->play();
    if (!role->actor->stays_behind) send_byte(role->reports[1], 0);
  }
}

static void start_actor(const struct actor* actor) {
  require(role_count < kMaxActors, "too many actors");
  struct role* role = &roles[role_count++];
  role->actor = actor;
  require(pipe(role->orders) == 0 && pipe(role->reports) == 0, "pipe");
  say(actor->name, "pid", start_process(actor->name, act));
  close(role->reports[1]);  // If the actor fails, the workload ends too.
  receive_byte(role->reports[0]);
}

static void start_scene(const char* scene) {
  const struct actor* lists[] = {kDaemonActors, kVictimActors, kBustleActors};
  const size_t before = role_count;
  case_name = scene;
  require(pipe(cues) == 0, "pipe");
  for (size_t i = 0; i < sizeof lists / sizeof *lists; ++i) {
    for (const struct actor* actor = lists[i]; actor->name; ++actor) {
      if (strcmp(actor->scene, scene) == 0) start_actor(actor);
    }
  }
  if (role_count > before) return;
  fprintf(stderr, "no scene is named %s\n", scene);
  exit(2);
}

static void play(const char* line) {
  for (const struct role* role = roles; role < roles + role_count; ++role) {
    if (strstr(line, role->actor->scene)) send_byte(role->orders[1], 0);
  }
  for (const struct role* role = roles; role < roles + role_count; ++role) {
    if (strstr(line, role->actor->scene) && !role->actor->stays_behind) {
      receive_byte(role->reports[0]);
    }
  }
}

int main(int argc, char** argv) {
  if (argc < 3) {
    fprintf(stderr, "usage: scenes FOLDER SCENE...\n");
    return 2;
  }
  require(chdir(argv[1]) == 0, argv[1]);
  // No actor may have to wait for its own code to be read.
  require(mlockall(MCL_CURRENT) == 0, "mlockall");
  move_to_first_cpu();
  for (int i = 2; i < argc; ++i) start_scene(argv[i]);
  dprintf(STDOUT_FILENO, "ready\n");
  char line[kMaxLine];
  for (int count = 1; fgets(line, sizeof line, stdin); ++count) {
    play(line);
    dprintf(STDOUT_FILENO, "played %d\n", count);
  }
  return 0;
}
