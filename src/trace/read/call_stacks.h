#pragma once

#include <unordered_map>

#include "kernel/mapping.h"
#include "trace/read/address_spaces.h"
#include "trace/sources/plan.h"

namespace readlat::trace {

/// Takes in the stacks of measure/call_stacks.bpf.h, and teaches the programs the rules that they
/// lacked.
class CallStacks {
 public:
  /// An instruction in a program. It has no module where no code was mapped.
  struct UserFrame {
    std::shared_ptr<symbols::Module> module;
    /// In the module, or else the address.
    uint64_t position = 0;
  };

  struct Stack {
    unsigned site = 0;
    /// Both start at the leaf.
    std::vector<uint64_t> kernel;
    std::vector<UserFrame> user;
    uint64_t kernel_link = 0;
    bool truncated = false;
    /// If the only frame is no code: the variable that it points into.
    std::string variable;
  };

  explicit CallStacks(int rules_map);

  MappingLog& log() { return spaces_.log(); }

  /// `event` is a call_stack, or a copied_call_stack. Call it soon: until then, each call with
  /// these frames is sent with a copy of its stack, or finds no room.
  void add(std::string_view event);

  /// Null if it has not come yet.
  const Stack* find(uint64_t id) const;

 private:
  std::shared_ptr<const symbols::AddressSpace> space_with(const call_stack& stack,
                                                          uint64_t address);
  UserFrame frame_at(const call_stack& stack, size_t index);
  void teach(uint64_t key, const unwind_rule& rule);
  void finish_unwinding(copied_call_stack& event);

  kernel::Mapping rules_;
  AddressSpaces spaces_;
  std::unordered_map<uint64_t, Stack> stacks_;
};

}  // namespace readlat::trace
