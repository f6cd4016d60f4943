// Waits for a line, then reads /dev/zero a byte at a time: bench_reads READS THREADS.
// Each thread has a CPU and makes READS reads, in batches. It prints the nanoseconds per read in a
// thread's fastest batch, averaged over the threads. With BENCH_FILES set, it takes turns among 8
// empty files instead, and asks each for another number of bytes.
#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <barrier>
#include <chrono>
#include <cstdio>
#include <numeric>
#include <string>
#include <thread>
#include <vector>

namespace {

constexpr long kBatches = 10;

void fail(const char* what) {
  perror(what);
  _exit(1);
}

double time_reads(long reads, int cpu, std::barrier<>& together) {
  cpu_set_t set;
  CPU_ZERO(&set);
  CPU_SET(cpu, &set);
  if (sched_setaffinity(0, sizeof(set), &set) != 0) fail("sched_setaffinity");
  const bool varies = std::getenv("BENCH_FILES") != nullptr;
  std::array<int, 8> files{};
  for (size_t i = 0; i < files.size(); i++) {
    files[i] = varies ? memfd_create(("tenant-" + std::to_string(i)).c_str(), 0)
                      : open("/dev/zero", O_RDONLY);
  }
  const long size = reads / kBatches;
  auto best = std::chrono::duration<double, std::nano>::max();
  for (long batch = 0; batch < kBatches; batch++) {
    together.arrive_and_wait();
    const auto start = std::chrono::steady_clock::now();
    for (long i = 0; i < size; i++) {
      std::array<char, files.size()> bytes{};
      const size_t turn = varies ? i % files.size() : 0;
      if (syscall(SYS_read, files[turn], bytes.data(), turn + 1) < 0) fail("read");
    }
    best = std::min<decltype(best)>(best, std::chrono::steady_clock::now() - start);
  }
  return best.count() / static_cast<double>(size);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const long reads = std::atol(argv[1]);
  const int count = std::atoi(argv[2]);
  getchar();
  std::barrier together(count);
  std::vector<double> costs(count);
  {
    std::vector<std::jthread> threads(count);
    for (int i = 0; i < count; i++) {
      threads[i] = std::jthread([&, i] { costs[i] = time_reads(reads, i, together); });
    }
  }
  printf("%.1f\n", std::accumulate(costs.begin(), costs.end(), 0.0) / count);
}
