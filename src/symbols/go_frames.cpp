#include "symbols/go_frames.h"

#include "base/strings.h"

namespace readlat::symbols {

std::optional<FrameRule> go_frame_rule(const GoTable& table, uint64_t address) {
  const GoFunction* function = table.at(address);
  if (function == nullptr) return std::nullopt;
  // These two start afresh on the thread's own stack. The goroutine that called them may be running
  // on another thread by now, so its frames prove nothing.
  if (function->is_outermost || is_one_of(function->name, "runtime.mcall runtime.morestack"))
    return FrameRule::without_caller();
  if (function->switches_stacks && address != function->address)
    return FrameRule::by_go_frame_pointer();
  const auto size = GoTable::value_at(table.frame_sizes(*function), address);
  if (!size || *size < 0) return std::nullopt;
  // A signal's handler makes it seem that the interrupted instruction called these.
  const bool injected = is_one_of(function->name, "runtime.asyncPreempt runtime.sigpanic");
  return FrameRule::by_go_frame_size(*size, injected);
}

}  // namespace readlat::symbols
