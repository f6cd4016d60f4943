#include "trace/read/stacks.h"

#include <cstring>

#include "base/bytes.h"
#include "base/escape.h"
#include "model/profile/profile.h"
#include "symbols/demangle.h"
#include "symbols/unwind.h"

namespace readlat::trace {
namespace {

using symbols::Registers;

constexpr const char* kUnknownFrame = "[unknown]";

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

bool starts_with_one_of(std::string_view name, std::initializer_list<std::string_view> starts) {
  name.remove_prefix(std::min(name.find_first_not_of('_'), name.size()));
  return std::ranges::any_of(starts, [name](auto start) { return name.starts_with(start); });
}

/// The way into a uprobe. The user's registers may then show the call half made or half ended.
bool is_uprobe_frame(std::string_view name) {
  return name.find("uprobe") != std::string_view::npos ||
         name.find("uretprobe") != std::string_view::npos ||
         starts_with_one_of(name,
                            {"asm_exc_int3", "asm_exc_debug", "el0_dbg", "el0_brk", "el0_softstp"});
}

bool is_probe_frame(std::string_view name) {
  return starts_with_one_of(
      name, {"bpf_prog_",         "bpf_tramp_",        "bpf_trace_",      "traceiter_",
             "perf_syscall_",     "perf_trace_",       "trace_call_bpf",  "trace_sys",
             "syscall_trace_",    "syscall_exit_work", "kprobe_",         "kretprobe_",
             "fprobe_",           "ftrace_",           "arch_ftrace_",    "function_graph_",
             "rethook_",          "arch_rethook_",     "arch_kretprobe_", "trampoline_handler",
             "optimized_callback"});
}

/// Whether one name is that of a part of the other, such as "parse.cold", or the same.
bool is_same_function(std::string_view one, std::string_view other) {
  return one.starts_with(other.substr(0, other.find(".cold"))) || other.starts_with(one);
}

}  // namespace

/// The process is read anew when its record is older than `fresh_ns`, since it may have loaded
/// more. If it has ended and the log does not cover it, the last record serves.
Stacks::Process& Stacks::process_of(const stack_event& event, uint64_t pc, uint64_t fresh_ns) {
  constexpr size_t kMaxProcesses = 1024;
  constexpr uint64_t kRetryNs = 10'000'000;
  const auto pid = static_cast<pid_t>(event.pid);
  if (processes_.size() >= kMaxProcesses && !processes_.contains(pid)) processes_.clear();
  Process& process = processes_[pid];
  if (process.space_id != event.user.space) process = {.space_id = event.user.space};
  if (!process.space || process.space->find(pc) == nullptr) fresh_ns = std::min(fresh_ns, kRetryNs);
  log_.update();
  if (process.read_ns != 0 && event.time_ns < process.read_ns + fresh_ns &&
      !log_.maps_between(pid, process.read_ns, event.time_ns))
    return process;
  process.read_ns = event.time_ns;
  auto space = std::make_shared<symbols::AddressSpace>(pid);
  for (const auto& mapping : log_.mappings_at(pid, event.time_ns)) space->add(mapping, modules_);
  if (!space->empty()) {
    process.space = std::move(space);
    process.instructions.clear();
  }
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
  stack.space = process.space;
  if (!stack.space) return stack;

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
}

const Stacks::Stack* Stacks::find(uint64_t id) const {
  const auto found = stacks_.find(id);
  return found == stacks_.end() ? nullptr : &found->second;
}

model::Sample Stacks::frames_of(uint64_t id, std::string_view innermost) {
  model::Sample named;
  const Stack* stack = find(id);
  if (stack == nullptr) return named;
  for (const uint64_t address : stack->kernel) {
    auto name = kernel_.name(address);
    if (name == innermost) named.frames.clear();
    if (name && !is_probe_frame(*name)) named.frames.push_back(*std::move(name));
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
    if (symbol != nullptr && is_uprobe_frame(symbol->name)) return {};
    if (symbol != nullptr && is_probe_frame(symbol->name)) {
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
    sample.frames.emplace_back(kUnknownFrame);
  return sample;
}

}  // namespace readlat::trace
