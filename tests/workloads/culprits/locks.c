// Calls that wait for a lock, which a thread or a process named "compactor" holds.

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "culprits.h"

static const int64_t kHoldNs = 20000000;

/// The compactor reads its orders from one pipe, and says on the other that it has the lock.
static int orders[2];
static int replies[2];
static void (*hold)(void);

NAMED void compact_and_leave(void);

/// Only a direct call shows which function has left the stack by a tail call.
NAMED void maintain(void) {
  for (;;) {
    receive_byte(orders[0]);
    if (hold == NULL) {
      compact_and_leave();
    } else {
      hold();
    }
  }
}

static void open_pipes(void (*holding)(void)) {
  hold = holding;
  require(pipe(orders) == 0 && pipe(replies) == 0, "pipe");
}

static void start_compactor_thread(void (*holding)(void)) {
  open_pipes(holding);
  fact("culprit_pid", "%d", getpid());
  fact("culprit_tid", "%d", start_thread("compactor", maintain));
}

static void order_hold(struct call* call, bool rare) {
  if (!rare || !call->planted) return;
  send_byte(orders[1], 0);
  receive_byte(replies[0]);
}

// Mutexes in user space.

pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
pthread_mutex_t stats_lock = PTHREAD_MUTEX_INITIALIZER;
pthread_mutex_t pool_lock = PTHREAD_MUTEX_INITIALIZER;
pthread_cond_t pool_has_work = PTHREAD_COND_INITIALIZER;
static pthread_mutex_t* table = &table_lock;

NAMED void compact_table(void) {
  pthread_mutex_lock(table);
  send_byte(replies[1], 0);
  nap(kHoldNs);
  pthread_mutex_unlock(table);
  NO_TAIL_CALL();
}

NAMED void compact_and_leave(void) {
  pthread_mutex_lock(table);
  send_byte(replies[1], 0);
  nap(kHoldNs);
  pthread_mutex_unlock(table);
}

/// No work comes. Each wait is a little longer than the compactor holds its lock.
NAMED void await_work(void) {
  pthread_mutex_lock(&pool_lock);
  for (;;) {
    const int64_t end = clock_ns(CLOCK_REALTIME) + kHoldNs * 11 / 10;
    const struct timespec deadline = {end / 1000000000, end % 1000000000};
    pthread_cond_timedwait(&pool_has_work, &pool_lock, &deadline);
  }
}

/// The callers often meet here, and never wait for long.
NAMED void count_request(struct call* call) {
  const int64_t start = now_ns();
  pthread_mutex_lock(&stats_lock);
  call->decoy_ns = now_ns() - start;
  nap(150 * kMicrosecond);
  pthread_mutex_unlock(&stats_lock);
  NO_TAIL_CALL();
}

NAMED void read_table(struct call* call) {
  const int64_t start = now_ns();
  pthread_mutex_lock(table);
  call->cause_ns = now_ns() - start;
  pthread_mutex_unlock(table);
  NO_TAIL_CALL();
}

static void use_table(struct call* call) {
  read_table(call);
  count_request(call);
  nap(kMillisecond);
}

/// An uneven pause keeps the callers from falling into step.
static void pause_and_order(struct call* call, bool rare) {
  nap(now_ns() % 500 * kMicrosecond);
  order_hold(call, rare);
}

static void start_table(void (*holding)(void)) {
  take_precedence();
  start_compactor_thread(holding);
  for (int i = 0; i < 3; ++i) start_thread("pool", await_work);
}

static void start_mutex(void) {
  fact("lock", "\"table_lock\"");
  start_table(compact_table);
}

static void start_tailcall(void) {
  fact("lock", "\"table_lock\"");
  start_table(NULL);
}

static void start_heap(void) {
  table = malloc(sizeof table_lock);
  require(table != NULL && pthread_mutex_init(table, NULL) == 0, "pthread_mutex_init");
  fact("lock", "\"%p\"", (void*)table);
  start_table(compact_table);
}

// File locks.

static bool uses_fcntl;
static int locked_file;
static int free_file;

