// An id counts until its owner has made its last call, and not for the next owner.
#include <fmt/core.h>
#include <linux/sched.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <span>

#include "abi/task_filter.h"
#include "kernel/mapping.h"
#include "processes.h"

namespace readlat::test {
namespace {

/// The map of a running readlat that holds the chosen ids, which takes `words`.
Fd listed_ids_of(const Process& readlat, size_t words) {
  const auto path =
      run_shell(fmt::format("grep -lx 'max_entries:.{}' /proc/{}/fdinfo/*", words, readlat.pid()))
          .out;
  const Fd process(static_cast<int>(syscall(SYS_pidfd_open, readlat.pid(), 0)));
  const int number = std::stoi(path.substr(path.rfind('/') + 1));
  return Fd(static_cast<int>(syscall(SYS_pidfd_getfd, process.get(), number, 0)));
}

/// Starts a process with this id, and undoes what readlat has made of its birth, as if the kernel
/// had hidden that. The process then calls getppid, and so does a child of its.
void run_unseen(pid_t id, const Process& readlat, size_t words) {
  const Fd map = listed_ids_of(readlat, words);
  const kernel::Mapping mapping(map.get(), 0, words * sizeof(uint64_t));
  const std::span live(mapping.as<uint64_t>(), words);
  const std::vector before(live.begin(), live.end());

  clone_args arguments{
      .exit_signal = SIGCHLD, .set_tid = reinterpret_cast<uintptr_t>(&id), .set_tid_size = 1};
  const long child = syscall(SYS_clone3, &arguments, sizeof arguments);
  if (child == 0) {
    kill(id, SIGSTOP);
    const bool is_parent = fork() != 0;
    syscall(SYS_getppid);
    _exit(is_parent && wait(nullptr) < 0 ? 1 : 0);
  }
  ASSERT_EQ(child, id);
  int status = 0;
  waitpid(id, &status, WUNTRACED);
  std::ranges::copy(before, live.begin());
  kill(id, SIGCONT);
  waitpid(id, &status, 0);
  EXPECT_EQ(status, 0);
}

void expect_process_id_retired(const std::string& life) {
  Tracer tracer(words("--syscall getppid"),
                calls("fork [ " + life + " ] child=id join say=reaped wait getppid=100"));
  const pid_t id = std::stoi(said(tracer.await_err("reaped"), "id"));
  run_unseen(id, tracer, FILTER_PROCESS_WORDS);
  const auto result = parse_trace(tracer.finish());
  EXPECT_EQ(result.total.count("getppid"), 110u) << life << result;
}

TEST(ReusedIds, OfAProcessDoNotCountAfterAnUnseenBirth) {
  expect_process_id_retired("getppid=10");
  expect_process_id_retired("thread=3 [ park ] parked=3 getppid=10 exit=0");
}

TEST(ReusedIds, OfAThreadDoNotCountAfterAnUnseenBirth) {
  Ready workload("thread [ tid=id say=ready wait getppid=10 ] join say=joined wait getppid=100");
  const auto id = said(workload.await_out("ready"), "id");
  Tracer tracer(words("--syscall getppid -t " + id + "," + id_of(workload)));
  workload.send("\n");
  workload.await_out("joined");
  run_shell("while [ -e /proc/" + id + " ]; do sleep 0.01; done");
  run_unseen(std::stoi(id), tracer, FILTER_ID_WORDS);
  workload.finish();
  EXPECT_EQ(parse_trace(tracer.finish()).total.count("getppid"), 110u);
}

// Each thread calls exit_fs after the kernel has reported its exit.
TEST(ReusedIdsGuest, AnEndingProcessCountsToItsLastCall) {
  const auto result = trace(words("--func exit_fs"),
                            calls("repeat=20 [ fork [ thread=3 [ park ] parked=3 exit=0 ] join ]"));
  EXPECT_EQ(result.total.count("exit_fs"), 20u * 4 + 1) << result;
}

}  // namespace
}  // namespace readlat::test
