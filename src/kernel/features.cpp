#include "kernel/features.h"

#include <bpf/btf.h>
#include <fmt/core.h>
#include <linux/capability.h>
#include <sys/resource.h>

#include "base/fd.h"
#include "base/file.h"
#include "base/process.h"
#include "base/strings.h"
#include "kernel/program.h"
#include "kernel/types.h"

namespace readlat::kernel {
namespace {

std::optional<Error> missing_capabilities() {
  if (has_capability(CAP_SYS_ADMIN)) return std::nullopt;
  std::vector<std::string> missing;
  if (!has_capability(CAP_BPF)) missing.emplace_back("CAP_BPF");
  if (!has_capability(CAP_PERFMON)) missing.emplace_back("CAP_PERFMON");
  if (missing.empty()) return std::nullopt;
  return Error(
      "tracing needs root, or the capabilities that this process lacks: " + join_words(missing),
      "Run it with sudo.");
}

Error lockdown_error() {
  return Error("the kernel is in lockdown (confidentiality), which forbids reading its memory",
               "Boot with lockdown=integrity or without Secure Boot. readlat stat still works.");
}

}  // namespace

std::optional<Error> locked_memory_obstacle() {
  rlimit limit{};
  if (getrlimit(RLIMIT_MEMLOCK, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
    return std::nullopt;
  // By trial: with a limit of 0, only a kernel that does not count BPF's memory loads a program.
  const rlimit none{0, limit.rlim_max};
  const bool loads = static_cast<bool>(load_empty(BPF_PROG_TYPE_RAW_TRACEPOINT));
  setrlimit(RLIMIT_MEMLOCK, &none);
  const bool counts = loads && !load_empty(BPF_PROG_TYPE_RAW_TRACEPOINT);
  setrlimit(RLIMIT_MEMLOCK, &limit);
  // A limit so low may have stopped the first program too.
  constexpr rlim_t kKiB = 1024, kTiny = 64 * kKiB;
  if (!counts && (loads || limit.rlim_cur > kTiny)) return std::nullopt;
  return Error(fmt::format("this kernel counts BPF's memory as locked memory, and the limit "
                           "(RLIMIT_MEMLOCK) is {} KiB",
                           limit.rlim_cur / kKiB),
               "Run as root, add CAP_SYS_RESOURCE, or have root raise it: ulimit -l unlimited");
}

std::optional<Error> bpf_obstacle() {
  if (auto missing = missing_capabilities()) return missing;
  const auto lockdown = read_setting("/sys/kernel/security/lockdown");
  if (lockdown && lockdown->find("[confidentiality]") != std::string::npos) return lockdown_error();
  const int code = load_empty(BPF_PROG_TYPE_RAW_TRACEPOINT).error;
  if (code == EPERM) {
    if (auto limited = locked_memory_obstacle()) return limited;
    return Error("bpf() is refused although this process has CAP_BPF or CAP_SYS_ADMIN",
                 "A user namespace, seccomp or a security module forbids it: run readlat on the "
                 "host, or in a privileged container.");
  }
  if (code != 0) {
    return os_error("the kernel loads no tracing programs", code,
                    "It needs CONFIG_BPF_SYSCALL=y and CONFIG_BPF_EVENTS=y.");
  }
  // securityfs is often not mounted, and lockdown shows in the helpers that it takes away.
  if (!lockdown && libbpf_probe_bpf_helper(BPF_PROG_TYPE_RAW_TRACEPOINT, BPF_FUNC_probe_read_kernel,
                                           nullptr) == 0) {
    if (has_helper(BPF_FUNC_probe_read_user)) return lockdown_error();
    return Error("this kernel is too old", "readlat needs Linux 5.10 or later.");
  }
  return std::nullopt;
}

std::optional<Error> btf_obstacle(const LoadOptions& options) {
  if (options.btf_path.empty()) {
    if (has_own_btf()) return std::nullopt;
    return Error("this kernel has no BTF (/sys/kernel/btf/vmlinux is missing)",
                 "Use a kernel built with CONFIG_DEBUG_INFO_BTF=y, or give this kernel's BTF with "
                 "--btf FILE.");
  }
  std::unique_ptr<btf, Deleter<btf__free>> types;
  try {
    types = read_btf_file(options.btf_path);
  } catch (const Error& refusal) {
    return refusal;
  }
  if (types && btf__find_by_name_kind(types.get(), "task_struct", BTF_KIND_STRUCT) > 0) {
    return std::nullopt;
  }
  return Error(
      fmt::format("--btf: {} {}", options.btf_path,
                  path_exists(options.btf_path) ? "holds no BTF of a kernel" : "does not exist"),
      "Give the vmlinux, or the raw BTF, of exactly this kernel.");
}

void require_bpf(const LoadOptions& options) {
  if (const auto obstacle = bpf_obstacle()) throw Error(*obstacle);
  if (const auto obstacle = btf_obstacle(options)) throw Error(*obstacle);
}

bool has_own_btf() {
  return path_exists("/sys/kernel/btf/vmlinux");
}

bool has_helper(bpf_func_id helper) {
  // The kprobe type has the most helpers, and loads even where kprobes are not built in.
  return libbpf_probe_bpf_helper(BPF_PROG_TYPE_KPROBE, helper, nullptr) == 1;
}

bool has_typed_task() {
  return has_own_btf() && has_helper(BPF_FUNC_get_current_task_btf);
}

}  // namespace readlat::kernel
