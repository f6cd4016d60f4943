#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "abi/tracer.h"
#include "base/cgroup.h"
#include "model/latency/report.h"
#include "trace/read/file_names.h"

namespace readlat::trace {

/// What --by can split the calls by.
enum class Key {
  kComm,
  kPid,
  kTid,
  kCpu,
  kErrno,
  kCgroup,
  kFile,
  kFs,
  kFiletype,
  kSize,
  kDevice,
  kOp,
  kHost
};

/// In the order of the enumeration.
const std::vector<std::string>& key_names();

/// For settings.by.
unsigned key_bits(const std::vector<Key>& keys);

/// For settings.detail_mask.
uint64_t detail_mask(const std::vector<Key>& keys);

/// Escaped; or what stands for a task in an interrupt.
std::string comm_of(const row_key& key);

/// "ENOENT", including the kernel's own, such as "ERESTARTSYS".
std::string errno_name(int code);

/// Gives a row's key as people know it.
class KeyNames {
 public:
  /// Throws if this machine cannot name one of the keys.
  explicit KeyNames(std::vector<Key> keys);

  std::vector<std::string> titles() const;
  std::vector<model::KeyValue> values(const row_key& key);

  /// `number` is the key's pid or its tid. Nothing if ps would not show it.
  std::optional<int64_t> id(const row_key& key, uint32_t number) const;

  FileNames& files() { return files_; }

 private:
  model::KeyValue value(Key part, const row_key& key);

  std::vector<Key> keys_;
  std::optional<CgroupNames> cgroups_;
  FileNames files_;
  bool in_pid_namespace_;
};

}  // namespace readlat::trace
