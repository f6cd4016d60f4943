#pragma once

#include <optional>

#include "base/cgroup.h"
#include "model/latency/report.h"
#include "trace/read/container_keys.h"
#include "trace/read/file_names.h"
#include "trace/read/value_names.h"
#include "trace/spec/request.h"

namespace readlat::trace {

/// Escaped; or what stands for a task in an interrupt.
std::string comm_of(const __u64* words, uint64_t context);

/// Gives a row's key as people know it.
class KeyNames {
 public:
  /// Throws if this machine cannot name one of the keys.
  explicit KeyNames(const Request& request);

  /// Call it once the run is loaded. Both have to outlive this.
  void open(const Plan& plan, const Engine& engine);

  const std::vector<std::string>& titles() const { return titles_; }
  /// Fills in the key of `id`, which is an overflow row if a part was given up.
  void name_row(const row_key& key, model::RowId& id);
  /// By title, without those that are KEY_UNKNOWN.
  std::map<std::string, model::KeyValue> known_values(const row_key& key);

  /// The key of a call that has not ended. What only its end gives has no value.
  std::vector<model::KeyValue> key_so_far(const task_keys& task, unsigned cpu, uint64_t file);

  /// A pid or a tid. Nothing if ps would not show it.
  std::optional<int64_t> id(uint64_t number, uint64_t context) const;

  /// Which containers have started or ended since the last call, and which have no name.
  std::vector<std::string> take_news();

  /// The key lock has its names from the waits.
  using LockName = std::function<std::optional<std::string>(uint64_t object)>;
  void name_locks_with(LockName name) { lock_name_ = std::move(name); }

  FileNames& files() { return files_; }
  ValueNames& values() { return values_.value(); }

 private:
  model::KeyValue value(Key part, const row_key& key);

  std::vector<Key> keys_;
  std::vector<std::string> titles_;
  Features by_;
  std::optional<CgroupNames> cgroups_;
  std::optional<ContainerKeys> containers_;
  std::shared_ptr<ChosenContainers> chosen_;
  bool probes_programs_ = false;
  FileNames files_;
  std::optional<ValueNames> values_;
  LockName lock_name_;
  bool in_pid_namespace_;
};

}  // namespace readlat::trace
