#include "trace/read/stack_names.h"

#include <fmt/core.h>

#include "base/escape.h"
#include "base/name_patterns.h"
#include "model/latency/stacks.h"

namespace readlat::trace {
namespace {

std::string user_frame_name(const CallStacks::UserFrame& frame) {
  return frame.module ? escape_name(frame.module->name(frame.position))
                      : fmt::format("{:#x}", frame.position);
}

/// The kernel's frames above the target, without those of the probe.
std::vector<std::string> kernel_callers(const CallStacks::Stack& stack, const Plan& plan,
                                        KernelFrames& kernel) {
  constexpr uint64_t kLongestPrologue = 16;
  const auto& label = plan.origins.at(stack.site).name;
  const auto target = label.substr(label.find(':') + 1);
  const auto is_entry = [&](uint64_t address) {
    const auto* symbol = kernel.table().function_at(address);
    return symbol != nullptr && address - symbol->address <= kLongestPrologue &&
           symbol->name.substr(0, symbol->name.find('.')) == target;
  };
  auto addresses = stack.kernel;
  const auto entry = std::ranges::find_if(addresses, is_entry);
  bool in_probe = entry == addresses.end();
  if (!in_probe) addresses.erase(addresses.begin(), entry + 1);
  if (stack.kernel_link != 0 && (addresses.empty() || addresses.front() != stack.kernel_link))
    addresses.insert(addresses.begin(), stack.kernel_link);
  std::vector<std::string> names;
  for (const uint64_t address : addresses) {
    const auto name = kernel.name(address);
    in_probe =
        in_probe &&
        (!name || fits_any({"[kernel]*", "bpf_*", "__bpf_*", "__traceiter_*", "trace_*"}, *name));
    if (name && !in_probe) names.push_back(*name);
  }
  return names;
}

}  // namespace

bool only_passes_on(const CallStacks::UserFrame& frame, const std::string& syscall) {
  if (!frame.module) return false;
  const std::string& path = frame.module->path();
  if (fits_any({"libc.so*", "libc-*", "libpthread*", "ld-musl*", "[vdso]*"},
               path.substr(path.rfind('/') + 1)))
    return true;
  const auto name = frame.module->name(frame.position);
  return fits_any({"__libc_*", "__GI_*", "_IO_*", "*_nocancel", "*syscall*"}, name) ||
         name.starts_with("__" + syscall) || name == syscall || name + "at" == syscall ||
         name + "64" == syscall;
}

std::string stack_name(const CallStacks::Stack& stack, const Plan& plan, KernelFrames& kernel) {
  std::vector<model::StackFrame> frames;
  const unsigned kind = plan.origins.at(stack.site).kind;
  if (kind == SITE_KERNEL) frames.push_back({plan.origins.at(stack.site).name, true});
  if (!stack.kernel.empty()) {
    for (auto& name : kernel_callers(stack, plan, kernel))
      frames.push_back({std::move(name), true});
  }
  bool truncated = stack.truncated || stack.kernel.size() == KERNEL_FRAMES;
  for (const auto& frame : stack.user) {
    // A word that is not the address of code is no frame.
    if (!frame.module && &frame != stack.user.data()) {
      truncated = true;
      break;
    }
    frames.push_back({user_frame_name(frame)});
  }
  if (truncated) frames.push_back({model::kTruncatedFrame});
  return model::stack_key(frames);
}

std::optional<std::string> caller_name(const CallStacks::Stack& stack, const Plan& plan,
                                       KernelFrames& kernel) {
  const unsigned kind = plan.origins.at(stack.site).kind;
  if (kind == SITE_USER) {
    const size_t depth = plan.origins.at(stack.site).pushed == Origin::kNotAtEntry ? 0 : 1;
    if (stack.user.size() <= depth) return std::nullopt;
    return user_frame_name(stack.user[depth]);
  }
  if (kind != SITE_SYSCALL) {
    const auto names = kernel_callers(stack, plan, kernel);
    return names.empty() ? std::nullopt : std::optional(names.front());
  }
  if (stack.user.empty()) return std::nullopt;
  const auto& syscall = plan.origins.at(stack.site).name;
  const auto own = std::ranges::find_if_not(
      stack.user, [&](const auto& frame) { return only_passes_on(frame, syscall); });
  return user_frame_name(own != stack.user.end() && own->module ? *own : stack.user.front());
}

std::string symbol_name(const CallStacks::Stack& stack) {
  return stack.variable.empty() ? user_frame_name(stack.user.at(0)) : escape_name(stack.variable);
}

std::string symbol_name(uint64_t kernel_address, KernelFrames& kernel) {
  if (const auto* function = kernel.table().function_at(kernel_address))
    return escape_name(function->name);
  // Older kernels list the offsets of per-CPU variables too, which are no addresses.
  const bool in_kernel = static_cast<int64_t>(kernel_address) < 0;
  const auto* variable = in_kernel ? kernel.table().variable_at(kernel_address) : nullptr;
  if (variable == nullptr) return fmt::format("{:#x}", kernel_address);
  return symbols::with_distance(escape_name(variable->name), kernel_address - variable->address);
}

}  // namespace readlat::trace
