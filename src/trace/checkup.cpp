#include "trace/checkup.h"

#include <bpf/bpf.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/utsname.h>

#include <array>

#include "base/cgroup.h"
#include "events/event.h"
#include "events/open.h"
#include "kernel/features.h"
#include "kernel/probes.h"
#include "trace/load/machine.h"
#include "trace/names/words.h"

namespace readlat::trace {
namespace {

using Obstacle = std::optional<std::string>;

Finding finding(const char* subject, const char* gives, const Obstacle& obstacle,
                const char* remedy) {
  if (!obstacle) return {subject, true, gives};
  return {subject, false, *obstacle, remedy};
}

Finding finding(const char* subject, const std::string& gives,
                const std::optional<Error>& obstacle) {
  if (!obstacle) return {subject, true, gives};
  return {subject, false, obstacle->what(), obstacle->remedy()};
}

template <class Attach>
Obstacle try_attaching(const kernel::Attempt& program, Attach attach) {
  const int code = program ? attach(program.fd.get()).error : program.error;
  if (code == 0) return std::nullopt;
  return fmt::format("the kernel refuses to {} such programs ({})", program ? "attach" : "load",
                     errno_name(code));
}

Obstacle try_fentry(Machine& machine) {
  if (auto obstacle = machine.fentry_obstacle("vfs_read", "")) return obstacle;
  const kernel::BtfFunction function{.id = machine.function("vfs_read", "")->id};
  return try_attaching(kernel::load_empty(BPF_PROG_TYPE_TRACING, BPF_TRACE_FEXIT, function),
                       [](int program) { return kernel::attach_raw(program); });
}

/// Of a probe that hangs on a perf event.
template <class Attach>
std::optional<Error> try_perf_probe(bool built_in, const char* options, Attach attach) {
  const auto remedy = fmt::format("They take a kernel with {}.", options);
  if (!built_in) return Error("the kernel is built without them", remedy);
  const auto program = kernel::load_empty(BPF_PROG_TYPE_KPROBE);
  const int code = program ? attach(program.fd.get()).error : program.error;
  if (code == 0) return std::nullopt;
  return kernel::perf_denial(code).value_or(
      Error(fmt::format("the kernel refuses them ({})", errno_name(code)),
            "A security policy may forbid them."));
}

std::optional<Error> try_kprobe() {
  return try_perf_probe(
      kernel::has_kprobes(), "CONFIG_KPROBES=y and CONFIG_KPROBE_EVENTS=y", [](int program) {
        return kernel::attach_kprobe(program, kernel::Edge::kReturn, "vfs_read", 0, {});
      });
}

/// The probe is in a file that no process maps.
std::optional<Error> try_uprobe() {
  if (kernel::has_uprobes() && kernel::has_uprobe_multi()) return std::nullopt;
  return try_perf_probe(kernel::has_uprobes(), "CONFIG_UPROBE_EVENTS=y", [](int program) {
    const Fd file(memfd_create("readlat-trial", MFD_CLOEXEC));
    constexpr std::array<char, 4> kCode{};
    if (write(file.get(), kCode.data(), kCode.size()) < 0) return kernel::Attempt::from(-1);
    return kernel::attach_uprobe(program, kernel::Edge::kEntry,
                                 fmt::format("/proc/self/fd/{}", file.get()), 0, 0, getpid(), {});
  });
}

Obstacle try_tracepoint(const char* name) {
  return try_attaching(kernel::load_empty(BPF_PROG_TYPE_RAW_TRACEPOINT),
                       [name](int program) { return kernel::attach_raw(program, name); });
}

Obstacle unless(bool works, const char* reason) {
  return works ? Obstacle() : reason;
}

void check_probes(const kernel::LoadOptions& options, std::vector<Finding>& findings) {
  Machine machine(options);
  const Obstacle fentry = try_fentry(machine);
  const auto kprobe = try_kprobe();
  const Obstacle syscalls = try_tracepoint("sys_enter");
  findings.push_back(finding("fentry", "--func, at the lowest cost", fentry,
                             "It takes BTF, CONFIG_FUNCTION_TRACER=y, and no policy against it."));
  findings.push_back(
      finding("kprobes", "--func, with --backend kprobe or where fentry fails", kprobe));
  findings.push_back(finding(
      "tracepoints",
      fentry && kprobe ? "--syscall, and as a labelled substitute for --func vfs_read and the like"
                       : "--syscall",
      syscalls, "They take a kernel with CONFIG_FTRACE_SYSCALLS=y."));
  findings.push_back(finding("uprobes", "--func FILE:SYMBOL", try_uprobe()));
  if (!kprobe) {
    findings.push_back(
        finding("kprobe.multi", "large families attach at once",
                unless(kernel::has_kprobe_multi(), "families attach one function at a time"),
                "It takes Linux 5.18 and CONFIG_FPROBE=y."));
    findings.push_back(finding("kprobe sessions",
                               "--func, with no call lost to preemption or sleep",
                               unless(machine.has(Capability::kKprobeSession),
                                      "a call that is filtered out takes a return probe too"),
                               "They take Linux 6.10, CONFIG_FPROBE=y and the kernel's own BTF."));
  }
}

/// Whether there is room for maps as large as those of an ordinary run.
std::optional<Error> try_locked_memory() {
  auto limited = kernel::locked_memory_obstacle();
  constexpr uint32_t kValueBytes = 1024, kValues = 32 * 1024;
  if (limited && Fd(bpf_map_create(BPF_MAP_TYPE_ARRAY, nullptr, sizeof kValues, kValueBytes,
                                   kValues, nullptr)))
    return std::nullopt;
  return limited;
}

Finding check_event(const char* subject, const char* name, uint64_t config, const char* gives) {
  const auto attr = events::make_attr(PERF_TYPE_HARDWARE, config);
  const auto opened = events::open_event(attr, {});
  std::optional<Error> obstacle;
  if (!opened.fd) obstacle = events::explain_refusal(name, attr, {}, opened.error);
  return finding(subject, gives, obstacle);
}

Finding check_cgroups() {
  try {
    return {"cgroup v2", true, "--cgroup, under " + cgroup_mount().point};
  } catch (const Error& error) {
    return finding("cgroup v2", "", error);
  }
}

}  // namespace

std::vector<Finding> check_machine(const kernel::LoadOptions& options) {
  utsname names{};
  uname(&names);
  const auto bpf = kernel::bpf_obstacle();
  const auto btf = kernel::btf_obstacle(options);
  std::vector findings{
      finding("BPF", fmt::format("on Linux {}, {}", names.release, names.machine), bpf),
      finding("BTF", options.btf_path.empty() ? "the kernel's own" : options.btf_path, btf)};
  if (const auto limited = bpf ? std::nullopt : try_locked_memory())
    findings.insert(findings.begin() + 1, finding("locked memory", "", limited));
  if (!bpf && !btf) check_probes(options, findings);
  findings.push_back(check_event("hardware counters", "cycles", PERF_COUNT_HW_CPU_CYCLES,
                                 "cycles and instructions in stat and sample"));
  if (findings.back().works) {
    findings.push_back(check_event("cache misses", "cache-misses", PERF_COUNT_HW_CACHE_MISSES,
                                   "what sample takes by default"));
  }
  findings.push_back(check_cgroups());
  return findings;
}

}  // namespace readlat::trace
