// The reader's own program, which the manual calls ./app and process 1234. A round of its work has
// something for each command of the manual to find.
//
//   app            does one round, and exits
//   app serve      does a round for each line of its input, and prints "round N" after it
#include <fcntl.h>
#include <netinet/in.h>
#include <sys/mman.h>
#include <sys/sdt.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <mutex>
#include <thread>

#define OPAQUE __attribute__((noinline, weak))

constexpr int kRequests = 1000;
constexpr int kSlowEvery = 50;
constexpr size_t kPage = 4096;
constexpr size_t kCacheBytes = 2048 * kPage;

alignas(kPage) std::array<char, kCacheBytes> cache;

struct Job {
  int id;
};

OPAQUE void check(bool worked, const char* what) {
  if (worked) return;
  perror(what);
  _exit(1);
}

/// Always inlined, so that a sample finds the time in the caller.
__attribute__((always_inline)) inline void burn(clock_t microseconds) {
  for (const clock_t start = clock(); clock() - start < microseconds;) {
    for (int i = 0; i < 20'000; ++i) asm volatile("");
  }
}

OPAQUE void parse(int request) {
  if (request % kSlowEvery == 0) burn(SLOW_MICROSECONDS);
}

OPAQUE int dispatch(const char* tenant, int request) {
  return tenant[0] == 'b' && request % 3 == 0 ? -1 : 0;
}

OPAQUE void enqueue(int id) {
  asm volatile("" : : "r"(id));
}

OPAQUE void run_job(const Job* job) {
  asm volatile("" : : "r"(job->id));
}

OPAQUE void handle(int request, int file) {
  const char* query = request % kSlowEvery == 0 ? "SELECT everything" : "SELECT 1";
  STAP_PROBE1(app, query__start, query);
  parse(request);
  dispatch(request % 2 == 0 ? "acme" : "bolt", request);
  enqueue(request);
  const Job job{request};
  run_job(&job);
  char byte = 0;
  check(read(file, &byte, 1) == 1, "read");
  STAP_PROBE(app, query__done);
}

OPAQUE void fill_cache() {
  check(madvise(cache.data(), cache.size(), MADV_DONTNEED) == 0, "madvise");
  for (size_t at = 0; at < cache.size(); at += kPage) cache[at] = 1;
}

/// Returns the file, open at its start.
OPAQUE int save() {
  check(open("missing.conf", O_RDONLY) < 0, "missing.conf");
  const int file = open("app.db", O_RDWR | O_CREAT, 0600);
  check(file >= 0, "open");
  check(write(file, cache.data(), kRequests) == kRequests && fsync(file) == 0, "fsync");
  check(write(file, cache.data(), kRequests) == kRequests && fdatasync(file) == 0, "fdatasync");
  lseek(file, 0, SEEK_SET);
  return file;
}

OPAQUE void ask_a_server() {
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  socklen_t size = sizeof address;
  auto* name = reinterpret_cast<sockaddr*>(&address);
  const int server = socket(AF_INET, SOCK_DGRAM, 0);
  const int client = socket(AF_INET, SOCK_DGRAM, 0);
  check(bind(server, name, size) == 0 && getsockname(server, name, &size) == 0, "bind");
  char byte = 0;
  check(connect(client, name, size) == 0 && write(client, &byte, 1) == 1, "connect");
  check(recvfrom(server, &byte, 1, 0, name, &size) == 1, "recvfrom");
  check(sendto(server, &byte, 1, 0, name, size) == 1 && recv(client, &byte, 1, 0) == 1, "recv");
  close(client);
  close(server);
}

OPAQUE void wait_for_a_lock() {
  std::mutex mutex;
  std::unique_lock held(mutex);
  std::thread waiter([&mutex] { const std::lock_guard guard(mutex); });
  usleep(20'000);
  held.unlock();
  waiter.join();
}

OPAQUE void work() {
  fill_cache();
  const int file = save();
  for (int request = 0; request < kRequests; ++request) handle(request, file);
  close(file);
  ask_a_server();
  wait_for_a_lock();
}

int main(int argc, char** /*argv*/) {
  if (argc == 1) {
    work();
    return 0;
  }
  for (int round = 1; getchar() != EOF; ++round) {
    work();
    printf("round %d\n", round);
    fflush(stdout);
  }
}
