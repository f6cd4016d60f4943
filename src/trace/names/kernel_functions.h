#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/pattern.h"
#include "symbols/kernel_symbols.h"

/// From the names that people write to the kernel's symbols.
namespace readlat::trace {

struct KernelFunction {
  std::string name;
  /// More than one where the compiler made copies, or static functions share the name.
  std::vector<symbols::KernelSymbols::Symbol> bodies;
  /// Pieces that were split off. The function calls them, so they are not timed again.
  std::vector<std::string> parts;
  /// The name of its row: "MODULE:NAME" where a module was chosen and the name is not only its own.
  std::string label;

  /// What the user should know about what is really traced; empty if there is nothing.
  std::string remark() const;

  /// Whether it is one symbol of exactly this name, so that BTF describes it.
  bool is_plain() const { return bodies.size() == 1 && bodies.front().name == name; }
};

/// By name. In a family, names that share an address are given once. `module` is "" for the kernel
/// proper, and nothing for everywhere.
std::vector<KernelFunction> find_kernel_functions(const symbols::KernelSymbols& table,
                                                  const Pattern& pattern,
                                                  const std::optional<std::string>& module = {});

/// Whether the symbol is the function itself, at most renamed for link-time optimisation, and so
/// takes the arguments that the source gives it.
bool keeps_signature(std::string_view symbol);

/// Every function's name, without the compiler's suffixes, sorted and distinct.
std::vector<std::string_view> kernel_function_names(const symbols::KernelSymbols& table,
                                                    const std::optional<std::string>& module = {});

/// Whether probing it could hang the machine, or would time readlat's own programs.
bool is_unsafe_to_probe(const std::string& name);

/// Whether a task can exit in it. Any other call that is open at an exit has returned unseen.
bool is_on_exit_path(const std::string& name);

}  // namespace readlat::trace
