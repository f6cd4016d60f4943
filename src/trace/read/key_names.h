#pragma once

#include <optional>

#include "base/cgroup.h"
#include "model/latency/report.h"
#include "trace/read/file_names.h"
#include "trace/spec/keys.h"

namespace readlat::trace {

/// Escaped; or what stands for a task in an interrupt.
std::string comm_of(const __u64* words, uint64_t context);

/// Gives a row's key as people know it.
class KeyNames {
 public:
  /// Throws if this machine cannot name one of the keys.
  explicit KeyNames(std::vector<Key> keys);

  std::vector<std::string> titles() const;
  std::vector<model::KeyValue> values(const row_key& key);
  /// By title, without those that are KEY_UNKNOWN.
  std::map<std::string, model::KeyValue> known_values(const row_key& key);

  /// A pid or a tid. Nothing if ps would not show it.
  std::optional<int64_t> id(uint64_t number, uint64_t context) const;

  FileNames& files() { return files_; }

 private:
  model::KeyValue value(Key part, const row_key& key);

  std::vector<Key> keys_;
  Features by_ = 0;
  std::optional<CgroupNames> cgroups_;
  FileNames files_;
  bool in_pid_namespace_;
};

}  // namespace readlat::trace
