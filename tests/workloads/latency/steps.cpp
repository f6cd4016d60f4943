// Steps talk with readv and writev, so that read and write are called only where a script says so.
#include "steps.h"

#include <arpa/inet.h>
#include <dirent.h>
#include <fcntl.h>
#include <malloc.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <map>

// User functions to trace.
extern "C" [[gnu::noipa]] void leaf() {
  asm volatile("nop");
}

extern "C" [[gnu::noipa]] void outer() {
  leaf();
  asm volatile("nop");
}

namespace {

using Clock = std::chrono::steady_clock;
using Text = const std::string&;

// Fixed numbers, so that the steps need no state.
enum Descriptor { kZero = 10, kFolder, kParking, kRelease };

void put(int fd, std::string text) {
  const iovec piece{text.data(), text.size()};
  require(writev(fd, &piece, 1) == static_cast<ssize_t>(text.size()), "writev");
}

std::string get(int fd, size_t most) {
  std::string text(most, '\0');
  const iovec piece{text.data(), most};
  text.resize(std::max<ssize_t>(readv(fd, &piece, 1), 0));
  return text;
}

/// The read takes exactly one page fault.
void read_into_fresh_page() {
  void* page = mmap(nullptr, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  require(syscall(SYS_read, kZero, page, 1) == 1, "read");
  munmap(page, 1);
}

void put_in_file(const char* path, Text text) {
  const int fd = open(path, O_WRONLY);
  require(fd >= 0, path);
  put(fd, text);
  close(fd);
}

void say(Text line) {
  put(STDOUT_FILENO, line + "\n");
}

void read_byte(int fd) {
  char byte = 0;
  syscall(SYS_read, fd, &byte, 1);
}

void pin(int cpu) {
  cpu_set_t set;
  CPU_ZERO(&set);
  CPU_SET(cpu, &set);
  require(sched_setaffinity(0, sizeof(set), &set) == 0, "sched_setaffinity");
}

void sleep_for(long milliseconds) {
  const timespec time{milliseconds / 1000, milliseconds % 1000 * 1'000'000};
  syscall(SYS_nanosleep, &time, nullptr);
}

void spin(long milliseconds) {
  const auto end = Clock::now() + std::chrono::milliseconds(milliseconds);
  while (Clock::now() < end) {
  }
}

long threads_asleep_in_read() {
  long count = 0;
  DIR* folder = opendir("/proc/self/task");
  require(folder != nullptr, "opendir");
  while (const dirent* entry = readdir(folder)) {
    if (entry->d_name[0] == '.') continue;
    const int fd = openat(dirfd(folder), (std::string(entry->d_name) + "/syscall").c_str(), 0);
    if (get(fd, 16).starts_with(std::to_string(SYS_read) + " ")) count++;
    close(fd);
  }
  closedir(folder);
  return count;
}

void await_parked(long count) {
  while (threads_asleep_in_read() < count) usleep(10'000);
}

thread_local Clock::duration longest_read;

void read_timed() {
  const auto start = Clock::now();
  read_byte(kZero);
  longest_read = std::max(longest_read, Clock::now() - start);
}

void lap(Text label) {
  thread_local Clock::time_point last;
  const auto now = Clock::now();
  if (!label.empty()) say(label + "=" + std::to_string((now - last).count()));
  last = now;
}

void send_to_self() {
  const int fd = socket(AF_INET, SOCK_DGRAM, 0);
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof(address);
  char byte = 0;
  require(bind(fd, generic, size) == 0 && getsockname(fd, generic, &size) == 0, "bind");
  require(sendto(fd, &byte, 1, 0, generic, size) == 1 && recv(fd, &byte, 1, 0) == 1, "sendto");
  close(fd);
}

void call_as_i386([[maybe_unused]] long number) {
#ifdef __x86_64__
  asm volatile("int $0x80"
               : "+a"(number)
               : "b"(kZero), "c"(0), "d"(0)
               : "r8", "r9", "r10", "r11", "memory");
#endif
}

void handle_signal() {
  signal(SIGUSR1, [](int) {});
  raise(SIGUSR1);
}

/// NAME=N makes N such calls.
const std::map<std::string, void (*)()>& repeated_steps() {
  static const std::map<std::string, void (*)()> steps = {
      {"read", [] { read_byte(kZero); }},
      {"read_timed", read_timed},
      {"read_fresh", read_into_fresh_page},
      {"read_ebadf", [] { read_byte(-1); }},
      {"read_eisdir", [] { read_byte(kFolder); }},
      {"read_stdin", [] { read_byte(STDIN_FILENO); }},
      {"park", [] { read_byte(kParking); }},  // Sleeps until `release`.
      {"pread", [] { syscall(SYS_pread64, kZero, std::array<char, 1>().data(), 1, 0); }},
      {"write", [] { syscall(SYS_write, kZero, "x", 1); }},
      {"getppid", [] { syscall(SYS_getppid); }},
      {"read32", [] { call_as_i386(3); }},     // The 64-bit number of close.
      {"getpid32", [] { call_as_i386(20); }},  // The 64-bit number of writev.
      {"signal", handle_signal},
      {"udp", send_to_self},
      {"outer", outer},
  };
  return steps;
}

/// NAME=VALUE does one thing.
const std::map<std::string, void (*)(Text)>& single_steps() {
  static const std::map<std::string, void (*)(Text)> steps = {
      {"name", [](Text name) { prctl(PR_SET_NAME, name.c_str()); }},
      {"cpu", [](Text cpu) { pin(std::stoi(cpu)); }},
      {"sleep", [](Text milliseconds) { sleep_for(std::stol(milliseconds)); }},
      {"spin", [](Text milliseconds) { spin(std::stol(milliseconds)); }},
      {"say", say},
      {"pid", [](Text label) { say(label + "=" + std::to_string(getpid())); }},
      {"tid", [](Text label) { say(label + "=" + std::to_string(gettid())); }},
      {"lap", lap},  // Says the nanoseconds since the last one, if it has a label.
      // Says the nanoseconds of the thread's longest `read_timed`.
      {"longest", [](Text label) { say(label + "=" + std::to_string(longest_read.count())); }},
      {"wait", [](Text) { get(STDIN_FILENO, 1); }},
      {"parked", [](Text count) { await_parked(std::stol(count)); }},
      {"release", [](Text) { close(kRelease); }},
      {"exit", [](Text status) { _exit(std::stoi(status)); }},
      {"leave", [](Text) { syscall(SYS_exit, 0); }},  // Ends this thread alone.
      {"raise", [](Text number) { raise(std::stoi(number)); }},
      {"new_pids", [](Text) { require(unshare(CLONE_NEWPID) == 0, "unshare"); }},
      // These two are for guests.
      {"play", [](Text scene) { put_in_file("/sys/module/fixture/parameters/play", scene); }},
      {"last_id", [](Text id) { put_in_file("/proc/sys/kernel/ns_last_pid", id); }},
  };
  return steps;
}

}  // namespace

void require(bool ok, const char* what) {
  if (ok) return;
  perror(what);
  _exit(99);
}

void prepare_steps() {
  mallopt(M_ARENA_MAX, 1);  // Or glibc reads the number of CPUs once there are many threads.
  dup2(open("/dev/zero", O_RDWR), kZero);
  dup2(open("/", O_RDONLY), kFolder);
  std::array<int, 2> ends{};
  require(pipe(ends.data()) == 0, "pipe");
  dup2(ends[0], kParking);
  dup2(ends[1], kRelease);
  dup2(kZero, ends[1]);  // Closes the pipe's first name without a call of close.
}

bool run_simple_step(Text name, Text value, int index) {
  if (const auto step = repeated_steps().find(name); step != repeated_steps().end()) {
    for (long left = value.empty() ? 1 : std::stol(value); left > 0; left--) step->second();
  } else if (name == "numbered") {
    single_steps().at("name")(value + std::to_string(index));
  } else if (single_steps().contains(name)) {
    single_steps().at(name)(value);
  } else {
    return false;
  }
  return true;
}
