// --func for kernel functions: from names to functions, and what stands in if none can be traced.
#include <fmt/core.h>

#include <set>

#include "base/shell_word.h"
#include "base/strings.h"
#include "base/units.h"
#include "trace/names/kernel_functions.h"
#include "trace/names/kernel_modules.h"
#include "trace/names/syscall_names.h"
#include "trace/sources/function_probes.h"
#include "trace/sources/steps.h"

namespace readlat::trace {
namespace {

void require_safe(const std::string& name) {
  if (!is_unsafe_to_probe(name)) return;
  throw Error(fmt::format("{} is not safe to probe: probes themselves depend on it", name),
              "Trace one of its callers, or find its cost with readlat sample.");
}

class FunctionPlanner {
 public:
  explicit FunctionPlanner(const Planning& planning)
      : request_(planning.request),
        facts_(planning.facts),
        plan_(planning.plan),
        probes_(planning) {}

  void add(const KernelName& wanted);
  std::optional<std::string> add_file_faults();
  std::vector<Place> places(const KernelName& wanted, bool returns);

 private:
  Error unknown(const Pattern& pattern, const std::optional<std::string>& module);
  std::string other_meanings(const std::string& name) const;
  void add_family(const Pattern& pattern, const std::vector<KernelFunction>& functions);
  std::optional<Obstacles> try_add(const KernelFunction& function, size_t family_size);
  void substitute_or_throw(const std::string& name, const Obstacles& obstacles);

