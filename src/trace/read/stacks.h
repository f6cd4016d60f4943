#pragma once

#include <map>
#include <memory>
#include <unordered_map>

#include "abi/tracer.h"
#include "model/explain/breakdown.h"
#include "trace/read/address_spaces.h"
#include "trace/read/call_stacks.h"
#include "trace/read/kernel_frames.h"

namespace readlat::trace {

/// Unwinds and names the stacks of --explain and `top`: those of waits, of callers and of samples.
/// Give it an event soon, since a process that the log does not follow can be named only while it
/// lives.
class Stacks {
 public:
  struct UserFrame {
    CallStacks::UserFrame place;
    /// Escaped.
    std::string name;
  };

  /// Both parts start at the leaf.
  struct Stack {
    std::vector<uint64_t> kernel;
    std::vector<UserFrame> user;
    /// Null if there is no user's part.
    std::shared_ptr<const symbols::AddressSpace> space;
  };

  /// `event` is a stack_event, which may lack its user's part.
  void add(std::string_view event);
  model::Sample sample(std::string_view event);

  /// Null if it has not come.
  const Stack* find(uint64_t id) const;

  /// For a run that goes on for good. A stack is forgotten unless it comes again, or is named,
  /// before the generation after this one begins. Returns the ids of those that have come.
  std::vector<uint64_t> begin_generation();
  size_t received() const { return received_.size(); }

  /// The kernel's frames from the first one that is named `innermost` on, and then the user's.
  model::Sample frames_of(uint64_t id, std::string_view innermost);

  MappingLog& log() { return spaces_.log(); }
  KernelFrames& kernel() { return kernel_; }

 private:
  /// What is known of one instruction. `callee` is the function that it calls directly.
  struct Instruction {
    UserFrame frame;
    std::optional<UserFrame> callee;
  };

  struct Process {
    std::shared_ptr<const symbols::AddressSpace> space;
    std::unordered_map<uint64_t, Instruction> instructions;
  };

  Stack unwind(std::string_view event, uint64_t fresh_ns);
  Process& process_of(const stack_event& event, uint64_t pc, uint64_t fresh_ns);
  static const Instruction& instruction_at(Process& process, uint64_t address);

  std::map<uint64_t, Stack> stacks_;
  std::map<uint64_t, Stack> older_;
  std::vector<uint64_t> received_;
  AddressSpaces spaces_;
  std::map<uint32_t, Process> processes_;
  KernelFrames kernel_;
  std::unique_ptr<stack_event> event_ = std::make_unique<stack_event>();
};

}  // namespace readlat::trace
