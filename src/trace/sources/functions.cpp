// --func for kernel functions: which backend traces each, and what stands in if none can.
#include <fmt/core.h>

#include <set>

#include "base/shell_word.h"
#include "base/strings.h"
#include "base/units.h"
#include "trace/names/kernel_functions.h"
#include "trace/names/kernel_modules.h"
#include "trace/names/syscall_names.h"
#include "trace/sources/io_arguments.h"
#include "trace/sources/steps.h"

namespace readlat::trace {
namespace {

/// fentry is the cheapest per call, but attaches one function at a time. Above this many, one
/// kprobe.multi link takes them all.
constexpr size_t kMaxSingleAttaches = 16;

constexpr const char* kNoKprobes = "the kernel is built without CONFIG_KPROBE_EVENTS";

Program function_program(Backend backend, kernel::Edge edge) {
  const bool entry = edge == kernel::Edge::kEntry;
  if (backend == Backend::kFentry) return entry ? &Programs::on_fentry : &Programs::on_fexit;
  if (backend == Backend::kKprobe) return entry ? &Programs::on_kprobe : &Programs::on_kretprobe;
  return entry ? &Programs::on_kprobe_multi : &Programs::on_kretprobe_multi;
}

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
  explicit FunctionPlanner(const Planning& planning)
      : request_(planning.request),
        facts_(planning.facts),
        refusals_(planning.refusals),
        plan_(planning.plan) {}

  void add(const KernelName& wanted);
  std::optional<std::string> add_file_faults();

 private:
  bool allows(Backend backend) const { return !request_.backend || request_.backend == backend; }
  std::optional<Obstacles> machine_obstacles();
  Error unknown(const Pattern& pattern, const std::optional<std::string>& module);
  std::string other_meanings(const std::string& name) const;
  void add_family(const Pattern& pattern, const std::vector<KernelFunction>& functions);
  std::optional<std::string> refusal(Backend backend, const KernelFunction& function) const;
  std::optional<std::string> fentry_obstacle(const KernelFunction& function);
  std::optional<std::string> kprobe_obstacle(const KernelFunction& function);
  bool prefers_kprobes(const KernelFunction& function);
  std::optional<Obstacles> try_add(const KernelFunction& function, bool in_family, bool multi);
  void add_probes(const KernelFunction& function, Backend backend, bool in_family);
  void substitute_or_throw(const std::string& name, const Obstacles& obstacles);

