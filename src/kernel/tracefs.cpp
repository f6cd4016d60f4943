#include "kernel/tracefs.h"

#include <fmt/core.h>
#include <linux/mount.h>
#include <sys/syscall.h>

#include <algorithm>
#include <charconv>

#include "base/fd.h"
#include "base/file.h"
#include "base/strings.h"

namespace readlat::kernel {
namespace {

std::optional<std::string> read_kernel_file(const char* type, const std::string& folder,
                                            const std::string& name) {
  if (auto text = try_read_file(folder + "/" + name)) return text;
  // A mount that is attached nowhere, and goes with its descriptor.
  const Fd system(static_cast<int>(syscall(SYS_fsopen, type, FSOPEN_CLOEXEC)));
  if (!system ||
      syscall(SYS_fsconfig, system.get(), FSCONFIG_CMD_CREATE, nullptr, nullptr, 0) != 0) {
    return std::nullopt;
  }
  const Fd mount(static_cast<int>(syscall(SYS_fsmount, system.get(), FSMOUNT_CLOEXEC, 0)));
  return try_read_file(fmt::format("/proc/self/fd/{}/{}", mount.get(), name));
}

std::string read_tracefs(const std::string& name) {
  return read_kernel_file("tracefs", "/sys/kernel/tracing", name).value_or("");
}

/// What follows `label` in `text`, up to a semicolon or the end of the line.
std::string_view labelled(std::string_view text, std::string_view label) {
  const size_t at = text.find(label);
  if (at == text.npos) return {};
  text.remove_prefix(at + label.size());
  return text.substr(0, text.find_first_of(";\n"));
}

/// An empty line follows the fields that all events have.
std::string_view own_fields(std::string_view format) {
  return format.substr(std::min(format.find("\n\n\tfield:"), format.size()));
}

}  // namespace

std::optional<std::string> read_debugfs(const std::string& name) {
  // Lockdown refuses, and writes each refusal to the kernel's log.
  const auto lockdown = read_kernel_file("securityfs", "/sys/kernel/security", "lockdown");
  if (lockdown && lockdown->find("[none]") == std::string::npos) return std::nullopt;
  return read_kernel_file("debugfs", "/sys/kernel/debug", name);
}

HookableFunctions::HookableFunctions() {
  std::string list = read_tracefs("available_filter_functions_addrs");
  const bool has_addresses = !list.empty();
  if (!has_addresses) list = read_tracefs("available_filter_functions");
  for (auto line : split(list, '\n')) {
    uint64_t address = 0;
    if (has_addresses) {
      std::from_chars(line.data(), line.data() + line.size(), address, 16);
      line.remove_prefix(line.find(' ') + 1);
    }
    if (!line.empty()) hooks_.emplace(line.substr(0, line.find(' ')), address);
  }
}

bool HookableFunctions::may_contain(std::string_view name, uint64_t address) const {
  constexpr uint64_t kLongestPrologue = 16;
  const auto [first, last] = hooks_.equal_range(name);
  return hooks_.empty() ||
         std::any_of(first, last, [address](const decltype(hooks_)::value_type& hook) {
           return hook.second == 0 || address == 0 || hook.second - address < kLongestPrologue;
         });
}

std::string read_event_format(const std::string& name) {
  return read_tracefs("events/" + name + "/format");
}

std::vector<std::string> trace_event_fields(std::string_view format) {
  std::vector<std::string> fields;
  for (const auto line : split(own_fields(format), '\n')) {
    if (line.starts_with("\tfield:")) fields.emplace_back(labelled(line, "field:"));
  }
  return fields;
}

std::optional<TraceEvent> parse_trace_event(std::string_view format) {
  const auto id = to_unsigned(labelled(format, "\nID: "));
  if (!id) return std::nullopt;
  const auto own = own_fields(format);
  return TraceEvent{*id, std::string(labelled(own, "field:")),
                    static_cast<unsigned>(to_unsigned(labelled(own, "offset:")).value_or(0))};
}

std::optional<TraceEvent> find_trace_event(const std::string& name) {
  if (name.find('/') != name.npos) return parse_trace_event(read_event_format(name));
  const std::string events = read_tracefs("available_events");
  for (const auto line : split(events, '\n')) {
    if (line.ends_with(':' + name))
      return find_trace_event(fmt::format("{}/{}", line.substr(0, line.find(':')), name));
  }
  return std::nullopt;
}

}  // namespace readlat::kernel
