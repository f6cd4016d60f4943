// Waits for a line, then two threads chase each other round three mutexes: bench_lock_waits WAITS.
// Each takes the next mutex before it lets go of its own, and finds that the other thread has it.
// On one CPU each wait is one context switch. It prints the nanoseconds per wait in the fastest
// batch.
#include <sched.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <latch>
#include <mutex>
#include <thread>

namespace {

constexpr long kBatches = 10;

std::array<std::mutex, 3> ring;

class Runner {
 public:
  explicit Runner(size_t place) : place_(place), held_(ring.at(place)) {}

  void advance(long steps) {
    for (; steps > 0; steps--) {
      place_ = (place_ + 1) % ring.size();
      held_ = std::unique_lock(ring.at(place_));
    }
  }

 private:
  size_t place_;
  std::unique_lock<std::mutex> held_;
};

}  // namespace

int main(int argc, char** argv) {
  if (argc < 2) return 2;
  const long steps = std::atol(argv[1]) / kBatches / 2;
  // A batch thread does not preempt the one that woke it, which goes on to its next mutex.
  const sched_param none{};
  if (sched_setscheduler(0, SCHED_BATCH, &none) != 0) {
    perror("sched_setscheduler");
    return 1;
  }
  getchar();
  std::latch placed(2);
  const std::jthread partner([&] {
    Runner runner(1);
    placed.arrive_and_wait();
    runner.advance(steps * kBatches);
  });
  Runner runner(0);
  placed.arrive_and_wait();
  auto best = std::chrono::nanoseconds::max();
  for (long batch = 0; batch < kBatches; batch++) {
    const auto start = std::chrono::steady_clock::now();
    runner.advance(steps);
    best = std::min(best, std::chrono::steady_clock::now() - start);
  }
  printf("%ld\n", best.count() / (2 * steps));
}
