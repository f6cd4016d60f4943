// culprits CALLS FOLDER CASE...
//
// For each case in turn, a process of that name calls handle() CALLS times, and 2% of the calls are
// slow for a reason that --explain has to name. With "no-" in front, a case is a control: it has
// the decoy, and nothing is planted. Files are made in FOLDER, which should be an empty one.
//
//   readlat --func ./culprits:handle --explain --by comm -- ./culprits 1000 FOLDER helper tcp mutex
//   readlat --syscall statx --explain -- ./culprits 20000 FOLDER path
//   readlat --syscall futex --by lock -- ./culprits 1000 FOLDER mutex
//
//   case                  the cause                                  the decoy
//   helper                lookup > rebuild_index                     checksum, hot in every call
//   path                  statx of a long path: link_path_walk
//   kind, tenant          kind is KIND_SCAN; tenant is 42            KIND_GET; tenant 7; unique ids
//   ids                   like kind, with calls of microseconds      the same
//   token, caller, result token is "s3cret-slow"; the caller is      the same
//                         nightly_job; the result is -5
//   tcp, poll, unix, pipe ask_backend waits 40 ms for "backend"      ask_cache, which is quick
//   mutex                 "compactor" holds table_lock for 20 ms in  stats_lock, and a pool that
//                         compact_table, and four threads queue      waits on a condition variable
//   tailcall, heap        the same, but compact_and_leave unlocks    the same
//                         in a tail call; the mutex is on the heap
//   flock, fcntl          "compactor" locks CASE.lock in             CASE.free, which nobody holds
//                         rewrite_file
//   rwsem, kmutex         a long write by "compactor" holds the
//                         inode's rwsem; the file position's mutex
//
// These run only in a guest, in the cgroup /CASE. The last two want FOLDER on a disk.
//
//   quota                 cpu.max                                    "idler" in the cgroup /other
//   nested                cpu.max, from /nested/inner                an inner quota, once used up
//   neighbour             "hog" in the cgroup /other has the CPU     a quota that is not used up
//   high                  sleeps for being over memory.high
//   reclaim               frees the page cache, on the CPU
//   dirty                 sleeps in balance_dirty_pages
//
// Each case prints one line of JSON: the ids, addresses and paths to expect; the median latency;
// the cause's and the decoy's shares of the slowest 2% by its own clocks; and under "slowest", the
// latency, the cause's time and the decoy's time of each of the slowest 5%, in microseconds.

#include "culprits.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { kRareEvery = 50, kMaxThreads = 8 };

const char* case_name;
bool is_control;

static const struct culprit* culprit;
static struct call* calls;
static size_t calls_each;
static size_t wanted_calls;
static _Thread_local struct call* current;

void fact(const char* name, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  printf("\"%s\":", name);
  vprintf(format, arguments);
  printf(",");
  va_end(arguments);
}

// The arguments are there for the tracer. Whether a call is planted is not among them.
NAMED int handle(enum kind kind, int tenant, long id, const char* token) {
  __asm__ volatile("" : : "r"(kind), "r"(tenant), "r"(id), "r"(token));
  culprit->call(current);
  return current->result;
}

NAMED void serve_client(const struct call* call) {
  const int result = handle(call->kind, call->tenant, 1000 + (call - calls), call->token);
  __asm__ volatile("" : : "r"(result));
}

NAMED void nightly_job(const struct call* call) {
  const int result = handle(call->kind, call->tenant, 1000 + (call - calls), call->token);
  __asm__ volatile("" : : "r"(result));
}

/// Makes one thread's calls. Only the main thread plants any.
NAMED static void* make_calls(void* first) {
  unsigned seed = 1;
  for (size_t i = 0; i < calls_each; ++i) {
    struct call* call = current = (struct call*)first + i;
    const bool rare = first == calls && i % kRareEvery == kRareEvery / 2;
    call->kind = rand_r(&seed) % 5 == 0 ? KIND_PUT : KIND_GET;
    call->tenant = rand_r(&seed) % 5 == 0 ? 3 : 7;
    call->token = "s3cret-usual";
    call->planted = rare && !is_control;
    if (culprit->prepare) culprit->prepare(call, rare);
    const int64_t cpu = culprit->off_cpu ? clock_ns(CLOCK_THREAD_CPUTIME_ID) : 0;
    const int64_t start = now_ns();
    (call->nightly ? nightly_job : serve_client)(call);
    call->latency_ns = now_ns() - start;
    if (!culprit->off_cpu) continue;
    const int64_t off_ns = call->latency_ns - (clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu);
    call->cause_ns = off_ns > 0 ? off_ns : 0;
  }
  return NULL;
}

