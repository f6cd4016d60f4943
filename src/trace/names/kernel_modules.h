#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "symbols/kernel_symbols.h"

/// Kernel functions that are named together with their module.
namespace readlat::trace {

struct KernelName {
  /// A name or a pattern.
  std::string function;
  /// Empty for any; "vmlinux" for the kernel proper.
  std::string module;

  /// Reads "FUNCTION", or "FUNCTION [MODULE]" as kallsyms and ftrace print it.
  static KernelName parse(std::string_view text);
  std::string text() const { return module.empty() ? function : function + " [" + module + "]"; }
};

/// Whether it is "vmlinux", or sysfs lists it: every loaded module, and some that are built in.
bool is_known_module(const std::string& name);

/// The module as `table` spells it, which is "" for the kernel proper and for a module that is
/// built into it. Nothing if the name has no module. Throws if the module is not loaded.
std::optional<std::string> find_module(const symbols::KernelSymbols& table, const KernelName& name);

}  // namespace readlat::trace
