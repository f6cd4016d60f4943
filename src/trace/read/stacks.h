#pragma once

#include <map>
#include <optional>

#include "abi/tracer.h"
#include "model/explain/breakdown.h"
#include "symbols/address_space.h"
#include "trace/read/kernel_frames.h"

namespace readlat::trace {

/// Names where threads waited, and who ended the wait.
class Waits {
 public:
  /// Call it soon: the user's part can be named only while its process lives.
  void add_stack(const stack_event& event);

  model::Wait describe(const off_cpu& wait);

 private:
  struct Stack {
    std::vector<uint64_t> kernel;
    std::vector<std::string> user;
  };

  std::vector<std::string> user_frames(const stack_event& event);
  std::vector<std::string> kernel_frames(const std::vector<uint64_t>& addresses);

  std::map<uint64_t, Stack> stacks_;
  symbols::Modules modules_;
  std::map<pid_t, symbols::AddressSpace> spaces_;
  KernelFrames kernel_;
};

}  // namespace readlat::trace
