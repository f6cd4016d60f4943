// stuck FOLDER: threads that are held up, and idle ones that resemble them, all asleep for good.
//
// Each thread has the name of its function. The child "keeper" holds the file locks, and the thread
// "holder" the others. Once all sleep, it prints the keeper's pid and "ready". A line on stdin lets
// "on_pipe" go on, and the end of stdin ends the program.
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <linux/userfaultfd.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static pthread_mutex_t plain_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t pi_mutex;
static pthread_rwlock_t table_lock = PTHREAD_RWLOCK_INITIALIZER;
static int full_pipe[2];
static volatile char* missing_page;
static char plenty[4 << 20];

static int open_file(const char* name) {
  const int fd = open(name, O_RDWR | O_CREAT, 0600);
  if (fd < 0) err(1, "%s", name);
  return fd;
}

static void lock_byte(const char* name, int command, off_t byte) {
  struct flock range = {.l_type = F_WRLCK, .l_start = byte, .l_len = 1};
  if (fcntl(open_file(name), command, &range) != 0) err(1, "%s", name);
}

static void holder(void) {
  pthread_mutex_lock(&plain_mutex);
  pthread_mutex_lock(&pi_mutex);
  pthread_rwlock_wrlock(&table_lock);
}

static void on_mutex(void) {
  pthread_mutex_lock(&plain_mutex);
}

static void on_pi_mutex(void) {
  pthread_mutex_lock(&pi_mutex);
}

static void on_rwlock(void) {
  pthread_rwlock_rdlock(&table_lock);
}

static void on_flock(void) {
  flock(open_file("whole"), LOCK_EX);
}

static void behind_flock(void) {
  on_flock();
}

static void on_range(void) {
  lock_byte("ranges", F_SETLKW, 1);
}

static void on_open_file(void) {
  lock_byte("opened", F_OFD_SETLKW, 0);
}

static void on_pipe(void) {
  if (write(full_pipe[1], plenty, sizeof plenty) < 0) err(1, "write");
}

static void on_socket(void) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0) err(1, "socketpair");
  for (;;) send(ends[0], plenty, sizeof plenty, 0);
}

static void on_fault(void) {
  (void)*missing_page;
}

static void idle_condition(void) {
  static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
  pthread_mutex_lock(&mutex);
  for (;;) pthread_cond_wait(&condition, &mutex);
}

// As musl's condition variables wait.
static void idle_like_mutex(void) {
  static int words[8] = {2};
  syscall(SYS_futex, words, FUTEX_WAIT_PRIVATE, 2, NULL);
}

static void idle_reader(void) {
  int ends[2];
  if (pipe(ends) != 0 || read(ends[0], plenty, 1) < 0) err(1, "read");
}

static int outlast_parent(void* unused) {
  (void)unused;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  return poll(NULL, 0, -1);
}

static void idle_in_vfork(void) {
  static char stack[1 << 16] __attribute__((aligned(16)));
  clone(outlast_parent, stack + sizeof stack, CLONE_VM | CLONE_VFORK, NULL);
}

struct role {
  const char* name;
  void (*play)(void);
  atomic_int tid;
};

static void* play_role(void* argument) {
  struct role* role = argument;
  prctl(PR_SET_NAME, role->name);
  role->tid = gettid();
  role->play();
  pause();
  return NULL;
}

// False also while the thread only waits for a page of the program, as it may in a guest.
static int is_settled(const struct role* role) {
  char text[256] = "";
  snprintf(text, sizeof text, "/proc/self/task/%d/syscall", role->tid);
  FILE* file = fopen(text, "r");
  if (!file) return 0;
  const int known = fgets(text, sizeof text, file) && text[0] != 'r';
  fclose(file);
  return known && (text[0] == '-') == (role->play == on_fault);
}

static void start(struct role* role) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, play_role, role) != 0) errx(1, "no thread");
  while (!is_settled(role)) usleep(1000);
}

// As flock(1) does for a shell, a child takes the flock and ends.
static pid_t start_keeper(void) {
  int ready[2];
  if (pipe(ready) != 0) err(1, "pipe");
  const pid_t keeper = fork();
  if (keeper == 0) {
    prctl(PR_SET_NAME, "keeper");
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    const int whole = open_file("whole");
    if (fork() == 0) _exit(flock(whole, LOCK_EX));
    wait(NULL);
    lock_byte("ranges", F_SETLK, 1);
    lock_byte("opened", F_OFD_SETLK, 0);
    close(ready[1]);
    for (;;) pause();
  }
  close(ready[1]);
  if (keeper < 0 || read(ready[0], plenty, 1) != 0) err(1, "no keeper");
  return keeper;
}

// False if this machine has no userfaultfd.
static int withhold_page(void) {
  const size_t size = (size_t)getpagesize();
  missing_page = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  const int fd = (int)syscall(SYS_userfaultfd, 0);
  struct uffdio_api api = {.api = UFFD_API};
  struct uffdio_register area = {.range = {(unsigned long)missing_page, size},
                                 .mode = UFFDIO_REGISTER_MODE_MISSING};
  return ioctl(fd, UFFDIO_API, &api) == 0 && ioctl(fd, UFFDIO_REGISTER, &area) == 0;
}

#define ROLE(function) {.name = #function, .play = (function)}

int main(int argc, char** argv) {
  static struct role roles[] = {ROLE(holder),          ROLE(on_mutex),     ROLE(on_pi_mutex),
                                ROLE(on_rwlock),       ROLE(on_flock),     ROLE(behind_flock),
                                ROLE(on_range),        ROLE(on_open_file), ROLE(on_pipe),
                                ROLE(on_socket),       ROLE(on_fault),     ROLE(idle_condition),
                                ROLE(idle_like_mutex), ROLE(idle_reader),  ROLE(idle_in_vfork)};
  if (argc != 2 || chdir(argv[1]) != 0) errx(2, "usage: stuck FOLDER");
  const pid_t keeper = start_keeper();
  lock_byte("ranges", F_OFD_SETLK, 0);  // It is in nobody's way.
  pthread_mutexattr_t inheriting;
  pthread_mutexattr_init(&inheriting);
  pthread_mutexattr_setprotocol(&inheriting, PTHREAD_PRIO_INHERIT);
  pthread_mutex_init(&pi_mutex, &inheriting);
  if (pipe(full_pipe) != 0) err(1, "pipe");
  const int faults = withhold_page();
  for (size_t i = 0; i < sizeof roles / sizeof *roles; i++) {
    if (faults || roles[i].play != on_fault) start(&roles[i]);
  }
  printf("keeper=%d\nfaults=%d\nready\n", keeper, faults);
  fflush(stdout);
  if (getchar() != EOF) {
    for (ssize_t left = sizeof plenty; left > 0;) left -= read(full_pipe[0], plenty, sizeof plenty);
  }
  while (getchar() != EOF) continue;
  _exit(0);
}