static void set_lock(int fd, bool locked) {
  struct flock whole = {.l_type = locked ? F_WRLCK : F_UNLCK};
  const int error =
      uses_fcntl ? fcntl(fd, F_SETLKW, &whole) : flock(fd, locked ? LOCK_EX : LOCK_UN);
  require(error == 0, "lock");
}

NAMED void rewrite_file(void) {
  set_lock(locked_file, true);
  send_byte(replies[1], 0);
  nap(kHoldNs);
  set_lock(locked_file, false);
  NO_TAIL_CALL();
}

NAMED void lock_files(struct call* call) {
  const int64_t start = now_ns();
  set_lock(locked_file, true);
  call->cause_ns = now_ns() - start;
  set_lock(locked_file, false);
  set_lock(free_file, true);
  burn(200 * kMicrosecond);
  set_lock(free_file, false);
  NO_TAIL_CALL();
}

static void start_flock(void) {
  take_precedence();
  open_pipes(rewrite_file);
  locked_file = open_own(".lock", 0);
  const pid_t pid = start_process("compactor", maintain);
  // An flock belongs to the open file, so the two processes must not share one.
  close(locked_file);
  locked_file = open_own(".lock", 0);
  free_file = open_own(".free", 0);
  char* folder = get_current_dir_name();
  fact("lock", "\"%s/%s.lock\"", folder, case_name);
  free(folder);
  fact("culprit_pid", "%d", pid);
  fact("culprit_tid", "%d", pid);
}

static void start_fcntl(void) {
  uses_fcntl = true;
  start_flock();
}

// The kernel's locks. A write() holds the mutex of the file's position and the inode's rwsem.

static int shared_file;
static char* bulk;
static size_t bulk_size;

NAMED void write_in_bulk(void) {
  require(ftruncate(shared_file, 0) == 0 && lseek(shared_file, 0, SEEK_SET) == 0, "ftruncate");
  send_byte(replies[1], 0);
  require(write(shared_file, bulk, bulk_size) == (ssize_t)bulk_size, "write");
}

/// The compactor shares the caller's CPU, or else the caller would spin for the lock, not sleep.
static void start_writer(void) {
  const size_t most = 256 * kMebibyte;
  stay_on_this_cpu();
  shared_file = open_own(".data", O_TRUNC);
  bulk = calloc(1, most);
  require(bulk != NULL, "calloc");
  int64_t ns = 0;
  for (bulk_size = kMebibyte / 2; ns < 2 * kHoldNs && bulk_size < most;) {
    bulk_size *= 2;
    for (int round = 0; round < 2; ++round) {
      require(ftruncate(shared_file, 0) == 0, "ftruncate");
      const int64_t start = clock_ns(CLOCK_THREAD_CPUTIME_ID);
      require(pwrite(shared_file, bulk, bulk_size, 0) == (ssize_t)bulk_size, "pwrite");
      ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - start;
    }
  }
  start_compactor_thread(write_in_bulk);
}

static void await_long_write(struct call* call, bool rare) {
  order_hold(call, rare);
  for (struct stat status = {}; call->planted && status.st_size == 0;) {
    nap(kMillisecond);
    require(fstat(shared_file, &status) == 0, "fstat");
  }
}

NAMED void write_header(struct call* call) {
  const int64_t start = now_ns();
  require(pwrite(shared_file, "x", 1, 0) == 1, "pwrite");
  call->cause_ns = now_ns() - start;
}

NAMED void tell_position(struct call* call) {
  const int64_t start = now_ns();
  require(lseek(shared_file, 0, SEEK_CUR) >= 0, "lseek");
  call->cause_ns = now_ns() - start;
}

const struct culprit kLockCulprits[] = {
    {"mutex", use_table, start_mutex, pause_and_order, .more_threads = 3},
    {"tailcall", use_table, start_tailcall, pause_and_order, .more_threads = 3},
    {"heap", use_table, start_heap, pause_and_order, .more_threads = 3},
    {"flock", lock_files, start_flock, .prepare = order_hold},
    {"fcntl", lock_files, start_fcntl, .prepare = order_hold},
    {"rwsem", write_header, start_writer, .prepare = await_long_write},
    {"kmutex", tell_position, start_writer, .prepare = await_long_write},
    {},
};
