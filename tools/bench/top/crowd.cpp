// Gives `readlat top` many rows, until it is killed or SECONDS have passed.
//
//   bench_crowd threads N SECONDS     N threads with different names wake twice a second
//   bench_crowd processes N SECONDS   N processes start each second, each with a name of its own
#include <sys/prctl.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>

namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

void take_name(long number) {
  prctl(PR_SET_NAME, ("job-" + std::to_string(number)).c_str());
}

void start_threads(long count) {
  constexpr std::chrono::nanoseconds kPeriod = 500ms;
  const auto start = Clock::now();
  for (long i = 0; i < count; i++) {
    std::thread([=] {
      take_name(i);
      for (auto next = start + kPeriod * i / count;; next += kPeriod) {
        std::this_thread::sleep_until(next);
      }
    }).detach();
  }
}

/// Every tenth lives long enough for top to give it rows under its own pid.
void live_briefly(long number) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  take_name(number);
  std::this_thread::sleep_for(number % 10 == 0 ? 1200ms : 1ms);
  close(dup(STDERR_FILENO));
}

[[noreturn]] void start_processes(long per_second) {
  signal(SIGCHLD, SIG_IGN);
  const auto start = Clock::now();
  for (long i = 0;; i++) {
    std::this_thread::sleep_until(start + std::chrono::nanoseconds(1s) * i / per_second);
    const pid_t pid = fork();
    if (pid > 0) continue;
    if (pid < 0) {
      perror("fork");
      _exit(1);
    }
    live_briefly(i);
    _exit(0);
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4 || std::atol(argv[2]) <= 0) return 2;
  alarm(std::atoi(argv[3]));
  if (std::string(argv[1]) == "processes") start_processes(std::atol(argv[2]));
  start_threads(std::atol(argv[2]));
  pause();
}
