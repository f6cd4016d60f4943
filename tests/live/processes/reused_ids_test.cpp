// An id counts until its owner has made its last call, and not for the next owner.
#include <fmt/core.h>
#include <linux/sched.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <span>

#include "abi/task_filter.h"
#include "base/error.h"
#include "kernel/mapping.h"
#include "processes.h"

namespace readlat::test {
namespace {

/// The map of a running readlat that holds the chosen ids, which takes `size` words.
Fd listed_ids_of(const Process& readlat, size_t size) {
  const auto path =
      run_shell(fmt::format("grep -lx 'max_entries:.{}' /proc/{}/fdinfo/*", size, readlat.pid()))
          .out;
  const Fd process(static_cast<int>(syscall(SYS_pidfd_open, readlat.pid(), 0)));
  const int number = std::stoi(path.substr(path.rfind('/') + 1));
  return Fd(static_cast<int>(syscall(SYS_pidfd_getfd, process.get(), number, 0)));
}

/// Runs `give_birth`, and undoes what readlat has made of that, as if the kernel had hidden it.
template <class Action>
void hide_from(const Process& readlat, size_t size, Action give_birth) {
  const Fd map = listed_ids_of(readlat, size);
  const kernel::Mapping mapping(map.get(), 0, size * sizeof(uint64_t));
  const std::span live(mapping.as<uint64_t>(), size);
  const std::vector before(live.begin(), live.end());
  give_birth();
  std::ranges::copy(before, live.begin());
}

/// Starts a process with this id, which stops. Once continued, it and a child of its call getppid,
/// and it stops again.
void start_stranger(pid_t id) {
  clone_args arguments{
      .exit_signal = SIGCHLD, .set_tid = reinterpret_cast<uintptr_t>(&id), .set_tid_size = 1};
  const long child = syscall(SYS_clone3, &arguments, sizeof arguments);
  if (child == 0) {
    close_range(0, ~0U, 0);  // Or it would hold the workload's stdin open.
    kill(id, SIGSTOP);
    const bool is_parent = fork() != 0;
    syscall(SYS_getppid);
    if (is_parent && wait(nullptr) > 0) kill(id, SIGSTOP);
    _exit(0);
  }
  if (child != id) throw os_error("cannot start a process with a given id");
  waitpid(id, nullptr, WUNTRACED);
}

void expect_process_id_retired(const std::string& life) {
  Tracer tracer(words("--syscall getppid"),
                calls("fork [ " + life + " ] child=id join say=reaped wait getppid=100"));
  const pid_t id = std::stoi(said(tracer.await_err("reaped"), "id"));
  hide_from(tracer, FILTER_PROCESS_WORDS, [id] { start_stranger(id); });
  kill(id, SIGCONT);
  waitpid(id, nullptr, WUNTRACED);
  const auto result = parse_trace(tracer.finish());
  kill(id, SIGKILL);
  waitpid(id, nullptr, 0);
  EXPECT_EQ(result.total.count("getppid"), 110u) << life << result;
  EXPECT_THAT(result.err, Not(HasSubstr("descendants still run")));
}

TEST(ReusedIds, OfAProcessDoNotCountAfterAnUnseenBirth) {
  expect_process_id_retired("getppid=10");
  expect_process_id_retired("thread=3 [ park ] parked=3 getppid=10 exit=0");
  expect_process_id_retired("thread [ sleep=50 getppid=10 exit=0 ] leave");
}

TEST(ReusedIdsGuest, OfAThreadDoNotCountAfterAnUnseenBirth) {
  Ready workload(
      "last_id=19999 thread [ say=ready wait getppid=10 ] join say=joined wait "
      "last_id=19999 thread [ tid=new say=born wait getppid ] join getppid=100");
  Tracer tracer(words("--syscall getppid -t 20000," + id_of(workload)));
  workload.send("\n");
  workload.await_out("joined");
  run_shell("while [ -e /proc/20000 ]; do sleep 0.01; done");
  hide_from(tracer, FILTER_ID_WORDS, [&workload] {
    workload.send("\n");
    EXPECT_EQ(said(workload.await_out("born"), "new"), "20000");
  });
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
