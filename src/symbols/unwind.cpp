#include "symbols/unwind.h"

#include <algorithm>

#include "base/strings.h"

namespace readlat::symbols {
namespace {

constexpr size_t kMaxFrames = 4096;

/// The C library calls these, or they are in it, and it may keep no frame pointers.
constexpr std::string_view kThreadRoots =
    "main __libc_start_call_main __libc_start_main start_thread runtime.goexit.abi0";

class Unwinder {
 public:
  Unwinder(const AddressSpace& space, const UserState& state) : space_(space), state_(state) {}

  UserStack run() && {
    if (state_.registers) {
      stack_.frames.push_back({state_.registers->pc, false});
      stack_.truncated = !walk_copy() && !walk_chain();
    } else if (!state_.chain.empty()) {
      stack_.frames.push_back({state_.chain.front(), false});
      // The frame pointer is then still the caller's, so the chain goes on with the caller's
      // caller.
      if (const FrameRule* rule = last_rule();
          rule != nullptr && rule->has_no_frame() && !rule->outermost()) {
        stack_.frames.push_back({kSkippedCaller, false});
      }
      stack_.truncated = !walk_chain();
    }
    if (stack_.truncated && (reached_thread_root() || reached_process_entry()))
      stack_.truncated = false;
    return std::move(stack_);
  }

 private:
  const FrameRule* last_rule() const {
    const uint64_t address = stack_.frames.back().instruction();
    const auto* region = space_.find(address);
    return region != nullptr ? region->module->frame_rule(region->position_of(address)) : nullptr;
  }

  /// A word that is not the address of code is no frame, and nothing beyond it can be believed.
  bool push(UserStack::Frame frame) {
    if (stack_.frames.size() == kMaxFrames || !space_.find(frame.instruction())) return false;
    stack_.frames.push_back(frame);
    return true;
  }

  /// These say whether they reached the outermost frame.
  bool walk_copy() {
    static const FrameRule by_frame_pointer = FrameRule::by_frame_pointer();
    Registers registers = *state_.registers;
    for (;;) {
      const FrameRule* rule = last_rule();
      if (rule == nullptr) rule = &by_frame_pointer;
      if (rule->outermost()) return true;
      const auto caller = rule->caller(registers, state_.stack);
      if (!caller) return false;
      const auto sp = registers.get(Registers::kStackPointer);
      const auto caller_sp = caller->get(Registers::kStackPointer);
      const bool stuck = caller_sp < sp || (caller_sp == sp && caller->pc == registers.pc);
      if (stuck && !rule->signal_frame()) return false;
      if (caller->pc == 0) return rule != &by_frame_pointer;
      if (!push({caller->pc, !rule->signal_frame()})) return false;
      follow_chain(*rule, caller->pc);
      registers = *caller;
    }
  }

  bool reached_process_entry() const {
    const uint64_t pc = stack_.frames.back().address;
    const auto* region = space_.find(pc);
    return region != nullptr && last_rule() == nullptr &&
           region->module->is_entry_code(region->position_of(pc));
  }

  /// Keeps track of where the kernel's walk was, at the frame that has just been left.
  void follow_chain(const FrameRule& rule, uint64_t caller) {
    if (!rule.has_frame_pointer()) return;
    const bool agrees = next_link_ < state_.chain.size() && state_.chain[next_link_] == caller;
    next_link_ = agrees ? next_link_ + 1 : state_.chain.size();
  }

  bool walk_chain() {
    for (;; ++next_link_) {
      const FrameRule* rule = last_rule();
      if (rule != nullptr && rule->outermost()) return true;
      // From a function without a frame pointer the chain skips callers, or leads anywhere.
      if (rule != nullptr && !rule->has_frame_pointer()) return false;
      if (next_link_ >= state_.chain.size() || !push({state_.chain[next_link_], true}))
        return false;
    }
  }

  bool reached_thread_root() const {
    const auto outermost = std::span(stack_.frames).last(std::min<size_t>(stack_.frames.size(), 2));
    return std::ranges::any_of(outermost, [this](const UserStack::Frame& frame) {
      const auto* region = space_.find(frame.instruction());
      const Symbol* symbol =
          region ? region->module->symbol(region->position_of(frame.instruction())) : nullptr;
      return symbol && is_one_of(symbol->name, kThreadRoots);
    });
  }

  const AddressSpace& space_;
  const UserState& state_;
  UserStack stack_;
  size_t next_link_ = 1;
};

}  // namespace

UserStack unwind(const AddressSpace& space, const UserState& state) {
  return Unwinder(space, state).run();
}

}  // namespace readlat::symbols
