#pragma once

#include "kernel/mapping.h"
#include "trace/read/cgroups.h"
#include "trace/read/key_names.h"
#include "trace/read/stacks.h"

namespace readlat::trace {

model::Waker waker_of(const actor& who);

/// Names where threads waited, for what, and who ended the wait.
class Waits {
 public:
  /// All have to outlive this.
  Waits(const Engine& engine, const Plan& plan, KeyNames& names, Stacks& stacks, Cgroups& cgroups);

  model::Wait describe(const off_cpu& wait);
  /// By its place among the known waits. Call it once the wait's stack has come.
  const model::Wait& describe(size_t number);

  /// The value of the key lock. Nothing if the object turns out to be no lock.
  std::optional<std::string> lock_name(uint64_t object);

  /// Empties the table of known waits. Only a run without cells may.
  void forget_known();

 private:
  const off_cpu& known(size_t number) const;
  void name_lock(const off_cpu& wait, model::Wait& described);

  size_t places_;
  kernel::Mapping known_;
  KeyNames& names_;
  Stacks& stacks_;
  Cgroups& cgroups_;
  std::map<size_t, model::Wait> described_;
};

}  // namespace readlat::trace