  const Request& request_;
  Facts& facts_;
  Plan& plan_;
  FunctionProbes probes_;
  std::set<std::string> done_;
};

Error FunctionPlanner::unknown(const Pattern& pattern, const std::optional<std::string>& module) {
  if (facts_.symbols().all().empty()) {
    return Error("cannot read /proc/kallsyms, which names the kernel's functions",
                 "Mount /proc, or time a system call with --syscall.");
  }
  const auto place = module ? (module->empty() ? "vmlinux" : "the module " + *module) : "";
  if (pattern.is_family()) {
    return Error(fmt::format("no kernel function matches '{}'{}", pattern.text(),
                             module ? " in " + place : ""),
                 "readlat list funcs shows them all.");
  }
  auto near = suggest(pattern.text(), kernel_function_names(facts_.symbols(), module));
  if (module) {
    if (!find_kernel_functions(facts_.symbols(), pattern).empty())
      near = fmt::format("It is elsewhere in the kernel: use --func {}.", pattern.text());
    return Error(fmt::format("{} has no function '{}'", place, pattern.text()),
                 near.empty() ? "It may have been inlined into its callers." : near);
  }
  const auto cause = fmt::format("the kernel has no function '{}'", pattern.text());
  if (const auto others = other_meanings(pattern.text()); !others.empty())
    return Error(cause, others);
  return Error(
      cause,
      near + (near.empty() ? "" : " ") +
          "It may have been inlined into its callers, or be in a module that is not loaded.");
}

/// What to write if the name is that of a system call, or of a function in user space.
std::string FunctionPlanner::other_meanings(const std::string& name) const {
  std::vector<std::string> remedies;
  if (syscall_table().contains(name) || native_syscall(name))
    remedies.push_back(fmt::format("For the system call, use --syscall {}.", name));
  if (const auto file = facts_.user_provider(request_, name)) {
    remedies.push_back(fmt::format("For the function in user space, use --func {}.",
                                   shell_word(*file + ':' + name)));
  }
  return join(remedies, " ");
}

void FunctionPlanner::add(const KernelName& wanted) {
  const Pattern pattern(wanted.function, request_.regex);
  const auto& name = pattern.text();
  const auto module = wanted.module.empty() ? std::nullopt : facts_.module_of(wanted);
  const auto everywhere = probes_.machine_obstacles();
  if (everywhere && !pattern.is_family() && module.value_or("").empty() && substitute_for(name)) {
    if (!done_.contains(name)) substitute_or_throw(name, *everywhere);
    return;
  }
  const auto functions = find_kernel_functions(facts_.symbols(), pattern, module);
  if (functions.empty()) throw unknown(pattern, module);
  if (everywhere) return substitute_or_throw(name, *everywhere);
  if (pattern.is_family()) return add_family(pattern, functions);

  if (done_.contains(functions.front().label)) return;
  require_safe(name);
  if (const auto obstacles = try_add(functions.front(), 0)) {
    substitute_or_throw(name, *obstacles);
  } else if (auto remark = functions.front().remark(); !remark.empty()) {
    plan_.notices.push_back(std::move(remark));
  }
}

void FunctionPlanner::add_family(const Pattern& pattern,
                                 const std::vector<KernelFunction>& functions) {
  if (functions.size() > Limits::kMaxTargets) {
    throw usage_error(
        fmt::format("'{}' matches {} functions, and the limit is {}", pattern.text(),
                    format_count(functions.size()), format_count(Limits::kMaxTargets)),
        fmt::format("Narrow it. See readlat list funcs {}{}", request_.regex ? "-r " : "",
                    shell_word(pattern.text())));
  }
  std::vector<std::string> unsafe;
  std::vector<std::string> refused;
  std::string last_reason = "it is not safe to probe";
  for (const auto& function : functions) {
    if (done_.contains(function.label)) continue;
    if (is_unsafe_to_probe(function.name)) {
      unsafe.push_back(function.name);
    } else if (const auto obstacles = try_add(function, functions.size())) {
      refused.push_back(function.name);
      last_reason = obstacles->text();
    }
  }
  if (unsafe.size() + refused.size() == functions.size()) {
    throw Error(
        fmt::format("nothing that '{}' matches can be traced ({})", pattern.text(), last_reason),
        "readlat doctor shows what works here.");
  }
  if (!unsafe.empty()) plan_.notices.push_back("left out as unsafe to probe: " + name_some(unsafe));
  if (!refused.empty())
    plan_.notices.push_back("cannot be probed, and left out: " + name_some(refused));
}

std::optional<Obstacles> FunctionPlanner::try_add(const KernelFunction& function,
                                                  size_t family_size) {
  auto obstacles = probes_.try_add(function, family_size);
  if (!obstacles) done_.insert(function.label);
  return obstacles;
}

std::vector<Place> FunctionPlanner::places(const KernelName& wanted, bool returns) {
  const Pattern pattern(wanted.function, request_.regex);
  const auto module = wanted.module.empty() ? std::nullopt : facts_.module_of(wanted);
  const auto functions = find_kernel_functions(facts_.symbols(), pattern, module);
  if (functions.empty()) throw unknown(pattern, module);
  constexpr size_t kMaxFunctions = 16;
  if (functions.size() > kMaxFunctions) {
    throw usage_error(fmt::format("'{}' matches {} functions, and the limit for a point is {}",
                                  pattern.text(), format_count(functions.size()), kMaxFunctions),
                      "Narrow it.");
  }
  std::vector<Place> places;
  for (const auto& function : functions) {
    require_safe(function.name);
    if (const auto obstacles = probes_.try_as_point(function, returns, places)) {
      throw Error(fmt::format("cannot probe {} ({})", function.name, obstacles->text()),
                  "Tracepoints, system calls such as syscall:read, and user code can be points "
                  "too. See readlat doctor.");
    }
  }
  return places;
}

/// Every fault passes through one function, whatever the file system, and even if the page is
/// cached.
std::optional<std::string> FunctionPlanner::add_file_faults() {
  if (probes_.machine_obstacles()) return "no fentry or kprobes here";
  const auto found = find_kernel_functions(facts_.symbols(), Pattern("handle_mm_fault", false));
  if (found.empty() || !found.front().is_plain()) return "handle_mm_fault is missing";
  if (const auto obstacles = try_add(found.front(), 1)) return obstacles->text();
  plan_.targets.back().label.name = "mmap_fault";
  plan_.targets.back().optional = false;  // --strict has to hear of a refusal.
  plan_.origins.back().name = "mmap_fault";
  plan_.signatures.back() = {};
  plan_.sites.back().io = {.file_source = FILE_FAULT};
  plan_.sites.back().result_size = 4;  // The programs turn its bits into an errno.
  return std::nullopt;
}

void FunctionPlanner::substitute_or_throw(const std::string& name, const Obstacles& obstacles) {
  const auto substitute = substitute_for(name);
  if (!substitute || request_.strict || request_.backend) {
    std::string remedy =
        "What does work here: --syscall NAME, and --func FILE:SYMBOL for user "
        "functions. See readlat doctor.";
    if (!probes_.machine_obstacles()) remedy = "Trace one of its callers instead.";
    if (substitute) {
      remedy = fmt::format("What does work here: --syscall {}, of which it is the body.",
                           join(substitute->syscalls, " --syscall "));
    }
    if (request_.backend) remedy = "Try without --backend. " + remedy;
    throw Error(fmt::format("cannot trace {} ({})", name, obstacles.text()), remedy);
  }
  done_.insert(name);
  for (const auto& call : substitute->syscalls) {
    SyscallNumbers numbers = syscall_table().at(call);
    for (size_t abi = 0; abi < numbers.size(); ++abi) {
      if (substitute->abi && abi != *substitute->abi) numbers.at(abi).reset();
    }
    add_syscall(plan_,
                {.name = call,
                 .backend = "tracepoint",
                 .substitute_for = name,
                 .substitute_reason = "no fentry or kprobes here"},
                numbers, false);
  }
  plan_.notices.push_back(
      fmt::format("{} cannot be probed here ({}). Timing the system call{} {} as a substitute; "
                  "--strict forbids that.",
                  name, obstacles.text(), substitute->syscalls.size() == 1 ? "" : "s",
                  join_words(substitute->syscalls)));
}

}  // namespace

std::optional<std::string> add_file_faults(const Planning& planning) {
  return FunctionPlanner(planning).add_file_faults();
}

std::vector<Place> kernel_function_places(const Point& point, const Planning& planning) {
  return FunctionPlanner(planning).places(KernelName::parse(point.name), point.returns);
}

void plan_kernel_functions(const Planning& planning) {
  FunctionPlanner planner(planning);
  std::vector<KernelName> names;
  for (const auto& text : planning.request.functions) {
    if (!userfunc::is_user_spec(text)) names.push_back(KernelName::parse(text));
  }
  // A function that is named is never left out, even if a family has it too.
  std::ranges::stable_sort(names, {},
                           [](const KernelName& name) { return is_glob(name.function); });
  for (const auto& name : names) planner.add(name);
}

}  // namespace readlat::trace
