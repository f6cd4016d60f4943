#include <fmt/core.h>

#include <set>

#include "base/shell_word.h"
#include "base/strings.h"
#include "base/units.h"
#include "trace/names/kernel_functions.h"
#include "trace/names/kernel_modules.h"
#include "trace/names/syscall_names.h"
#include "trace/sources/io_arguments.h"
#include "trace/sources/plan.h"
#include "trace/spec/target_names.h"

namespace readlat::trace {
namespace {

using Way = FunctionProbe::Way;

/// fentry is the cheapest per call, but attaches one function at a time. Above this many, one
/// kprobe.multi link takes them all.
constexpr size_t kMaxSingleAttaches = 16;

/// Why each backend cannot trace a function. One that the user ruled out has no reason.
struct Obstacles {
  std::optional<std::string> fentry;
  std::optional<std::string> kprobe;

  std::string text() const {
    std::vector<std::string> reasons;
    if (fentry) reasons.push_back("fentry: " + *fentry);
    if (kprobe) reasons.push_back("kprobe: " + *kprobe);
    return join(reasons, "; ");
  }
};

class FunctionPlanner {
 public:
  FunctionPlanner(const Request& request, Machine& machine, Plan& plan)
      : request_(request), machine_(machine), plan_(plan) {}

  void add(const KernelName& wanted);
  std::optional<std::string> add_file_faults();

 private:
  bool allows(Backend backend) const {
    return request_.backend == Backend::kAuto || request_.backend == backend;
  }
  std::optional<Obstacles> machine_obstacles();
  Error unknown(const Pattern& pattern, const std::optional<std::string>& module);
  std::string other_meanings(const std::string& name) const;
  bool prefers_kprobes(const KernelFunction& function);
  void add_family(const Pattern& pattern, const std::vector<KernelFunction>& functions);
  std::optional<Obstacles> try_add(const KernelFunction& function, bool in_family, bool multi);
  std::optional<std::string> fentry_obstacle(const KernelFunction& function);
  void add_probes(const KernelFunction& function, Way way, bool in_family);
  void substitute_or_throw(const std::string& name, const Obstacles& obstacles);

