#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>

#include "sample/records.h"
#include "symbols/address_space.h"

namespace readlat::sample {

struct Task {
  /// Not escaped.
  std::string comm;
  /// The threads of a process share it.
  std::shared_ptr<symbols::AddressSpace> space;
  /// Read from /proc, where the kernel cannot put it in the sample.
  std::optional<std::string> cgroup;
  std::optional<uint64_t> cgroup_id;
  /// When it ended; 0 while it lives.
  uint64_t end_time = 0;
};

/// Each thread's name and mappings as they were at the time of the latest record.
class Tasks {
 public:
  explicit Tasks(bool with_data) : with_data_(with_data) {}

  /// Takes from /proc what a running process did before there were records of it.
  void read_process(pid_t pid);
  void read_all_processes();

  void on_map(const MapRecord& record);
  void on_name(const NameRecord& record);
  void on_fork(const TaskRecord& record);
  void on_exit(const TaskRecord& record);

  /// A thread of which there is no record is looked up in /proc.
  Task& get(pid_t pid, pid_t tid);

 private:
  std::shared_ptr<symbols::AddressSpace> snapshot(pid_t tid);

  bool with_data_;
  symbols::Modules modules_;
  std::unordered_map<pid_t, Task> tasks_;
  std::deque<TaskRecord> ended_;
};

}  // namespace readlat::sample
