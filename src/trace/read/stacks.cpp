#include "trace/read/stacks.h"

#include <cstring>

#include "base/bytes.h"
#include "base/escape.h"
#include "model/explain/frame_names.h"
#include "model/profile/profile.h"
#include "symbols/demangle.h"
#include "symbols/unwind.h"

namespace readlat::trace {
namespace {

using symbols::Registers;

/// A process that lacks an address is read again no sooner than this.
constexpr uint64_t kRetryNs = 10'000'000;

/// Nothing for a 32-bit process, whose stack the unwinder would misread.
std::optional<Registers> registers_of(const user_stack& stack) {
  Registers registers;
#if defined(__x86_64__)
  constexpr unsigned kCodeSegment = 17, kUser64 = 0x33;
  if ((stack.registers[kCodeSegment] & 0xffff) != kUser64) return std::nullopt;
  registers.pc = stack.registers[word_of_dwarf_register(Registers::kReturnAddress).value()];
#else
  registers.pc = stack.registers[Registers::kCount];
#endif
  for (unsigned i = 0; i < Registers::kCount; ++i)
    registers.set(i, stack.registers[word_of_dwarf_register(i).value()]);
  return registers;
}

/// Puts back the return addresses that return probes have swapped. On x86 each is where its call's
/// stack began. On arm64 it is in the link register, or saved in the nearest frame below.
void undo_swaps(user_stack& stack, Registers& registers) {
  const uint64_t top = registers.get(Registers::kStackPointer).value();
  for (const auto& [stack_pointer, address] : stack.swapped) {
    if (address == 0 || stack_pointer < top || stack_pointer - top + sizeof address > stack.size)
      continue;
    auto at = static_cast<ptrdiff_t>(stack_pointer - top);
    const auto is_swapped = [&] {
      return (load_unaligned<uint64_t>(stack.bytes + at) & CODE_ADDRESS_MASK) == stack.trampoline;
    };
#if defined(__aarch64__)
    constexpr unsigned kLink = 30;
    if (registers.get(kLink) == stack.trampoline && &address == &stack.swapped[0].address)
      registers.set(kLink, address);
    do at -= sizeof address;
    while (at >= 0 && !is_swapped());
#endif
    if (at >= 0 && is_swapped()) std::memcpy(stack.bytes + at, &address, sizeof address);
  }
}

/// Whether one name is that of a part of the other, such as "parse.cold", or the same.
bool is_same_function(std::string_view one, std::string_view other) {
  return one.starts_with(other.substr(0, other.find(".cold"))) || other.starts_with(one);
}

}  // namespace

Stacks::Process& Stacks::process_of(const stack_event& event, uint64_t pc, uint64_t fresh_ns) {
  constexpr size_t kMaxProcesses = 1024;
  if (processes_.size() >= kMaxProcesses && !processes_.contains(event.pid)) processes_.clear();
  spaces_.log().update();
  auto space = spaces_.at({event.pid, event.user.space, event.time_ns}, pc,
                          {fresh_ns, std::min(fresh_ns, kRetryNs)});
  Process& process = processes_[event.pid];
  if (process.space != space) process = {.space = std::move(space)};
  return process;
}

const Stacks::Instruction& Stacks::instruction_at(Process& process, uint64_t address) {
  const auto [known, added] = process.instructions.try_emplace(address);
  Instruction& instruction = known->second;
  if (!added) return instruction;
  instruction.frame.name = escape_name(process.space->name(address));
  const auto* region = process.space->find(address);
  if (region == nullptr) return instruction;
  instruction.frame.place = {region->module, region->position_of(address)};
  if (const auto* callee = region->module->called_before(region->position_of(address) + 1)) {
    const auto position = region->module->file()->image().offset_of(callee->address);
    instruction.callee = {{region->module, position.value_or(0)},
                          escape_name(symbols::function_name(callee->name))};
  }
  return instruction;
}

Stacks::Stack Stacks::unwind(std::string_view bytes, uint64_t fresh_ns) {
  stack_event& event = *event_;
  std::memcpy(&event, bytes.data(), std::min(bytes.size(), sizeof event));
  Stack stack{.kernel = {event.kernel,
                         event.kernel + std::min<size_t>(event.kernel_frames, KERNEL_FRAMES)}};
  if (bytes.size() <= offsetof(stack_event, user)) return stack;
  auto registers = event.user.size == 0 || event.pid == 0 ? std::nullopt : registers_of(event.user);
  if (!registers) return stack;
  Process& process = process_of(event, registers->pc, fresh_ns);
  if (process.space->empty()) return stack;
  stack.space = process.space;

  undo_swaps(event.user, *registers);
  const symbols::StackCopy copy{.address = *registers->get(Registers::kStackPointer),
                                .bytes = {event.user.bytes, event.user.size}};
  const auto unwound = symbols::unwind(*stack.space, {.registers = registers, .stack = copy});
  for (const auto& frame : unwound.frames) {
    const auto& [own, callee] = instruction_at(process, frame.instruction());
    if (frame.is_return && callee && !is_same_function(callee->name, stack.user.back().name))
      stack.user.push_back(*callee);
    stack.user.push_back(own);
  }
  if (unwound.truncated) stack.user.push_back({.name = model::kTruncatedFrame});
  return stack;
}

void Stacks::add(std::string_view event) {
  auto stack = unwind(event, 0);
  stacks_[event_->id] = std::move(stack);
  received_.push_back(event_->id);
}

std::vector<uint64_t> Stacks::begin_generation() {
  older_ = std::exchange(stacks_, {});
  processes_.clear();
  spaces_.forget();
  return std::exchange(received_, {});
}

const Stacks::Stack* Stacks::find(uint64_t id) const {
  const auto found = stacks_.find(id);
  return found == stacks_.end() ? nullptr : &found->second;
}

model::Sample Stacks::frames_of(uint64_t id, std::string_view innermost) {
  model::Sample named;
  stacks_.insert(older_.extract(id));
  const Stack* stack = find(id);
  if (stack == nullptr) return named;
  for (const uint64_t address : stack->kernel) {
    auto name = kernel_.name(address);
    if (name == innermost) named.frames.clear();
    if (name && !model::runs_probe(*name)) named.frames.push_back(*std::move(name));
  }
  named.kernel_frames = named.frames.size();
  for (const auto& frame : stack->user) named.frames.push_back(frame.name);
  return named;
}

/// The time in a probe goes to the function that has the probe.
model::Sample Stacks::sample(std::string_view event) {
  constexpr uint64_t kFreshNs = 1'000'000'000;
  const Stack stack = unwind(event, kFreshNs);
  model::Sample sample;
  for (size_t i = 0; i < stack.kernel.size(); ++i) {
    const uint64_t address = stack.kernel[i] + (i == 0 ? 1 : 0);  // The first is no return address.
    const auto* symbol = kernel_.table().function_at(address - 1);
    if (symbol != nullptr && model::runs_uprobe(symbol->name)) return {};
    if (symbol != nullptr && model::runs_probe(symbol->name)) {
      sample.frames.clear();
    } else if (auto name = kernel_.name(address)) {
      sample.frames.push_back(*std::move(name));
    }
  }
  sample.kernel_frames = sample.frames.size();
  for (const auto& frame : stack.user) {
    if (frame.place.module && frame.place.module->path() == "[uprobes]") return {};
    sample.frames.push_back(frame.name);
  }
  if (stack.user.empty() && event.size() > offsetof(stack_event, user))
    sample.frames.emplace_back(model::kUnknownFrame);
  return sample;
}

}  // namespace readlat::trace
