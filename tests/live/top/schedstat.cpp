#include "schedstat.h"

#include <filesystem>
#include <fstream>

#include "base/file.h"

namespace readlat::test {
namespace {

/// Nothing if a thread is awake.
std::optional<Schedstats> schedstats_of_sleepers(const std::vector<std::string>& pids) {
  Schedstats all;
  for (const auto& pid : pids) {
    for (const auto& task : std::filesystem::directory_iterator("/proc/" + pid + "/task")) {
      if (read_file(task.path() / "stat").find(") S ") == std::string::npos) return std::nullopt;
      Schedstat& stat = all[task.path().filename()];
      double cpu_ns = 0;
      std::ifstream(task.path() / "schedstat") >> cpu_ns >> stat.ns >> stat.count;
    }
  }
  return all;
}

}  // namespace

Schedstats settled_schedstats(const std::vector<std::string>& pids) {
  for (std::optional<Schedstats> earlier;; usleep(20'000)) {
    const auto now = schedstats_of_sleepers(pids);
    if (now && now == earlier) return *now;
    earlier = now;
  }
}

void expect_schedstat(const Row& row, const Schedstat& kernel) {
  SCOPED_TRACE(Json(row.key).dump());
  // Some kernels fail to report a switch now and then. A preemptible one leaves out of its own
  // count a thread that is preempted on its way to sleep.
  EXPECT_NEAR(static_cast<double>(row.count), kernel.count, 2 + kernel.count / 20);
  // The scheduler reads its clock earlier than its tracepoints fire, and a stall can fall between.
  const double each_ns = guest_series().empty() ? 20'000 : 300'000;
  const double stall_ns = guest_series().empty() ? 50e6 : 150e6;
  EXPECT_NEAR(static_cast<double>(row.sum_ns), kernel.ns,
              kernel.ns / 20 + kernel.count * each_ns + stall_ns);
}

}  // namespace readlat::test
