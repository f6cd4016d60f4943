#include "trace/names/kernel_modules.h"

#include <fmt/core.h>
#include <sys/utsname.h>

#include <algorithm>

#include "base/error.h"
#include "base/file.h"
#include "base/strings.h"

namespace readlat::trace {
namespace {

/// The module of dm-crypt.ko is dm_crypt.
std::string canonical(std::string name) {
  if (name.ends_with(".ko")) name.resize(name.rfind('.'));
  std::ranges::replace(name, '-', '_');
  return name;
}

bool is_listed_as_built_in(const std::string& module) {
  if (is_known_module(module)) return !path_exists("/sys/module/" + module + "/initstate");
  utsname names{};
  uname(&names);
  auto list = try_read_file(fmt::format("/lib/modules/{}/modules.builtin", names.release));
  if (list) std::ranges::replace(*list, '-', '_');
  return list && list->find('/' + module + ".ko") != std::string::npos;
}

}  // namespace

KernelName KernelName::parse(std::string_view text) {
  text = trim(text);
  const size_t bracket = text.rfind('[');
  // In a pattern, a bracket has no space before it.
  if (!text.ends_with(']') || bracket == std::string_view::npos || bracket == 0 ||
      !trim(text.substr(bracket - 1, 1)).empty()) {
    return {std::string(text)};
  }
  return {std::string(trim(text.substr(0, bracket))),
          std::string(text.substr(bracket + 1, text.size() - bracket - 2))};
}

bool is_known_module(const std::string& name) {
  return name == "vmlinux" ||
         (!name.starts_with('.') && path_exists("/sys/module/" + canonical(name)));
}

std::optional<std::string> find_module(const symbols::KernelSymbols& table,
                                       const KernelName& name) {
  if (name.module.empty() || name.module == "*") return std::nullopt;
  auto module = canonical(name.module);
  if (module == "vmlinux") return "";
  const auto& all = table.all();
  if (std::ranges::any_of(all, [&](auto& symbol) { return symbol.module == module; }))
    return module;

  // The kernel keeps no record of what came from a module that is built in, so the names have to
  // do.
  const auto prefix = module + '_';
  const auto has_prefix = [&](auto& symbol) {
    return symbol.module.empty() && symbol.name.starts_with(prefix);
  };
  const bool named_after_it =
      name.function.substr(name.function.starts_with('^') ? 1 : 0).starts_with(prefix);
  const bool listed = is_listed_as_built_in(module);
  if (named_after_it && (listed || std::ranges::any_of(all, has_prefix))) return "";
  if (!listed) {
    throw Error(fmt::format("the kernel module '{}' is not loaded", name.module),
                "Load it first. /proc/modules lists those that are loaded.");
  }
  if (name.function.find_first_of("*?[^$|(") == std::string::npos) return "";
  throw Error(
      fmt::format("{} is built into this kernel, which does not say which functions are its own",
                  name.module),
      fmt::format("Choose them by their names, as with '{}*'.", prefix));
}

}  // namespace readlat::trace
