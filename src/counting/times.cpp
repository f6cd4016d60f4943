#include "counting/times.h"

#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <cmath>

#include "base/file.h"
#include "base/process.h"
#include "base/strings.h"

namespace readlat::counting {
namespace {

using CpuTime = Times::CpuTime;
using Words = std::vector<std::string_view>;

/// The sum of some of the words, which are in clock ticks.
uint64_t ticks_as_ns(const Words& words, std::initializer_list<size_t> places) {
  uint64_t ticks = 0;
  for (const size_t place : places) ticks += to_unsigned(words.at(place)).value_or(0);
  return ticks * (1'000'000'000 / sysconf(_SC_CLK_TCK));
}

CpuTime of_command(pid_t pid) {
  siginfo_t ended{};
  rusage usage{};
  // Only the system call gives the usage of a child that it leaves to be waited for again.
  syscall(SYS_waitid, P_PID, pid, &ended, WEXITED | WNOHANG | WNOWAIT, &usage);
  if (ended.si_pid != pid) return {.obstacle = "the command has not ended"};
  const auto ns = [](timeval time) {
    return uint64_t(time.tv_sec * 1'000'000 + time.tv_usec) * 1000;
  };
  return {ns(usage.ru_utime), ns(usage.ru_stime)};
}

/// Its children's time is left out: the kernel adds a child's whole life when it is waited for.
CpuTime of_task(pid_t id, bool whole_process) {
  const auto text = try_read_file(whole_process ? fmt::format("/proc/{}/stat", id)
                                                : fmt::format("/proc/{0}/task/{0}/stat", id));
  if (!text || text->empty()) return {.obstacle = "the process has ended"};
  const auto words = split(std::string_view(*text).substr(text->rfind(')')), ' ');
  enum { kUser = 12, kSystem };
  return {ticks_as_ns(words, {kUser}), ticks_as_ns(words, {kSystem})};
}

CpuTime of_cgroup(const std::string& folder) {
  const auto text = try_read_file(folder + "/cpu.stat");
  if (!text) return {.obstacle = "the cgroup has no cpu.stat"};
  CpuTime time;
  for (const auto line : split(*text, '\n')) {
    const auto words = split(line, ' ');
    const uint64_t ns = to_unsigned(words.back()).value_or(0) * 1000;
    if (words.front() == "user_usec") time.user_ns = ns;
    if (words.front() == "system_usec") time.system_ns = ns;
  }
  return time;
}

/// Of all CPUs if `cpus` is empty.
CpuTime of_cpus(const CpuList& cpus) {
  enum { kUser = 1, kNice, kSystem, kIdle, kIoWait, kIrq, kSoftIrq };
  CpuTime time;
  const auto text = read_file("/proc/stat");
  for (const auto line : split(text, '\n')) {
    if (!line.starts_with("cpu")) continue;
    auto words = split(line, ' ');
    std::erase(words, "");
    const auto cpu = to_unsigned(words.front().substr(3));
    if (cpu ? !std::ranges::binary_search(cpus, static_cast<int>(*cpu)) : !cpus.empty()) continue;
    time.add({ticks_as_ns(words, {kUser, kNice}), ticks_as_ns(words, {kSystem, kIrq, kSoftIrq})});
  }
  return time;
}

}  // namespace

void CpuTime::add(const CpuTime& more) {
  user_ns += more.user_ns;
  system_ns += more.system_ns;
  if (more.obstacle != nullptr) obstacle = more.obstacle;
}

Times::Times(const Plan& plan, const TaskFilter& tasks, std::optional<pid_t> command)
    : plan_(plan), tasks_(tasks), command_(command), at_start_(plan.events.size()) {
  if (tasks.follows_command()) return;
  for (size_t i = 0; i < plan.events.size(); ++i) {
    if (plan.events[i].is_time()) at_start_[i] = cpu_time(plan.events[i].only_on);
  }
}

CpuTime Times::cpu_time(const CpuList& cpus) const {
  if (!tasks_.by_id() && tasks_.cgroups.empty()) return of_cpus(cpus);
  if (!cpus.empty()) return {.obstacle = "the kernel does not keep it for each CPU"};
  if (tasks_.follows_command()) return of_command(command_.value());
  if (tasks_.follows_children())
    return {.obstacle = "the kernel keeps no sum for --children; use task-clock"};
  CpuTime time;
  for (const pid_t pid : tasks_.pids) time.add(of_task(pid, true));
  for (const pid_t tid : tasks_.tids) {
    if (std::ranges::count(tasks_.pids, process_of(tid)) == 0) time.add(of_task(tid, false));
  }
  for (const auto& folder : outermost_cgroups(tasks_.cgroups)) time.add(of_cgroup(folder));
  return time;
}

std::vector<Sample> Times::read(double seconds) const {
  const auto elapsed_ns = static_cast<uint64_t>(std::llround(seconds * 1e9));
  std::vector<Sample> samples;
  for (size_t i = 0; i < plan_.events.size(); ++i) {
    if (!plan_.events[i].is_time()) continue;
    Sample& sample =
        samples.emplace_back(Sample{.event = i, .reading = {elapsed_ns, elapsed_ns, elapsed_ns}});
    const auto& name = plan_.events[i].event.canonical;
    if (name == "duration_time") continue;
    const auto part = name == "user_time" ? &CpuTime::user_ns : &CpuTime::system_ns;
    const CpuTime now = cpu_time(plan_.events[i].only_on);
    sample.reading.raw = now.*part - std::min(now.*part, at_start_[i].*part);
    sample.reason = now.obstacle != nullptr ? now.obstacle : at_start_[i].obstacle;
    sample.total_only = tasks_.follows_command();
  }
  return samples;
}

}  // namespace readlat::counting
