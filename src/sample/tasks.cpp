#include "sample/tasks.h"

#include <fmt/core.h>

#include "base/file.h"
#include "base/process.h"

namespace readlat::sample {
namespace {

using symbols::AddressSpace;

std::string read_comm(pid_t pid, pid_t tid) {
  // The idle tasks have id 0, and so has whatever is outside readlat's PID namespace.
  if (tid == 0) return "swapper";
  auto comm = try_read_file(fmt::format("/proc/{}/task/{}/comm", pid, tid));
  if (!comm || comm->empty()) return "(unknown)";
  comm->pop_back();
  return *comm;
}

}  // namespace

std::shared_ptr<AddressSpace> Tasks::snapshot(pid_t tid) {
  return std::make_shared<AddressSpace>(AddressSpace::snapshot(tid, modules_, with_data_));
}

void Tasks::read_process(pid_t pid) {
  const auto space = snapshot(live_thread(pid));
  for (const pid_t tid : threads_of(pid)) tasks_[tid] = {read_comm(pid, tid), space};
}

void Tasks::read_all_processes() {
  for (const pid_t pid : list_processes()) read_process(pid);
}

Task& Tasks::get(pid_t pid, pid_t tid) {
  if (const auto known = tasks_.find(tid); known != tasks_.end()) return known->second;
  const auto first = tasks_.find(pid);
  auto space = first != tasks_.end() ? first->second.space : snapshot(tid);
  return tasks_[tid] = {read_comm(pid, tid), std::move(space)};
}

void Tasks::on_map(const MapRecord& record) {
  if (record.tid > 0) get(record.pid, record.tid).space->add(record.mapping, modules_);
}

void Tasks::on_name(const NameRecord& record) {
  if (record.tid <= 0) return;
  Task& task = get(record.pid, record.tid);
  task.comm = record.comm;
  if (!record.exec) return;
  task.space = std::make_shared<AddressSpace>(task.space->emptied());
  task.cgroup.reset();
  task.cgroup_id.reset();
  task.end_time = 0;  // Another thread has taken over the first one's id.
}

void Tasks::on_fork(const TaskRecord& record) {
  if (record.tid <= 0) return;
  Task task = get(record.parent_pid, record.parent_tid);
  if (record.pid != record.parent_pid) {
    task.space = std::make_shared<AddressSpace>(task.space->forked(record.pid));
  }
  tasks_[record.tid] = {std::move(task.comm), std::move(task.space)};
}

void Tasks::on_exit(const TaskRecord& record) {
  // A thread goes on running, and being sampled, while the kernel tears it down.
  constexpr uint64_t kLingerNs = 2'000'000'000;
  for (; !ended_.empty() && ended_.front().time + kLingerNs < record.time; ended_.pop_front()) {
    const auto old = tasks_.find(ended_.front().tid);
    if (old != tasks_.end() && old->second.end_time == ended_.front().time) tasks_.erase(old);
  }
  if (const auto task = tasks_.find(record.tid); task != tasks_.end()) {
    task->second.end_time = record.time;
    if (with_data_) task->second.space->data().forget_stack(record.tid);
    ended_.push_back(record);
  }
}

}  // namespace readlat::sample
