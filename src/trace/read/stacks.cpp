#include "trace/read/stacks.h"

#include <array>
#include <cstring>

#include "base/escape.h"
#include "symbols/unwind.h"
#include "trace/sources/plan.h"

namespace readlat::trace {
namespace {

using symbols::Registers;

/// Nothing for a 32-bit process, whose stack the unwinder would misread.
std::optional<Registers> registers_of(const stack_event& event) {
  Registers registers;
#if defined(__x86_64__)
  constexpr unsigned kCodeSegment = 17, kUser64 = 0x33;
  if ((event.registers[kCodeSegment] & 0xffff) != kUser64) return std::nullopt;
  registers.pc = event.registers[word_of_dwarf_register(Registers::kReturnAddress).value()];
#else
  registers.pc = event.registers[Registers::kCount];
#endif
  for (unsigned i = 0; i < Registers::kCount; ++i)
    registers.set(i, event.registers[word_of_dwarf_register(i).value()]);
  return registers;
}

model::Waker waker_of(const actor& who) {
  constexpr std::array kSoftirqs{"HI",       "TIMER",   "NET_TX", "NET_RX",  "BLOCK",
                                 "IRQ_POLL", "TASKLET", "SCHED",  "HRTIMER", "RCU"};
  const auto* bytes = reinterpret_cast<const char*>(who.name);
  const auto name = escape_name({bytes, strnlen(bytes, sizeof who.name)});
  switch (who.kind) {
    case ACTOR_TASK:
      return {"task", name};
    case ACTOR_IDLE:
      return {"idle", "idle"};
    case ACTOR_IRQ:
      return {"interrupt", name.empty() ? "unknown" : name};
    case ACTOR_VECTOR:
      return {"interrupt", who.number == 0 ? "timer" : interrupt_vectors().at(who.number)};
    case ACTOR_SOFTIRQ:
      return {"softirq", who.number < kSoftirqs.size() ? kSoftirqs.at(who.number)
                                                       : std::to_string(who.number)};
    case ACTOR_GO:
      return {"go", "goroutines"};
    default:
      return {"unknown", "unknown"};
  }
}

}  // namespace

void Waits::add_stack(const stack_event& event) {
  stacks_[event.id] = {
      .kernel = {event.kernel, event.kernel + std::min<size_t>(event.kernel_frames, KERNEL_FRAMES)},
      .user = user_frames(event)};
}

std::vector<std::string> Waits::user_frames(const stack_event& event) {
  const auto registers =
      event.user_size == 0 || event.pid == 0 ? std::nullopt : registers_of(event);
  if (!registers) return {};
  const auto pid = static_cast<pid_t>(event.pid);
  // Anew each time, since the process may have loaded more; the last one serves if it has ended.
  if (auto now = symbols::AddressSpace::snapshot(pid, modules_); !now.empty())
    spaces_.insert_or_assign(pid, std::move(now));
  const auto space = spaces_.find(pid);
  if (space == spaces_.end()) return {};

  const symbols::StackCopy copy{.address = *registers->get(Registers::kStackPointer),
                                .bytes = {event.user, event.user_size}};
  const auto stack = symbols::unwind(space->second, {.registers = registers, .stack = copy});
  std::vector<std::string> names;
  names.reserve(stack.frames.size() + 1);
  for (const auto& frame : stack.frames)
    names.push_back(escape_name(space->second.name(frame.instruction())));
  if (stack.truncated) names.emplace_back("[truncated]");
  return names;
}

std::vector<std::string> Waits::kernel_frames(const std::vector<uint64_t>& addresses) {
  std::vector<std::string> names;
  for (const uint64_t address : addresses) {
    auto name = kernel_.name(address);
    // What comes before the scheduler is the tracepoint and its program.
    if (name == "__schedule") names.clear();
    if (name) names.push_back(*std::move(name));
  }
  return names;
}

model::Wait Waits::describe(const off_cpu& wait) {
  model::Wait described{.activity = static_cast<model::Activity>(wait.actor.activity),
                        .waker = waker_of(wait.actor)};
  const auto stack = stacks_.find(wait.stack);
  if (stack == stacks_.end()) return described;
  described.frames = kernel_frames(stack->second.kernel);
  described.kernel_frames = described.frames.size();
  described.frames.insert(described.frames.end(), stack->second.user.begin(),
                          stack->second.user.end());
  return described;
}

}  // namespace readlat::trace
