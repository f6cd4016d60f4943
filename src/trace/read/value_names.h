#pragma once

#include <functional>

#include "trace/load/engine.h"
#include "trace/read/call_stacks.h"
#include "trace/read/kernel_frames.h"
#include "trace/read/texts.h"

namespace readlat::trace {

/// As bpftrace labels a bucket of powers of two: "[4K, 8K)" for 14. See log2_bucket().
std::string log2_name(uint64_t bucket);

/// Gives the words of abi/values.h as people know them.
class ValueNames {
 public:
  /// Both have to outlive this.
  ValueNames(const Plan& plan, const Engine& engine);

  model::KeyValue name(unsigned index, unsigned target, uint64_t word);
  model::KeyValue key_name(Key part, unsigned target, uint64_t word) {
    return name(plan_.values.of_keys.at(part), target, word);
  }

  /// From the id of a socket's peer.
  std::optional<std::string> peer(uint64_t id) const;

  /// Null if the run has none.
  CallStacks* stacks() { return stacks_ ? &*stacks_ : nullptr; }

  /// `drain` takes in the stacks that the programs have sent. It is called for one that is missing.
  void wait_with(std::function<void()> drain) { drain_ = std::move(drain); }

  /// Reads now what it would otherwise read when needed, and might then lack the privileges for.
  void read_kernel_symbols();

 private:
  model::KeyValue text_name(const ValueFormat& format, uint64_t id) const;
  model::KeyValue name_in_stack(const ValueFormat& format, uint64_t id);

  const Plan& plan_;
  Texts texts_;
  KernelFrames kernel_;
  std::optional<CallStacks> stacks_;
  std::function<void()> drain_;
};

}  // namespace readlat::trace