  const Request& request_;
  Facts& facts_;
  const Refusals& refusals_;
  Plan& plan_;
  std::set<std::string> done_;
};

/// Nothing if some backend works here at all.
std::optional<Obstacles> FunctionPlanner::machine_obstacles() {
  Obstacles obstacles;
  if (allows(Backend::kKprobe)) {
    if (facts_.has(Capability::kKprobes)) return std::nullopt;
    obstacles.kprobe = kNoKprobes;
  }
  if (allows(Backend::kFentry)) {
    obstacles.fentry = facts_.fentry_obstacle();
    if (!obstacles.fentry) return std::nullopt;
  }
  return obstacles;
}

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
  const auto everywhere = machine_obstacles();
  if (everywhere && !pattern.is_family() && module.value_or("").empty() && substitute_for(name)) {
    if (!done_.contains(name)) substitute_or_throw(name, *everywhere);
    return;
  }
  const auto functions = find_kernel_functions(facts_.symbols(), pattern, module);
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
                     !facts_.multi_functions().empty();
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

/// Why the kernel has refused to attach this backend to one of the function's bodies.
std::optional<std::string> FunctionPlanner::refusal(Backend backend,
                                                    const KernelFunction& function) const {
  for (const auto& body : function.bodies) {
    const auto found = refusals_.find({backend, std::string(body.name), std::string(body.module)});
    if (found != refusals_.end()) return found->second;
  }
  return std::nullopt;
}

std::optional<std::string> FunctionPlanner::fentry_obstacle(const KernelFunction& function) {
  if (auto obstacle = facts_.fentry_obstacle()) return obstacle;
  if (!function.is_plain()) {
    std::vector<std::string> bodies;
    bodies.reserve(function.bodies.size());
    for (const auto& body : function.bodies) {
      bodies.push_back(fmt::format("{} at {:x}", body.name, body.address));
    }
    return "it can reach only a function that is one symbol, and this is " + name_some(bodies);
  }
  if (auto refused = refusal(Backend::kFentry, function)) return refused;
  return facts_.fentry_obstacle(function.name, std::string(function.bodies[0].module));
}

std::optional<std::string> FunctionPlanner::kprobe_obstacle(const KernelFunction& function) {
  if (!facts_.has(Capability::kKprobes)) return kNoKprobes;
  std::set<std::string_view> names;
  for (const auto& body : function.bodies) names.insert(body.name);
  if (names.size() < function.bodies.size() && !facts_.symbols().has_addresses()) {
    return "several functions have this name, and reading their addresses takes CAP_SYSLOG, and "
           "kernel.kptr_restrict below 2";
  }
  return refusal(Backend::kKprobe, function);
}

/// A call whose fentry program is skipped is in no ledger, whereas a kprobe's losses are counted.
bool FunctionPlanner::prefers_kprobes(const KernelFunction& function) {
  return !request_.backend && !kprobe_obstacle(function) &&
         facts_.preemption() == kernel::Preemption::kFull &&
         facts_.has(Capability::kSkipsPreemptedPrograms);
}

std::optional<Obstacles> FunctionPlanner::try_add(const KernelFunction& function, bool in_family,
                                                  bool multi) {
  Obstacles obstacles;
  if (multi && !refusal(Backend::kKprobeMulti, function)) {
    KernelFunction hookable = function;
    std::erase_if(hookable.bodies,
                  [&](const auto& body) { return !facts_.multi_functions().contains(body.name); });
    if (hookable.bodies.empty()) return Obstacles{.kprobe = "ftrace cannot hook it"};
    if (hookable.bodies.size() < function.bodies.size()) {
      plan_.notices.push_back("a copy of " + function.name +
                              " cannot be probed, so its row may lack calls");
    }
    add_probes(hookable, Backend::kKprobeMulti, in_family);
    return std::nullopt;
  }
  const bool kprobe_first = prefers_kprobes(function);
  if (kprobe_first && !plan_.has_site(SITE_KERNEL)) {
    plan_.notices.emplace_back(
        "using kprobes: this kernel is fully preemptible, and fentry, which is cheaper, "
        "misses calls there when CPUs are contended");
  }
  if (allows(Backend::kFentry) && !kprobe_first) {
    obstacles.fentry = fentry_obstacle(function);
    if (!obstacles.fentry) add_probes(function, Backend::kFentry, in_family);
    if (!obstacles.fentry) return std::nullopt;
  }
  if (allows(Backend::kKprobe)) {
    obstacles.kprobe = kprobe_obstacle(function);
    if (!obstacles.kprobe) add_probes(function, Backend::kKprobe, in_family);
    if (!obstacles.kprobe) return std::nullopt;
  }
  return obstacles;
}

void FunctionPlanner::add_probes(const KernelFunction& function, Backend backend, bool in_family) {
  done_.insert(function.label);
  const auto& traits = traits_of(backend);
  const __u16 target =
      plan_.add_target({{.name = function.label, .backend = traits.name}, in_family, in_family});
  plan_.sees_interrupts = true;
  for (const auto& body : function.bodies) {
    // Without a prototype, the lower half of the result is the best guess at an errno.
    site place{.target = target, .kind = SITE_KERNEL};
    if (keeps_signature(body.name)) place.result_size = 4;
    if (traits.misses_returns && !is_on_exit_path(function.name))
      place.flags = SITE_MAY_MISS_RETURN;
    const std::string module(body.module);
    const auto prototype = facts_.function(function.name, module);
    if (prototype) {
      // A copy that the compiler made may take other arguments, and return nothing.
      const bool original = keeps_signature(body.name);
      if (original) describe_function_io(*prototype, place);
      place.result_size = original ? static_cast<__u8>(prototype->result_size) : 0;
      place.argument_words = static_cast<__u8>(prototype->argument_words());
    }
    const unsigned site = plan_.add_site(place);
    for (const auto edge : {kernel::Edge::kEntry, kernel::Edge::kReturn}) {
      plan_.attachments.push_back({.backend = backend,
                                   .program = function_program(backend, edge),
                                   .name = std::string(body.name),
                                   .cookie = site,
                                   .target = target,
                                   .edge = edge,
                                   .address = body.address,
                                   .id = prototype ? prototype->id : 0,
                                   .module = module});
    }
  }
}

/// Every fault passes through one function, whatever the file system, and even if the page is
/// cached.
std::optional<std::string> FunctionPlanner::add_file_faults() {
  if (machine_obstacles()) return "no fentry or kprobes here";
  const auto found = find_kernel_functions(facts_.symbols(), Pattern("handle_mm_fault", false));
  if (found.empty() || !found.front().is_plain()) return "handle_mm_fault is missing";
  if (const auto obstacles = try_add(found.front(), true, false)) return obstacles->text();
  plan_.targets.back().label.name = "mmap_fault";
  plan_.targets.back().optional = false;  // --strict has to hear of a refusal.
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
    if (!machine_obstacles()) remedy = "Trace one of its callers instead.";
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