  const Request& request_;
  Machine& machine_;
  Plan& plan_;
  std::set<std::string> done_;
};

/// Nothing if some backend works here at all.
std::optional<Obstacles> FunctionPlanner::machine_obstacles() {
  Obstacles obstacles;
  if (allows(Backend::kKprobe)) {
    obstacles.kprobe = machine_.kprobe_obstacle();
    if (!obstacles.kprobe) return std::nullopt;
  }
  if (allows(Backend::kFentry)) {
    obstacles.fentry = machine_.fentry_obstacle();
    if (!obstacles.fentry) return std::nullopt;
  }
  return obstacles;
}

Error FunctionPlanner::unknown(const Pattern& pattern, const std::optional<std::string>& module) {
  if (machine_.symbols().all().empty()) {
    return Error("cannot read /proc/kallsyms, which names the kernel's functions",
                 "Mount /proc, or time a system call with --syscall.");
  }
  const auto place = module ? (module->empty() ? "vmlinux" : "the module " + *module) : "";
  if (pattern.is_family()) {
    return Error(fmt::format("no kernel function matches '{}'{}", pattern.text(),
                             module ? " in " + place : ""),
                 "readlat list funcs shows them all.");
  }
  auto near = suggest(pattern.text(), kernel_function_names(machine_.symbols(), module));
  if (module) {
    if (!find_kernel_functions(machine_.symbols(), pattern).empty())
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
  if (const auto file = userfunc::find_provider(name, user_query(request_, ""))) {
    remedies.push_back(fmt::format("For the function in user space, use --func {}.",
                                   shell_word(*file + ':' + name)));
  }
  return join(remedies, " ");
}

void FunctionPlanner::add(const KernelName& wanted) {
  const Pattern pattern(wanted.function, request_.regex);
  const auto& name = pattern.text();
  const auto module =
      wanted.module.empty() ? std::nullopt : find_module(machine_.symbols(), wanted);
  const auto everywhere = machine_obstacles();
  if (everywhere && !pattern.is_family() && module.value_or("").empty() && substitute_for(name)) {
    if (!done_.contains(name)) substitute_or_throw(name, *everywhere);
    return;
  }
  const auto functions = find_kernel_functions(machine_.symbols(), pattern, module);
  if (functions.empty()) throw unknown(pattern, module);
  if (everywhere) return substitute_or_throw(name, *everywhere);
  if (pattern.is_family()) return add_family(pattern, functions);

  if (done_.contains(functions.front().label)) return;
  if (is_unsafe_to_probe(name)) {
    throw Error(fmt::format("{} is not safe to probe: probes themselves depend on it", name),
                "Trace one of its callers, or find its cost with readlat sample.");
  }
  if (const auto obstacles = try_add(functions.front(), false, false)) {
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
  const bool multi = functions.size() > kMaxSingleAttaches && allows(Backend::kKprobe) &&
                     !machine_.multi_functions().empty();
  std::vector<std::string> unsafe;
  std::vector<std::string> refused;
  std::string last_reason = "it is not safe to probe";
  for (const auto& function : functions) {
    if (done_.contains(function.label)) continue;
    if (is_unsafe_to_probe(function.name)) {
      unsafe.push_back(function.name);
    } else if (const auto obstacles = try_add(function, true, multi)) {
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

std::optional<std::string> FunctionPlanner::fentry_obstacle(const KernelFunction& function) {
  if (auto obstacle = machine_.fentry_obstacle()) return obstacle;
  if (!function.is_plain()) {
    std::vector<std::string> bodies;
    bodies.reserve(function.bodies.size());
    for (const auto& body : function.bodies) {
      bodies.push_back(fmt::format("{} at {:x}", body.name, body.address));
    }
    return "it can reach only a function that is one symbol, and this is " + name_some(bodies);
  }
  kernel::BtfFunction unused;
  return machine_.fentry_obstacle(function.name, std::string(function.bodies[0].module), unused);
}

/// A call whose fentry program is skipped is in no ledger, whereas a kprobe's losses are counted.
/// The kernel skips a program that is marked active. Before 5.12 it had no such mark, and ran
/// fentry without preemption.
bool FunctionPlanner::prefers_kprobes(const KernelFunction& function) {
  return request_.backend == Backend::kAuto && !machine_.kprobe_obstacle(function.name) &&
         machine_.preemption() == kernel::Preemption::kFull &&
         machine_.types().member_offset("bpf_prog", "active");
}

std::optional<Obstacles> FunctionPlanner::try_add(const KernelFunction& function, bool in_family,
                                                  bool multi) {
  Obstacles obstacles;
  if (multi) {
    KernelFunction hookable = function;
    std::erase_if(hookable.bodies, [&](const auto& body) {
      return !machine_.multi_functions().contains(body.name);
    });
    if (hookable.bodies.empty()) return Obstacles{.kprobe = "ftrace cannot hook it"};
    if (hookable.bodies.size() < function.bodies.size()) {
      plan_.notices.push_back("a copy of " + function.name +
                              " cannot be probed, so its row may lack calls");
    }
    add_probes(hookable, Way::kKprobeMulti, in_family);
    return std::nullopt;
  }
  const bool kprobe_first = prefers_kprobes(function);
  if (kprobe_first && plan_.functions.empty()) {
    plan_.notices.emplace_back(
        "using kprobes: this kernel is fully preemptible, and fentry, which is cheaper, "
        "misses calls there when CPUs are contended");
  }
  if (allows(Backend::kFentry) && !kprobe_first) {
    obstacles.fentry = fentry_obstacle(function);
    if (!obstacles.fentry) add_probes(function, Way::kFentry, in_family);
    if (!obstacles.fentry) return std::nullopt;
  }
  if (allows(Backend::kKprobe)) {
    obstacles.kprobe = machine_.kprobe_obstacle(function.name);
    std::set<std::string_view> names;
    for (const auto& body : function.bodies) names.insert(body.name);
    if (!obstacles.kprobe && names.size() < function.bodies.size() &&
        !machine_.symbols().has_addresses()) {
      obstacles.kprobe =
          "several functions have this name, and reading their addresses takes CAP_SYSLOG, and "
          "kernel.kptr_restrict below 2";
    }
    if (!obstacles.kprobe) add_probes(function, Way::kKprobe, in_family);
    if (!obstacles.kprobe) return std::nullopt;
  }
  return obstacles;
}

void FunctionPlanner::add_probes(const KernelFunction& function, Way way, bool in_family) {
  done_.insert(function.label);
  const bool fentry = way == Way::kFentry;
  const unsigned target = plan_.add_target(
      {.name = function.label, .backend = fentry ? "fentry" : "kprobe"}, in_family);
  for (const auto& body : function.bodies) {
    // Without a prototype, the lower half of the result is the best guess at an errno.
    site place{.target = static_cast<__u16>(target), .kind = SITE_KERNEL};
    if (keeps_signature(body.name)) place.result_size = 4;
    if (!fentry && !is_on_exit_path(function.name)) place.flags = SITE_MAY_MISS_RETURN;
    const std::string module(body.module);
    const auto prototype = machine_.types().function(function.name, module);
    if (prototype) {
      // A copy that the compiler made may take other arguments, and return nothing.
      const bool original = keeps_signature(body.name);
      if (original) describe_function_io(*prototype, place);
      place.result_size = original ? static_cast<__u8>(prototype->result_size) : 0;
      place.argument_words = static_cast<__u8>(prototype->argument_words());
    }
    plan_.functions.push_back({.site = plan_.add_site(place),
                               .way = way,
                               .symbol = std::string(body.name),
                               .module = module,
                               .address = body.address,
                               .btf_id = prototype ? prototype->id : 0});
  }
}

/// Every fault passes through one function, whatever the file system, and even if the page is
/// cached.
std::optional<std::string> FunctionPlanner::add_file_faults() {
  if (machine_obstacles()) return "no fentry or kprobes here";
  const auto found = find_kernel_functions(machine_.symbols(), Pattern("handle_mm_fault", false));
  if (found.empty() || !found.front().is_plain()) return "handle_mm_fault is missing";
  if (const auto obstacles = try_add(found.front(), true, false)) return obstacles->text();
  plan_.targets.back().label.name = "mmap_fault";
  plan_.sites.back().io = {.file_source = FILE_FAULT};
  return std::nullopt;
}

void FunctionPlanner::substitute_or_throw(const std::string& name, const Obstacles& obstacles) {
  const auto substitute = substitute_for(name);
  if (!substitute || request_.strict || request_.backend != Backend::kAuto) {
    std::string remedy =
        "What does work here: --syscall NAME, and --func FILE:SYMBOL for user "
        "functions. See readlat doctor.";
    if (!machine_obstacles()) remedy = "Trace one of its callers instead.";
    if (substitute) {
      remedy = fmt::format("What does work here: --syscall {}, of which it is the body.",
                           join(substitute->syscalls, " --syscall "));
    }
    if (request_.backend != Backend::kAuto) remedy = "Try without --backend. " + remedy;
    throw Error(fmt::format("cannot trace {} ({})", name, obstacles.text()), remedy);
  }
  done_.insert(name);
  for (const auto& call : substitute->syscalls) {
    SyscallNumbers numbers = syscall_table().at(call);
    for (size_t abi = 0; abi < numbers.size(); ++abi) {
      if (substitute->abi && abi != *substitute->abi) numbers.at(abi).reset();
    }
    plan_syscall(plan_,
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

std::optional<std::string> plan_file_faults(const Request& request, Machine& machine, Plan& plan) {
  return FunctionPlanner(request, machine, plan).add_file_faults();
}

void plan_kernel_functions(const Request& request, Machine& machine, Plan& plan) {
  FunctionPlanner planner(request, machine, plan);
  std::vector<KernelName> names;
  for (const auto& text : request.functions) {
    if (!userfunc::is_user_spec(text)) names.push_back(KernelName::parse(text));
  }
  // A function that is named is never left out, even if a family has it too.
  std::ranges::stable_sort(names, {},
                           [](const KernelName& name) { return is_glob(name.function); });
  for (const auto& name : names) planner.add(name);
}

}  // namespace readlat::trace