static int slowest_first(const void* left, const void* right) {
  const int64_t a = ((const struct call*)left)->latency_ns;
  const int64_t b = ((const struct call*)right)->latency_ns;
  return (a < b) - (a > b);
}

static void print_timings(size_t count) {
  qsort(calls, count, sizeof *calls, slowest_first);
  struct call sum = {.latency_ns = 1};
  for (size_t i = 0; i < count / kRareEvery; ++i) {
    sum.latency_ns += calls[i].latency_ns;
    sum.cause_ns += calls[i].cause_ns;
    sum.decoy_ns += calls[i].decoy_ns;
  }
  fact("calls", "%zu", count);
  fact("median_ns", "%ld", calls[count / 2].latency_ns);
  fact("cause_share", "%.3f", (double)sum.cause_ns / (double)sum.latency_ns);
  fact("decoy_share", "%.3f", (double)sum.decoy_ns / (double)sum.latency_ns);
  printf("\"slowest\":[");
  for (size_t i = 0; i < count / 20; ++i) {
    printf("%s[%ld,%ld,%ld]", i > 0 ? "," : "", calls[i].latency_ns / kMicrosecond,
           calls[i].cause_ns / kMicrosecond, calls[i].decoy_ns / kMicrosecond);
  }
  printf("]}\n");
}

NAMED static void play(void) {
  static char line[1 << 20];
  setvbuf(stdout, line, _IOFBF, sizeof line);
  printf("{");
  fact("case", "\"%s\"", case_name);
  fact("pid", "%d", getpid());
  const int threads = culprit->more_threads + 1;
  calls_each = wanted_calls / threads;
  calls = calloc(wanted_calls, sizeof *calls);
  require(calls != NULL, "calloc");
  if (culprit->in_cgroup) enter_own_cgroup();
  if (culprit->start) culprit->start();
  if (!culprit->in_cgroup) take_precedence();
  prctl(PR_SET_NAME, case_name);
  pthread_t others[kMaxThreads];
  for (int i = 1; i < threads; ++i) {
    require(pthread_create(&others[i], NULL, make_calls, calls + i * calls_each) == 0, "thread");
  }
  make_calls(calls);
  for (int i = 1; i < threads; ++i) pthread_join(others[i], NULL);
  prctl(PR_SET_NAME, "culprits");
  print_timings(calls_each * threads);
  fflush(stdout);
}

/// Returns when the case's process and all that it started have ended.
static int play_in_child(void) {
  const pid_t child = start_process("culprits", play);
  int status = 0;
  require(waitpid(child, &status, 0) == child, "waitpid");
  while (wait(NULL) > 0) continue;
  return status;
}

static const struct culprit* find_culprit(const char* name) {
  const struct culprit* lists[] = {kCodeCulprits, kBackendCulprits, kLockCulprits, kCgroupCulprits};
  for (size_t i = 0; i < sizeof lists / sizeof *lists; ++i) {
    for (const struct culprit* each = lists[i]; each->name; ++each) {
      if (strcmp(each->name, name) == 0) return each;
    }
  }
  fprintf(stderr, "no case is named %s\n", name);
  exit(2);
}

int main(int argc, char** argv) {
  wanted_calls = argc > 3 ? strtoul(argv[1], NULL, 10) : 0;
  if (wanted_calls < kMaxThreads) {
    fprintf(stderr, "usage: culprits CALLS FOLDER CASE...\n");
    return 2;
  }
  require(chdir(argv[2]) == 0, argv[2]);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  calibrate_burn();
  for (int i = 3; i < argc; ++i) {
    case_name = argv[i];
    is_control = strncmp(case_name, "no-", 3) == 0;
    culprit = find_culprit(case_name + (is_control ? 3 : 0));
    if ((culprit->in_cgroup ? with_cgroups(play_in_child) : play_in_child()) != 0) return 1;
    // On a single CPU, a real-time case has kept the tracer from reading its events.
    if (getenv("READLAT_GUEST")) nap(500 * kMillisecond);
  }
  return 0;
}
