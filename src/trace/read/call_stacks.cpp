#include "trace/read/call_stacks.h"

#include <cstring>

namespace readlat::trace {
namespace {

/// A return address is just past its call, and may be in the next function.
uint64_t instruction_of(const call_stack& stack, size_t index) {
  return stack.user[index] - (index > 0 ? 1 : 0);
}

/// Code that has no call frame information is trusted to keep a frame pointer.
unwind_rule rule_at(const CallStacks::UserFrame& frame) {
  static const auto by_frame_pointer = symbols::FrameRule::by_frame_pointer();
  if (!frame.module) return {UNWIND_FAILS};
  const symbols::FrameRule* rule = frame.module->frame_rule(frame.position);
  if (rule != nullptr ? rule->outermost() : frame.module->is_entry_code(frame.position))
    return {UNWIND_DONE};
  const auto offsets = (rule != nullptr ? *rule : by_frame_pointer).offsets();
  if (!offsets) return {UNWIND_FAILS};
  return {offsets->from_frame_pointer ? UNWIND_BY_FRAME_POINTER : UNWIND_BY_STACK_POINTER,
          offsets->frame_offset, offsets->return_offset, offsets->frame_pointer_offset};
}

}  // namespace

CallStacks::CallStacks(int rules_map) : rules_(rules_map, 0, UNWIND_RULES * sizeof(learnt_rule)) {}

std::shared_ptr<const symbols::AddressSpace> CallStacks::space_with(const call_stack& stack,
                                                                    uint64_t address) {
  return spaces_.at({stack.pid, stack.space, stack.time_ns}, address,
                    {.with_address_ns = 10'000'000});
}

CallStacks::UserFrame CallStacks::frame_at(const call_stack& stack, size_t index) {
  const uint64_t address = instruction_of(stack, index);
  const auto space = space_with(stack, address);
  const auto* region = space->find(address);
  if (region == nullptr) return {nullptr, stack.user[index]};
  return {region->module, region->position_of(address)};
}

void CallStacks::teach(uint64_t key, const unwind_rule& rule) {
  learnt_rule entry{.rule = rule};
  entry.check = rule_check(key, &entry);
  auto* table = rules_.as<learnt_rule>();
  // A way that has it already, or else a free one, or else the one whose turn it is.
  uint32_t chosen = stacks_.size() % UNWIND_WAYS;
  for (uint32_t way = UNWIND_WAYS; way-- > 0;) {
    const uint64_t check = table[rule_place(key, way)].check;
    if (check == entry.check) return;
    if (check == 0) chosen = way;
  }
  table[rule_place(key, chosen)] = entry;
}

/// Does on the copy what step_out() does in the programs.
void CallStacks::finish_unwinding(copied_call_stack& event) {
  call_stack& stack = event.stack;
  const symbols::StackCopy copy{stack.stack_pointer / STACK_PIECE * STACK_PIECE,
                                {event.bytes, event.size}};
  for (uint64_t key = stack.code;;
       key = mix(stack.space, instruction_of(stack, stack.user_frames - 1U))) {
    const unwind_rule rule = rule_at(frame_at(stack, stack.user_frames - 1U));
    teach(key, rule);
    stack.end = rule.kind == UNWIND_DONE ? STACK_WHOLE : STACK_CUT;
    if (rule.kind >= UNWIND_DONE || stack.user_frames == USER_FRAMES) return;
    const uint64_t frame =
        (rule.kind == UNWIND_BY_FRAME_POINTER ? stack.frame_pointer : stack.stack_pointer) +
        rule.frame_offset;
    uint64_t address = std::exchange(stack.link, 0);
    if (rule.return_offset != 0) address = copy.word_at(frame + rule.return_offset).value_or(0);
    if (rule.frame_pointer_offset != 0)
      stack.frame_pointer =
          copy.word_at(frame + rule.frame_pointer_offset).value_or(stack.frame_pointer);
    if (address == 0 || frame < stack.stack_pointer) return;
    stack.user[stack.user_frames++] = address & CODE_ADDRESS_MASK;
    stack.stack_pointer = frame;
  }
}

void CallStacks::add(std::string_view event) {
  copied_call_stack copied{};
  std::memcpy(&copied, event.data(), std::min(event.size(), sizeof copied));
  const call_stack& raw = copied.stack;
  spaces_.log().update();
  if (raw.end == STACK_UNLEARNT) finish_unwinding(copied);
  Stack stack{.site = raw.site,
              .kernel = {raw.kernel, raw.kernel + raw.kernel_frames},
              .kernel_link = raw.kernel_link,
              .truncated = raw.end != STACK_WHOLE};
  for (size_t index = 0; index < raw.user_frames; ++index)
    stack.user.push_back(frame_at(raw, index));
  if (stack.user.size() == 1 && !stack.user[0].module)
    stack.variable = space_with(raw, raw.user[0])->variable(raw.user[0]);
  stacks_[raw.id] = std::move(stack);
}

const CallStacks::Stack* CallStacks::find(uint64_t id) const {
  const auto found = stacks_.find(id);
  return found == stacks_.end() ? nullptr : &found->second;
}

}  // namespace readlat::trace
