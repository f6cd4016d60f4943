// Calls that wait for two other processes: a cache, which is always quick, and a backend.

#include <arpa/inet.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "culprits.h"

/// The descriptors of one side of a connection. For a socket they are the same.
struct end {
  int in;
  int out;
};

enum transport { kTcp, kUnix, kPipe };

static enum transport transport;
static bool polls;
static struct end cache;
static struct end backend;
/// In a server's process, its side.
static struct end served;

/// A question is the number of milliseconds to wait before the answer.
static void answer_questions(void) {
  take_precedence();
  for (char ms = 0; read(served.in, &ms, 1) == 1;) {
    nap(ms > 0 ? ms * kMillisecond : 200 * kMicrosecond);
    send_byte(served.out, ms);
  }
}

/// A second thread answers, so that the waker's two ids differ.
static void run_backend(void) {
  const pid_t tid = start_thread("backend", answer_questions);
  require(write(served.out, &tid, sizeof tid) == sizeof tid, "write");
  pause();
}

static struct end connect_sockets(struct sockaddr* address, socklen_t size) {
  const int listener = socket(address->sa_family, SOCK_STREAM, 0);
  const int client = socket(address->sa_family, SOCK_STREAM, 0);
  require(bind(listener, address, size) == 0 && listen(listener, 1) == 0, "listen");
  require(getsockname(listener, address, &size) == 0, "getsockname");
  require(connect(client, address, size) == 0, "connect");
  served.in = served.out = accept(listener, NULL, NULL);
  require(served.in >= 0, "accept");
  close(listener);
  return (struct end){client, client};
}

/// Returns the client's side, sets `served`, and prints the server's address under `name`.
static struct end connect_to(const char* name) {
  if (transport == kTcp) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    const struct end client = connect_sockets((struct sockaddr*)&address, sizeof address);
    fact(name, "\"127.0.0.1:%d\"", ntohs(address.sin_port));
    return client;
  }
  if (transport == kUnix) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s-%s.sock", case_name, name);
    unlink(address.sun_path);
    fact(name, "\"%s\"", address.sun_path);
    return connect_sockets((struct sockaddr*)&address, sizeof address);
  }
  int questions[2];
  int answers[2];
  require(pipe(questions) == 0 && pipe(answers) == 0, "pipe");
  served = (struct end){questions[0], answers[1]};
  return (struct end){answers[0], questions[1]};
}

static void start_servers(enum transport chosen) {
  transport = chosen;
  cache = connect_to("decoy");
  start_process("cache", answer_questions);
  backend = connect_to("peer");
  fact("culprit_pid", "%d", start_process("backend", run_backend));
  pid_t tid = 0;
  require(read(backend.in, &tid, sizeof tid) == sizeof tid, "read");
  fact("culprit_tid", "%d", tid);
}

__attribute__((always_inline)) static inline int64_t ask(struct end server, char ms) {
  const int64_t start = now_ns();
  send_byte(server.out, ms);
  struct pollfd ready = {.fd = server.in, .events = POLLIN};
  require(!polls || poll(&ready, 1, -1) == 1, "poll");
  require((transport == kPipe ? read(server.in, &ms, 1) : recv(server.in, &ms, 1, 0)) == 1, "recv");
  return now_ns() - start;
}

NAMED void ask_cache(struct call* call) {
  call->decoy_ns = ask(cache, 0);
}

NAMED void ask_backend(struct call* call) {
  call->cause_ns = ask(backend, call->planted ? 40 : 0);
}

static void ask_both(struct call* call) {
  ask_cache(call);
  ask_backend(call);
}

static void start_tcp(void) {
  start_servers(kTcp);
}

static void start_poll(void) {
  polls = true;
  start_servers(kTcp);
}

static void start_unix(void) {
  start_servers(kUnix);
}

static void start_pipe(void) {
  start_servers(kPipe);
}

const struct culprit kBackendCulprits[] = {
    {.name = "tcp", .call = ask_both, .start = start_tcp},
    {.name = "poll", .call = ask_both, .start = start_poll},
    {.name = "unix", .call = ask_both, .start = start_unix},
    {.name = "pipe", .call = ask_both, .start = start_pipe},
    {},
};
