// Makes system calls with known paths, operations and peers, in the folder that is its first
// argument. Each further word is a scene.
#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier)
#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#define OPAQUE __attribute__((noinline, weak))

static long must(long result) {
  if (result >= 0) return result;
  perror("requests");
  exit(1);
}

static int make_file(const char* name) {
  const int file = (int)must(open(name, O_CREAT | O_RDWR, 0600));
  must(write(file, name, strlen(name)));
  return file;
}

static void paths(void) {
  must(mkdir("sub", 0700));
  const int folder = (int)must(open("sub", O_RDONLY));
  const int file = make_file("./sub/present");
  struct stat status;
  for (int i = 0; i < 3; i++) fstatat(folder, "present", &status, 0);
  for (int i = 0; i < 2; i++) fstatat(AT_FDCWD, "absent", &status, 0);
  fstatat(folder, "/nowhere//at/./all", &status, 0);
  fstatat(file, "", &status, AT_EMPTY_PATH);
  // A page that is not in memory until the kernel touches it, and one that never is.
  fstatat(AT_FDCWD, mmap(NULL, 1, PROT_READ, MAP_PRIVATE, make_file("mapped"), 0), &status, 0);
  fstatat(AT_FDCWD, mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), &status, 0);
}

static void operations(void) {
  int word = 0;
  for (int i = 0; i < 3; i++) syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1);
  for (int i = 0; i < 2; i++) syscall(SYS_futex, &word, FUTEX_WAIT, 1, NULL);
  syscall(SYS_futex, &word, FUTEX_WAKE_BITSET, 1, NULL, NULL, 0x55);
  const int file = make_file("file");
  ioctl(file, FIONREAD, &word);
  ioctl(file, 0xc0de7e57, 0);
  fcntl(file, F_GETFL);
  for (int i = 0; i < 4; i++) must(pread(file, &word, 1, 2));
  must(pread((int)must(open("file", O_RDONLY | O_APPEND)), &word, 3, 0));
  if (pread(-1, &word, 1, 0) >= 0) exit(1);
}

union address {
  struct sockaddr any;
  struct sockaddr_in ipv4;
  struct sockaddr_in6 ipv6;
  struct sockaddr_un path;
};

// It prints LABEL=PORT.
static int bound_socket(const char* label, int type, union address* address, socklen_t size) {
  const int own = (int)must(socket(address->any.sa_family, type, 0));
  must(bind(own, &address->any, size));
  must(getsockname(own, &address->any, &size));
  printf("%s=%d\n", label, ntohs(address->ipv4.sin_port));
  return own;
}

// The client receives `count` times, with recvfrom, and the server as often with read.
static void converse(const char* label, union address address, socklen_t size, int count) {
  const int listener = bound_socket(label, SOCK_STREAM, &address, size);
  must(listen(listener, 5));
  const int client = (int)must(socket(address.any.sa_family, SOCK_STREAM, 0));
  must(connect(client, &address.any, size));
  const int server = (int)must(accept4(listener, NULL, NULL, 0));
  char byte = 0;
  for (int i = 0; i < count; i++) {
    must(write(server, &byte, 1));
    must(recv(client, &byte, 1, 0));
    must(write(client, &byte, 1));
    must(read(server, &byte, 1));
  }
}

static void sockets(void) {
  const union address loopback = {
      .ipv4 = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}}};
  converse("first", loopback, sizeof loopback.ipv4, 5);
  converse("second", loopback, sizeof loopback.ipv4, 3);
  converse("unix", (union address){.path = {AF_UNIX, "server.sock"}}, sizeof loopback.path, 2);

  union address to = loopback, from = loopback;
  const int receiver = bound_socket("receiver", SOCK_DGRAM, &to, sizeof to.ipv4);
  const int sender = bound_socket("sender", SOCK_DGRAM, &from, sizeof from.ipv4);
  char byte = 0;
  for (int i = 0; i < 5; i++) must(sendto(sender, &byte, 1, 0, &to.any, sizeof to.ipv4));
  socklen_t size = sizeof from;
  for (int i = 0; i < 4; i++) must(recvfrom(receiver, &byte, 1, 0, &from.any, &size));
  struct msghdr message = {.msg_name = &from, .msg_namelen = sizeof from};
  must(recvmsg(receiver, &message, 0));
}

static void read_file(const char* name, int times) {
  const int file = make_file(name);
  char byte = 0;
  for (int i = 0; i < times; i++) must(pread(file, &byte, 1, 0));
  must(close(file));
}

static void many_files(void) {
  for (int i = 0; i < 12000; i++) {
    char name[32];
    (void)snprintf(name, sizeof name, "once-%d", i);
    must(prctl(PR_SET_NAME, i % 2 ? "odd" : "even"));
    read_file(name, 1);
    must(unlink(name));
  }
  read_file("busy", 20000);
}

// Each line of stdin is a number of calls for a new process to make.
static void processes(void) {
  for (char line[32]; fgets(line, sizeof line, stdin);) {
    const pid_t child = (pid_t)must(fork());
    if (child == 0) {
      for (long left = strtol(line, NULL, 10); left > 0; left--) syscall(SYS_getppid);
      _exit(0);
    }
    must(waitpid(child, NULL, 0));
    printf("done=%d\n", child);
    must(fflush(stdout));
  }
}

OPAQUE void load_config(int file) {
  char byte = 0;
  must(pread(file, &byte, 1, 0) + 1);
}

OPAQUE void load_data(int file) {
  char bytes[2];
  must(pread(file, bytes, 2, 0) + 2);
}

// Its read returns when stdin ends.
static void wait_for_input(void) {
  char byte = 0;
  must(write(STDOUT_FILENO, "waiting\n", 8));
  must(read(STDIN_FILENO, &byte, 1));
}

static void callers(void) {
  const int file = make_file("file");
  for (int i = 0; i < 7; i++) (i < 2 ? load_config : load_data)(file);
}

int main(int argc, char** argv) {
  must(argc < 2 ? -1 : chdir(argv[1]));
  for (int i = 2; i < argc; i++) {
    if (strcmp(argv[i], "paths") == 0) paths();
    if (strcmp(argv[i], "operations") == 0) operations();
    if (strcmp(argv[i], "sockets") == 0) sockets();
    if (strcmp(argv[i], "many") == 0) many_files();
    if (strcmp(argv[i], "processes") == 0) processes();
    if (strcmp(argv[i], "wait") == 0) wait_for_input();
    if (strcmp(argv[i], "callers") == 0) callers();
  }
  return 0;
}
