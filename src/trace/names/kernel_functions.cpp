#include "trace/names/kernel_functions.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "base/strings.h"

namespace readlat::trace {
namespace {

using Symbol = symbols::KernelSymbols::Symbol;

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// False for padding, for cold branches and clang's jump tables, and for code made at run time.
bool is_function(const Symbol& symbol) {
  const auto name = symbol.name;
  return symbol.is_code && !name.starts_with("__pfx_") && !name.starts_with("__cfi_") &&
         !name.starts_with("__SCT__") && !name.starts_with('.') && !name.starts_with('$') &&
         !contains(name, ".cold") && !name.ends_with(".cfi_jt") && symbol.module != "bpf" &&
         !symbol.module.starts_with("__builtin");
}

std::string_view source_name(const Symbol& symbol) {
  return symbol.name.substr(0, symbol.name.find_first_of(".$"));
}

void set_parts_aside(KernelFunction& function) {
  const auto is_part = [](const Symbol& body) { return contains(body.name, ".part."); };
  if (std::ranges::all_of(function.bodies, is_part)) return;
  for (const auto& body : function.bodies) {
    if (is_part(body)) function.parts.emplace_back(body.name);
  }
  std::erase_if(function.bodies, is_part);
}

bool matches_any(std::initializer_list<const char*> globs, const std::string& name) {
  return std::ranges::any_of(globs, [&](const char* glob) { return glob_matches(glob, name); });
}

}  // namespace

std::string KernelFunction::remark() const {
  std::vector<std::string> remarks;
  std::set<std::string> names;
  for (const auto& body : bodies) names.emplace(body.name);
  if (names.size() < bodies.size()) {
    remarks.push_back(fmt::format("{} kernel functions are named {}; all are traced, as one",
                                  bodies.size(), name));
  } else if (!is_plain()) {
    remarks.push_back(fmt::format("{} is traced as {}, which the compiler made of it", name,
                                  join_words({names.begin(), names.end()})));
  }
  if (!parts.empty()) {
    remarks.push_back(
        fmt::format("callers that inlined the start of {} go straight to {}, and are not seen",
                    name, join_words(parts, "or")));
  }
  return join(remarks, "; ");
}

std::vector<KernelFunction> find_kernel_functions(const symbols::KernelSymbols& table,
                                                  const Pattern& pattern,
                                                  const std::optional<std::string>& module) {
  const bool with_suffix =
      !pattern.is_family() && pattern.text().find_first_of(".$") != std::string::npos;
  std::map<std::string_view, KernelFunction> found;
  std::set<std::string_view> elsewhere;
  uint64_t last_address = 0;
  for (const auto& symbol : table.all()) {
    const auto name = with_suffix ? symbol.name : source_name(symbol);
    if (!pattern.matches(name) || !is_function(symbol)) continue;
    if (module && symbol.module != *module) {
      elsewhere.insert(name);
      continue;
    }
    if (symbol.address != 0 && std::exchange(last_address, symbol.address) == symbol.address)
      continue;
    found[name].bodies.push_back(symbol);
  }
  std::vector<KernelFunction> functions;
  for (auto& [name, function] : found) {
    function.label = function.name = name;
    if (module && elsewhere.contains(name))
      function.label = fmt::format("{}:{}", module->empty() ? "vmlinux" : *module, name);
    set_parts_aside(function);
    functions.push_back(std::move(function));
  }
  return functions;
}

bool keeps_signature(std::string_view symbol) {
  const auto pieces = split(symbol, '.');
  return std::all_of(pieces.begin() + 1, pieces.end(), [](std::string_view piece) {
    return piece == "llvm" || piece == "lto_priv" || piece == "__uniq" || piece == "localalias" ||
           piece == "cfi" || piece.find_first_not_of("0123456789") == std::string_view::npos;
  });
}

std::vector<std::string_view> kernel_function_names(const symbols::KernelSymbols& table,
                                                    const std::optional<std::string>& module) {
  std::vector<std::string_view> names;
  for (const auto& symbol : table.all()) {
    if (is_function(symbol) && (!module || symbol.module == *module))
      names.push_back(source_name(symbol));
  }
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

bool is_unsafe_to_probe(const std::string& name) {
  return matches_any(
      {// What runs probes, and what readlat's programs call.
       "bpf_*", "__bpf_*", "*htab_*", "*pcpu_freelist_*", "lookup_*elem_raw", "array_map_*",
       "*ftrace*", "*kprobe*", "*kretprobe*", "*fprobe*", "*rethook*", "*objpool*", "*fgraph*",
       "trace_call_bpf", "__traceiter_*", "perf_trace_*", "*_nofault*", "ktime_get*_fast*",
       "*clock_get_cycles", "pvclock_*", "read_tsc*", "text_poke*", "poke_int3*",
       // What those take their locks and their protection with.
       "_raw_*lock*", "*queued_spin_lock*", "*rcu_read_*lock*", "migrate_disable", "migrate_enable",
       "preempt_count_*", "preempt_schedule*",
       // Where the stack or the task changes, or RCU does not watch.
       "__switch_to*", "*cpu_idle*", "cpuidle_enter*", "default_idle*", "acpi_idle_*",
       "intel_idle*", "*_safe_halt", "rcu_idle_*", "rcu_irq_*", "rcu_nmi_*", "ct_*_enter*",
       "ct_*_exit*"},
      name);
}

bool is_on_exit_path(const std::string& name) {
  return matches_any({"do_exit", "do_group_exit", "*_sys_exit", "*_sys_exit_group", "*_sys_call",
                      "get_signal", "arch_do_signal*", "exit_to_user_mode_*", "make_task_dead",
                      "do_task_dead", "kthread", "kthread_exit", "*_and_exit", "worker_thread"},
                     name);
}

}  // namespace readlat::trace
