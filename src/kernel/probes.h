#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "kernel/program.h"

/// Attaches programs by descriptor. The probe lives as long as the descriptor that comes back, so
/// nothing outlives the process; tracefs probes would, and are never used.
namespace readlat::kernel {

/// A session is one program for both.
enum class Edge { kEntry, kReturn, kSession };

/// `tracepoint` is null for a program that was loaded for its place: fentry, fexit or tp_btf.
Attempt attach_raw(int program, const char* tracepoint = nullptr);

/// For a program of the type that runs on a perf event.
Attempt attach_through_perf(int program, uint64_t tracepoint_id);

/// For a program of the type perf_event: runs it so many times a second while the CPU is not idle.
Attempt attach_timer(int program, int cpu, unsigned per_second);

/// By address where it is known, since names are not unique.
///
/// A kretprobe has max(10, 2 * CPUs) return probes for all processes together, and on 5.10 one for
/// each CPU. A call holds one while it sleeps, and a call that gets none is lost. Only tracefs can
/// enlarge that pool.
Attempt attach_kprobe(int program, Edge edge, const std::string& name, uint64_t address,
                      std::optional<uint64_t> cookie);

/// `pid` 0 is every process. `semaphore` is the offset of a counter that the kernel raises in each
/// process for as long as the probe is there, or 0.
Attempt attach_uprobe(int program, Edge edge, const std::string& path, uint64_t offset,
                      uint64_t semaphore, pid_t pid, std::optional<uint64_t> cookie);

/// Many places under one link.
struct Places {
  std::vector<uint64_t> addresses;
  std::vector<uint64_t> cookies;
  /// For kernel functions whose addresses are hidden, and so are 0.
  std::vector<const char*> names;
  /// For uprobes.
  std::vector<uint64_t> semaphores;
};

/// Debian 12's headers lack these.
constexpr auto kUprobeMulti = static_cast<bpf_attach_type>(48);
constexpr auto kKprobeSession = static_cast<bpf_attach_type>(56);
constexpr auto kUprobeSession = static_cast<bpf_attach_type>(57);

/// Before Linux 6.14, a link has a pool of return probes. With `pool` it gets at least so many.
/// Later kernels instead give every task 4 KiB for its return probes while the link lasts.
Attempt attach_kprobe_multi(int program, Edge edge, Places places, size_t pool);
Attempt attach_uprobe_multi(int program, Edge edge, const std::string& path, const Places& places,
                            pid_t pid);

/// Why this process may not attach through a perf event, if that is what the errno says.
std::optional<Error> perf_denial(int code);

bool has_kprobes();
bool has_uprobes();
bool has_kprobe_multi();
bool has_uprobe_multi();
/// `is_return` is the id of the kfunc bpf_session_is_return.
bool has_kprobe_session(uint32_t is_return);
bool has_uprobe_session(uint32_t is_return);

/// How often the kernel skipped this kprobe. Nothing before 6.7.
std::optional<uint64_t> kprobe_misses(int link);

}  // namespace readlat::kernel
