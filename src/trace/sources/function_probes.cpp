#include "trace/sources/function_probes.h"

#include <fmt/core.h>

#include <set>

#include "base/strings.h"
#include "trace/sources/io_arguments.h"

namespace readlat::trace {
namespace {

/// fentry is the cheapest per call, but attaches one function at a time. Above this many, one
/// shared link takes them all.
constexpr size_t kMaxSingleAttaches = 16;

constexpr const char* kNoKprobes = "the kernel is built without CONFIG_KPROBE_EVENTS";

std::vector<std::pair<kernel::Edge, Program>> function_programs(Backend backend) {
  using enum kernel::Edge;
  if (backend == Backend::kKprobeSession) return {{kSession, &Programs::on_kprobe_session}};
  if (backend == Backend::kKprobeMulti)
    return {{kEntry, &Programs::on_kprobe_multi}, {kReturn, &Programs::on_kretprobe_multi}};
  if (backend == Backend::kKprobe)
    return {{kEntry, &Programs::on_kprobe}, {kReturn, &Programs::on_kretprobe}};
  return {{kEntry, &Programs::on_fentry}, {kReturn, &Programs::on_fexit}};
}

Program point_program(Backend backend, bool returns) {
  if (backend == Backend::kKprobeMulti) return &Programs::on_kretprobe_multi_point;
  if (backend == Backend::kKprobe) return &Programs::on_kprobe_point;
  return returns ? &Programs::on_fexit_point : &Programs::on_fentry_point;
}

}  // namespace

std::string Obstacles::text() const {
  std::vector<std::string> reasons;
  if (fentry) reasons.push_back("fentry: " + *fentry);
  if (kprobe) reasons.push_back("kprobe: " + *kprobe);
  return join(reasons, "; ");
}

std::optional<Obstacles> FunctionProbes::machine_obstacles() {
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

/// Why the kernel has refused to attach this backend to one of the function's bodies.
std::optional<std::string> FunctionProbes::refusal(Backend backend,
                                                   const KernelFunction& function) const {
  for (const auto& body : function.bodies) {
    const auto found = refusals_.find({backend, std::string(body.name), std::string(body.module)});
    if (found != refusals_.end()) return found->second;
  }
  return std::nullopt;
}

std::optional<std::string> FunctionProbes::fentry_obstacle(const KernelFunction& function) {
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

std::optional<std::string> FunctionProbes::kprobe_obstacle(const KernelFunction& function) {
  if (!facts_.has(Capability::kKprobes)) return kNoKprobes;
  std::set<std::string_view> names;
  for (const auto& body : function.bodies) names.insert(body.name);
  if (names.size() < function.bodies.size() && !facts_.symbols().has_addresses()) {
    return "several functions have this name, and reading their addresses takes CAP_SYSLOG, and "
           "kernel.kptr_restrict below 2";
  }
  return refusal(Backend::kKprobe, function);
}

/// The kind of kprobe that takes many functions in one link, and has a return probe for every call.
std::optional<Backend> FunctionProbes::shared_link(const KernelFunction& function) {
  if (!allows(Backend::kKprobe) || kprobe_obstacle(function)) return std::nullopt;
  // A pool can be made large enough only by addresses. And only the return probes that come from a
  // pool have the stack pointer, which all but a session match a return by.
  const bool pooled = facts_.has(Capability::kReturnPools);
  if (pooled && !facts_.symbols().has_addresses()) return std::nullopt;
  std::optional<Backend> backend;
  if (facts_.has(Capability::kKprobeSession)) {
    backend = Backend::kKprobeSession;
  } else if (pooled && facts_.has(Capability::kKprobeMulti)) {
    backend = Backend::kKprobeMulti;
  }
  return backend && !refusal(*backend, function) ? backend : std::nullopt;
}

std::optional<Obstacles> FunctionProbes::try_add(const KernelFunction& function,
                                                 size_t family_size) {
  const auto add = [&](Backend backend) {
    add_probes(function, backend, family_size > 0);
    return std::nullopt;
  };
  const bool large = family_size > kMaxSingleAttaches;
  const bool fentry_loses = !request_.backend && skips_fentry(facts_);
  if (const auto shared = large || fentry_loses ? shared_link(function) : std::nullopt)
    return large ? add_hookable(function, *shared) : add(*shared);

  Obstacles obstacles;
  if (allows(Backend::kFentry)) {
    obstacles.fentry = fentry_obstacle(function);
    if (!obstacles.fentry && fentry_loses && !kprobe_obstacle(function) &&
        facts_.has(Capability::kPerfEvents)) {
      add(Backend::kKprobe);
      add_spare_return();
      return std::nullopt;
    }
    if (!obstacles.fentry) return add(Backend::kFentry);
  }
  if (allows(Backend::kKprobe)) {
    obstacles.kprobe = kprobe_obstacle(function);
    if (!obstacles.kprobe) return add(shared_link(function).value_or(Backend::kKprobe));
  }
  return obstacles;
}

/// One place that the kernel refuses would take many tries to find in a large link.
std::optional<Obstacles> FunctionProbes::add_hookable(const KernelFunction& function,
                                                      Backend backend) {
  KernelFunction hookable = function;
  std::erase_if(hookable.bodies, [this](const auto& body) { return !facts_.may_hook(body); });
  if (hookable.bodies.empty()) return Obstacles{.kprobe = "ftrace cannot hook it"};
  if (hookable.bodies.size() < function.bodies.size()) {
    plan_.notices.push_back("a copy of " + function.name +
                            " cannot be probed, so its row may lack calls");
  }
  add_probes(hookable, backend, true);
  return std::nullopt;
}

void FunctionProbes::add_probes(const KernelFunction& function, Backend backend, bool in_family) {
  const auto& traits = traits_of(backend);
  const __u16 target =
      plan_.add_target({{.name = function.label, .backend = traits.name}, in_family, in_family});
  plan_.sees_interrupts = true;
  const bool pooled = traits.shares_links && facts_.has(Capability::kReturnPools);
  for (const auto& body : function.bodies) {
    // Without a prototype, the lower half of the result is the best guess at an errno.
    site place{.flags = traits.site_flags, .target = target, .kind = SITE_KERNEL};
    if (keeps_signature(body.name)) place.result_size = 4;
    // Such a kernel keeps the return probe of a session whose entry it has skipped.
    if (pooled) place.flags |= SITE_SKIPPED_BY_MAP_CALLS;
    if (is_on_exit_path(function.name)) place.flags &= ~SITE_MAY_MISS_RETURN;
    const std::string module(body.module);
    const auto prototype = facts_.function(function.name, module);
    if (prototype) {
      // A copy that the compiler made may take other arguments, and return nothing.
      const bool original = keeps_signature(body.name);
      if (original) describe_function_io(*prototype, place);
      place.result_size = original ? static_cast<__u8>(prototype->result_size) : 0;
      place.argument_words = static_cast<__u8>(prototype->argument_words());
    }
    const auto described = describe_body(function, body, backend == Backend::kFentry);
    const unsigned site = plan_.add_site(
        place, [described](Facts& facts, bool) { return facts.function_signature(described); });
    for (const auto& [edge, program] : function_programs(backend)) {
      const bool is_kretprobe = edge == kernel::Edge::kReturn && backend != Backend::kFentry;
      plan_.attachments.push_back(
          {.backend = backend,
           .program = program,
           .name = std::string(body.name),
           .cookie = site,
           .target = target,
           .edge = edge,
           .address = body.address,
           .id = prototype ? prototype->id : 0,
           .module = module,
           // Room for every thread to be in two of the link's functions at once.
           .return_pool = pooled && edge != kernel::Edge::kEntry ? 2 * request_.limits.threads : 0,
           .skip = is_kretprobe ? Attachment::Skip::kLosesCall : Attachment::Skip::kHidesCall});
    }
  }
}

std::optional<Obstacles> FunctionProbes::try_as_point(const KernelFunction& function, bool returns,
                                                      std::vector<Place>& places) {
  Obstacles obstacles;
  if (allows(Backend::kFentry)) obstacles.fentry = fentry_obstacle(function);
  if (allows(Backend::kKprobe)) obstacles.kprobe = kprobe_obstacle(function);
  const bool has_fentry = allows(Backend::kFentry) && !obstacles.fentry;
  const bool has_kprobe = allows(Backend::kKprobe) && !obstacles.kprobe;
  if (!has_fentry && !has_kprobe) return obstacles;
  // A kprobe is never preempted, but calls that sleep use up the few return probes of a single one.
  const bool by_multi =
      returns && shared_link(function) && !refusal(Backend::kKprobeMulti, function);
  const bool kprobe_is_exact =
      returns ? by_multi : has_kprobe && facts_.has(Capability::kPerfEvents);
  const bool by_fentry = has_fentry && !(skips_fentry(facts_) && kprobe_is_exact);
  const Backend backend = by_fentry  ? Backend::kFentry
                          : by_multi ? Backend::kKprobeMulti
                                     : Backend::kKprobe;
  const bool pooled = backend == Backend::kKprobeMulti && facts_.has(Capability::kReturnPools);
  plan_.sees_interrupts = true;
  for (const auto& body : function.bodies) {
    const auto prototype = facts_.function(function.name, std::string(body.module));
    const unsigned word = by_fentry && prototype ? prototype->argument_words() : result_word();
    const Attachment probe{.backend = backend,
                           .program = point_program(backend, returns),
                           .name = std::string(body.name),
                           .edge = returns ? kernel::Edge::kReturn : kernel::Edge::kEntry,
                           .address = body.address,
                           .id = prototype ? prototype->id : 0,
                           .module = std::string(body.module),
                           .return_pool = pooled ? request_.limits.threads : 0,
                           .needs_own_link = backend == Backend::kKprobeMulti};
    places.push_back(
        {.backend = traits_of(backend).name,
         .identity = fmt::format("{} {} {}", body.name, body.address, returns),
         .signature =
             [described = describe_body(function, body, by_fentry), returns, word](Facts& facts,
                                                                                   bool) {
               return at_edge(facts.function_signature(described), returns, word);
             },
         .origin = {.kind = SITE_KERNEL, .name = function.label, .has_stack = !returns},
         .attach =
             [&plan = plan_, probe](unsigned cookie, unsigned target) {
               Attachment& added = plan.attachments.emplace_back(probe);
               added.cookie = cookie;
               added.target = target;
               return traits_of(probe.backend).site_flags & ~SITE_MAY_MISS_RETURN;
             }});
  }
  return std::nullopt;
}

/// Adds an fexit program beside the kretprobe that was added last; see on_spare_return().
void FunctionProbes::add_spare_return() {
  plan_.sites.back().flags |= SITE_HAS_SPARE_RETURN;
  Attachment& kretprobe = plan_.attachments.back();
  kretprobe.skip = Attachment::Skip::kHarmless;  // A call that both miss shows in the ledger.
  Attachment spare = kretprobe;
  spare.backend = Backend::kFentry;
  spare.program = &Programs::on_spare_return;
  plan_.attachments.push_back(std::move(spare));
}

}  // namespace readlat::trace
