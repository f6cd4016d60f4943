// A reader of the output that takes nothing, like a pager that was left open.
#include <fcntl.h>
#include <sys/stat.h>

#include <csignal>
#include <filesystem>
#include <thread>

#include "base/file.h"
#include "processes.h"

namespace readlat::test {
namespace {

using namespace std::chrono_literals;

class StalledReader : public testing::Test {
 protected:
  StalledReader() {
    mkfifo(pipe_.c_str(), 0600);
    reader_ = Fd(open(pipe_.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    fcntl(reader_.get(), F_SETPIPE_SZ, 4096);
  }

  Argv command(const std::string& options, const std::string& redirections = ">$0") const {
    return {
        "sh", "-c",
        "exec " + readlat_path() + " " + options + " -p " + id_of(workload_) + " " + redirections,
        pipe_};
  }

  static bool has_probes(const Process& readlat) {
    std::error_code gone;
    for (const auto& entry :
         std::filesystem::directory_iterator("/proc/" + id_of(readlat) + "/fd", gone)) {
      const auto file = std::filesystem::read_symlink(entry, gone).string();
      if (file.find("link") != file.npos || file.find("perf_event") != file.npos) return true;
    }
    return false;
  }

  TempDir folder_;
  std::string pipe_ = folder_ / "pipe";
  Fd reader_;
  Ready workload_{"say=ready repeat=100000 [ getppid=50 spin=1 sleep=1 ]"};
};

constexpr const char* kFlood = "--syscall getppid --slower-than 1ns --max-rate 100000";

TEST_F(StalledReader, DoesNotKeepTheProbesOnAndLosesNothing) {
  Process readlat(command(std::string(kFlood) + " -d 0.5 --format json"));
  readlat.await_err("waiting for standard output to be read");
  EXPECT_FALSE(has_probes(readlat));
  const auto lines = json_lines(read_file(pipe_));
  EXPECT_EQ(readlat.finish().status, 0);
  const auto& total = lines.back();
  EXPECT_EQ(total.at("ledger").at("recorded"),
            lines.size() - 1 + total.at("slow_calls_skipped").get<size_t>());
}

TEST_F(StalledReader, DoesNotBlockSignals) {
  const std::vector<std::pair<const char*, int>> runs{
      {kFlood, SIGINT},
      {"stat -e cs -i 1ms", SIGTERM},
      {"sample -e cpu-clock --format script", SIGHUP}};
  for (const auto& [options, signal] : runs) {
    Process readlat(command(options));
    readlat.await_err("Tracing");
    std::this_thread::sleep_for(500ms);
    readlat.signal(signal);
    const auto result = readlat.finish();
    EXPECT_EQ(result.status, 1) << options;
    EXPECT_THAT(result.err, HasSubstr("nobody read standard output")) << options;
  }
}

TEST_F(StalledReader, OfStderrTooFromTheStart) {
  const Fd writer(open(pipe_.c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC));
  ASSERT_EQ(write(writer.get(), std::string(4096, ' ').data(), 4096), 4096);
  Process readlat(command(std::string(kFlood) + " -d 1 --format csv", ">$0 2>&1"));
  // For a moment, the tests of the kernel's features look like probes.
  int polls_with_probes = 0;
  for (int i = 0; i < 3000 && (polls_with_probes < 20 || has_probes(readlat)); ++i) {
    polls_with_probes += int{has_probes(readlat)};
    std::this_thread::sleep_for(10ms);
  }
  EXPECT_GE(polls_with_probes, 20);
  EXPECT_FALSE(has_probes(readlat));
  readlat.signal(SIGTERM);
  EXPECT_EQ(readlat.finish().status, 1);
}

}  // namespace
}  // namespace readlat::test
