#include "trace/load/attach.h"

#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/syscall.h>

namespace readlat::trace {

using kernel::Edge;
using Way = FunctionProbe::Way;

Probes::Probes(const Request& request, const Plan& plan, Engine& engine, Progress progress)
    : request_(request), plan_(plan), engine_(engine), progress_(std::move(progress)) {}

Probes::~Probes() {
  for (const size_t all = attached_.size(); !attached_.empty(); attached_.pop_back()) {
    progress_("detaching", all - attached_.size(), all);
  }
}

bool Probes::attach(Machine& machine) {
  check_descriptors();
  if (!attach_function_family()) {
    machine.refuse_multi();
    return false;
  }
  if (!attach_functions(machine)) return false;
  attach_tracepoints();
  engine_.selection().activate();
  return true;
}

/// Running out half way would mean a slow detach before the error.
void Probes::check_descriptors() const {
  constexpr size_t kForTheRest = 32;
  size_t needed = kForTheRest;
  for (const auto& probe : plan_.functions) {
    if (probe.way == Way::kKprobeMulti) continue;
    needed += probe.way == Way::kKprobe && cookie_for(probe.site) ? 2 : 4;
  }
  for (const auto& probe : plan_.user) {
    const size_t places = 1 + std::max<size_t>(probe.body.returns.size(), 1);
    if (!plan_.uprobe_multi) needed += places * std::max<size_t>(probe.pids.size(), 1);
  }
  rlimit files{};
  if (getrlimit(RLIMIT_NOFILE, &files) == 0 && needed > files.rlim_cur) {
    throw os_error(fmt::format("these probes need about {} descriptors", needed), EMFILE);
  }
}

/// 0, or the errno. Running out of descriptors says nothing about a backend, and throws.
int Probes::keep(kernel::Attempt attempt, std::optional<unsigned> target, bool is_kprobe) {
  if (attempt.error == EMFILE) throw os_error("cannot attach the probes", EMFILE);
  if (attempt) attached_.push_back({std::move(attempt.fd), target, is_kprobe});
  return attempt.error;
}

/// A lack of privileges holds for every probe of the kind, so leaving one out would not help.
void Probes::throw_if_denied(const std::string& probe, int code) {
  if (const auto denial = kernel::perf_denial(code))
    throw Error(fmt::format("cannot set {}: {}", probe, denial->what()), denial->remedy());
}

void Probes::leave_out(unsigned target) {
  std::erase_if(attached_, [target](const Attached& probe) { return probe.target == target; });
  left_out_.insert(target);
}

std::optional<uint64_t> Probes::cookie_for(unsigned site) const {
  if (!engine_.layout().settings.site_in_cookie) return std::nullopt;
  return site;
}

/// The descriptor of the program that serves `stamp`. `function` is for fentry and fexit.
int Probes::program_for(const char* name, unsigned stamp, bool by_cookie,
                        const kernel::BtfFunction& function) {
  const bpf_program* program = engine_.program(name);
  if (by_cookie || engine_.stamp_of(program) == stamp) return bpf_program__fd(program);
  Fd& copy = copies_[{program, stamp}];
  if (copy) return copy.get();
  auto loaded = kernel::load_copy(program, PATCH_COOKIE, stamp, function);
  if (!loaded) throw kernel::load_error(name, loaded.error);
  copy = std::move(loaded.fd);
  return copy.get();
}

void Probes::attach_tracepoints() {
  for (const auto& hook : plan_.hooks) {
    const int program = program_for(hook.program, hook.stamp.value_or(0), !hook.stamp);
    if (const int code =
            keep(hook.perf_id ? kernel::attach_through_perf(program, *hook.perf_id)
                              : kernel::attach_raw(program, hook.tracepoint.c_str()))) {
      throw os_error("cannot attach to the tracepoint " + hook.tracepoint, code,
                     "readlat doctor shows what works here.");
    }
    if (!hook.once) continue;
    syscall(SYS_getppid);
    attached_.pop_back();
  }
}

bool Probes::attach_function_family() {
  kernel::Places places;
  for (const auto& probe : plan_.functions) {
    if (probe.way != Way::kKprobeMulti) continue;
    places.addresses.push_back(probe.address);
    places.cookies.push_back(probe.site);
  }
  const auto link = [&](const char* name, Edge edge) {
    return keep(kernel::attach_kprobe_multi(bpf_program__fd(engine_.program(name)), edge, places),
                {}, true) == 0;
  };
  const auto names = programs_for(Way::kKprobeMulti);
  return places.addresses.empty() ||
         (link(names.entry, Edge::kEntry) && link(names.exit, Edge::kReturn));
}

int Probes::attach_function(const FunctionProbe& probe, Edge edge, Machine& machine) {
  const auto names = programs_for(probe.way);
  const char* name = edge == Edge::kEntry ? names.entry : names.exit;
  const unsigned target = plan_.sites.at(probe.site).target;
  if (probe.way == Way::kKprobe) {
    return keep(
        kernel::attach_kprobe(program_for(name, probe.site, cookie_for(probe.site).has_value()),
                              edge, probe.symbol, probe.address, cookie_for(probe.site)),
        target, true);
  }
  const kernel::BtfFunction function{.id = probe.btf_id,
                                     .module_fd = machine.module_fd(probe.module)};
  return keep(kernel::attach_raw(program_for(name, probe.site, false, function)), target);
}

bool Probes::attach_functions(Machine& machine) {
  size_t done = 0;
  for (const auto& probe : plan_.functions) {
    const unsigned target = plan_.sites.at(probe.site).target;
    if (probe.way == Way::kKprobeMulti || left_out_.contains(target)) continue;
    progress_("attaching", done++, plan_.functions.size());
    int code = attach_function(probe, Edge::kEntry, machine);
    if (code == 0) code = attach_function(probe, Edge::kReturn, machine);
    if (code == 0) continue;

    const auto& planned = plan_.targets.at(target);
    const bool fentry = probe.way == Way::kFentry;
    if (!fentry) throw_if_denied("a kprobe on " + planned.label.name, code);
    // If even the first does not attach, the kernel has no trampolines, and kprobes may do.
    const bool try_kprobes = fentry && request_.backend == Backend::kAuto && done == 1;
    if (planned.in_family && !try_kprobes) {
      leave_out(target);
      continue;
    }
    auto reason =
        fmt::format("the kernel refuses to attach to {} ({})", probe.symbol, errno_name(code));
    if (fentry) {
      machine.refuse_fentry(std::move(reason));
    } else {
      machine.refuse_kprobe(planned.label.name, std::move(reason));
    }
    return false;
  }
  return true;
}

Probes::Misses Probes::kernel_missed() const {
  Misses misses{.all = 0};
  const auto add = [&misses](std::optional<uint64_t> count, bool of_kprobe) {
    misses.all = misses.all && count ? std::optional(*misses.all + *count) : std::nullopt;
    if (!of_kprobe) misses.without_kprobes += count.value_or(0);
  };
  const auto add_program = [&add](const bpf_program* program, int fd) {
    add(kernel::recursion_misses(fd), bpf_program__type(program) == BPF_PROG_TYPE_KPROBE);
  };
  for (const auto* program : engine_.programs()) {
    if (!kernel::Selection::sees_births(program)) add_program(program, bpf_program__fd(program));
  }
  for (const auto& [id, copy] : copies_) add_program(id.first, copy.get());
  for (const auto& probe : attached_) {
    if (probe.is_kprobe) add(kernel::kprobe_misses(probe.link.get()), true);
  }
  return misses;
}

}  // namespace readlat::trace
