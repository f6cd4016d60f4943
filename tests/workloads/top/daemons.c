// Processes that wait for work, each in its own way, and a client that gives them some.

#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scenes.h"

enum { kRounds = 3 };
static const int64_t kPauseNs = 200000000;
static const struct sockaddr_un kAddress = {AF_UNIX, "daemon.socket"};

/// What the client shares with the daemon that is being started or woken.
struct channel {
  int pipe[2];
  int sockets[2];
  int event;
  pid_t pid;
  sem_t semaphore;
};

static struct channel* channel;

static void in_poll(void) {
  poll(&(struct pollfd){channel->pipe[0], POLLIN}, 1, -1);
  receive_byte(channel->pipe[0]);
}

static void in_select(void) {
  fd_set readable;
  FD_ZERO(&readable);
  FD_SET(channel->pipe[0], &readable);
  select(channel->pipe[0] + 1, &readable, NULL, NULL, NULL);
  receive_byte(channel->pipe[0]);
}

static void in_epoll(void) {
  const int set = epoll_create1(0);
  struct epoll_event event = {EPOLLIN};
  require(epoll_ctl(set, EPOLL_CTL_ADD, channel->pipe[0], &event) == 0, "epoll_ctl");
  epoll_wait(set, &event, 1, -1);
  receive_byte(channel->pipe[0]);
  close(set);
}

static void on_condition(void) {
  static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  static pthread_cond_t has_work = PTHREAD_COND_INITIALIZER;
  const int64_t end = clock_ns(CLOCK_REALTIME) + 2 * kPauseNs;
  pthread_mutex_lock(&mutex);
  pthread_cond_timedwait(&has_work, &mutex, &(struct timespec){end / 1000000000, end % 1000000000});
  pthread_mutex_unlock(&mutex);
}

static void on_semaphore(void) {
  sem_wait(&channel->semaphore);
}

static void in_nanosleep(void) {
  nap(2 * kPauseNs);
}

static void in_accept(void) {
  close(accept(channel->sockets[0], NULL, NULL));
}

static void on_pipe(void) {
  receive_byte(channel->pipe[0]);
}

static void on_socket(void) {
  char byte = 0;
  require(recv(channel->sockets[0], &byte, 1, 0) == 1, "recv");
}

static void on_eventfd(void) {
  eventfd_t count = 0;
  require(eventfd_read(channel->event, &count) == 0, "eventfd_read");
}

static sigset_t wanted_signals;

static void in_sigwait(void) {
  sigwaitinfo(&wanted_signals, NULL);
}

static void stop_when_told(void) {
  for (;;) {
    on_pipe();
    raise(SIGSTOP);
  }
}

/// Its child stops instead of ending, since a fork and an exit keep an emulated CPU for long.
static void in_wait4(void) {
  static pid_t child;
  if (child == 0) child = start_process("d-child", stop_when_told);
  require(waitpid(child, NULL, WUNTRACED) == child && kill(child, SIGCONT) == 0, "waitpid");
}

static void write_to_pipe(void) {
  send_byte(channel->pipe[1], 0);
}

static void write_to_socket(void) {
  send_byte(channel->sockets[1], 0);
}

static void write_to_eventfd(void) {
  require(eventfd_write(channel->event, 1) == 0, "eventfd_write");
}

static void post(void) {
  sem_post(&channel->semaphore);
}

static void call_in(void) {
  const int fd = socket(AF_UNIX, SOCK_STREAM, 0);
  require(connect(fd, (const struct sockaddr*)&kAddress, sizeof kAddress) == 0, "connect");
  close(fd);
}

static void send_signal(void) {
  require(kill(channel->pid, SIGUSR1) == 0, "kill");
}

static const struct daemon {
  const char* name;
  void (*wait)(void);
  /// Null for one that a timer wakes.
  void (*wake)(void);
} kDaemons[] = {
    {"d-poll", in_poll, write_to_pipe},       {"d-select", in_select, write_to_pipe},
    {"d-epoll", in_epoll, write_to_pipe},     {"d-condition", on_condition},
    {"d-semaphore", on_semaphore, post},      {"d-nanosleep", in_nanosleep},
    {"d-accept", in_accept, call_in},         {"d-pipe", on_pipe, write_to_pipe},
    {"d-socket", on_socket, write_to_socket}, {"d-eventfd", on_eventfd, write_to_eventfd},
    {"d-sigwait", in_sigwait, send_signal},   {"d-wait4", in_wait4, write_to_pipe},
};
enum { kDaemonCount = sizeof kDaemons / sizeof *kDaemons };

static struct channel* channels;

static void serve(void) {
  for (;;) kDaemons[channel - channels].wait();
}

static void open_channel(bool listens) {
  channel->event = eventfd(0, 0);
  require(pipe(channel->pipe) == 0 && sem_init(&channel->semaphore, 1, 0) == 0, "pipe");
  if (!listens) {
    require(socketpair(AF_UNIX, SOCK_STREAM, 0, channel->sockets) == 0, "socketpair");
    return;
  }
  const int fd = channel->sockets[0] = socket(AF_UNIX, SOCK_STREAM, 0);
  unlink(kAddress.sun_path);
  require(bind(fd, (const struct sockaddr*)&kAddress, sizeof kAddress) == 0, "bind");
  require(listen(fd, kRounds) == 0, "listen");
}

static void start_daemons(void) {
  sigemptyset(&wanted_signals);
  sigaddset(&wanted_signals, SIGUSR1);
  sigprocmask(SIG_BLOCK, &wanted_signals, NULL);
  channels = mmap(NULL, kDaemonCount * sizeof *channels, PROT_READ | PROT_WRITE,
                  MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  require(channels != MAP_FAILED, "mmap");
  for (size_t i = 0; i < kDaemonCount; ++i) {
    channel = &channels[i];
    open_channel(kDaemons[i].wait == in_accept);
    channel->pid = start_process(kDaemons[i].name, serve);
  }
}

/// They are woken one by one, so that they do not queue for the CPU.
static void wake_daemons(void) {
  for (int round = 0; round < kRounds; ++round) {
    for (size_t i = 0; i < kDaemonCount; ++i) {
      nap(kPauseNs / kDaemonCount);
      channel = &channels[i];
      if (kDaemons[i].wake) kDaemons[i].wake();
    }
  }
}

const struct actor kDaemonActors[] = {
    {"daemons", "client", wake_daemons, start_daemons},
    {},
};
