#include "kernel/probes.h"

#include <bpf/bpf.h>
#include <fmt/core.h>
#include <linux/capability.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include <array>

#include "base/cpus.h"
#include "base/file.h"
#include "base/paranoia.h"
#include "base/process.h"
#include "base/strings.h"

namespace readlat::kernel {
namespace {

uint64_t address_of(const void* pointer) {
  return reinterpret_cast<uintptr_t>(pointer);
}

std::optional<uint64_t> pmu_type(const char* pmu) {
  return to_unsigned(
      read_setting(fmt::format("/sys/bus/event_source/devices/{}/type", pmu)).value_or(""));
}

/// BPF_LINK_CREATE by hand: libbpf 1.1 rejects the kinds of link that it does not know.
template <class Details>
Attempt create_link(int program, int target, bpf_attach_type type, const Details& details) {
  const struct {
    int32_t program, target;
    uint32_t type, flags;
    Details details;
  } attributes{program, target, type, 0, details};
  return Attempt::from(syscall(SYS_bpf, BPF_LINK_CREATE, &attributes, sizeof attributes));
}

Attempt attach_to_event(int program, perf_event_attr attr, pid_t pid,
                        std::optional<uint64_t> cookie, int cpu = sched_getcpu()) {
  attr.size = sizeof attr;
  // A probe's program runs on every CPU, whichever one the event is on.
  auto event = Attempt::from(syscall(SYS_perf_event_open, &attr, pid > 0 ? pid : -1,
                                     pid > 0 ? -1 : cpu, -1, PERF_FLAG_FD_CLOEXEC));
  if (!event) return event;
  auto link = create_link(program, event.fd.get(), BPF_PERF_EVENT, cookie.value_or(0));
  if (link || cookie || link.error == EMFILE) return link;
  // Before 5.15 the event itself holds the program.
  if (ioctl(event.fd.get(), PERF_EVENT_IOC_SET_BPF, program) != 0) return {.error = errno};
  return event;
}

Attempt attach_to_pmu(int program, const char* pmu, uint64_t config, const char* name,
                      uint64_t place, pid_t pid, std::optional<uint64_t> cookie) {
  const auto type = pmu_type(pmu);
  if (!type) return {.error = ENOENT};
  perf_event_attr attr{};
  attr.type = static_cast<uint32_t>(*type);
  attr.config = config;
  attr.config1 = address_of(name);
  attr.config2 = place;
  return attach_to_event(program, attr, pid, cookie);
}

struct KprobeMulti {
  uint32_t flags, count;
  uint64_t names, addresses, cookies;
};

/// It asks for a place that cannot be, and tells by the errno how far the kernel got.
bool takes_kprobe_link(const Attempt& program, bpf_attach_type type) {
  const KprobeMulti unreadable{.count = 1, .addresses = 1};
  return program && create_link(program.fd.get(), 0, type, unreadable).error == EFAULT;
}

/// The same for uprobes.
bool takes_uprobe_link(const Attempt& program, Edge edge) {
  const Places start{.addresses = {0}, .cookies = {0}};
  // The first kernels to have it matched a pid against one thread only; the fix also rejects -1.
  return program && attach_uprobe_multi(program.fd.get(), edge, "/", start, 0).error == EBADF &&
         attach_uprobe_multi(program.fd.get(), edge, "/", start, -1).error == EINVAL;
}

}  // namespace

Attempt attach_through_perf(int program, uint64_t tracepoint_id) {
  perf_event_attr attr{};
  attr.type = PERF_TYPE_TRACEPOINT;
  attr.config = tracepoint_id;
  attr.disabled = 1;  // The program runs all the same, and nothing is counted.
  return attach_to_event(program, attr, 0, {});
}

Attempt attach_raw(int program, const char* tracepoint) {
  return Attempt::from(bpf_raw_tracepoint_open(tracepoint, program));
}

Attempt attach_timer(int program, int cpu, unsigned per_second) {
  perf_event_attr attr{};
  attr.type = PERF_TYPE_SOFTWARE;
  attr.config = PERF_COUNT_SW_CPU_CLOCK;
  attr.sample_period = 1'000'000'000 / per_second;
  attr.exclude_idle = 1;
  return attach_to_event(program, attr, 0, std::nullopt, cpu);
}

Attempt attach_kprobe(int program, Edge edge, const std::string& name, uint64_t address,
                      std::optional<uint64_t> cookie) {
  return attach_to_pmu(program, "kprobe", edge == Edge::kReturn ? 1 : 0,
                       address == 0 ? name.c_str() : nullptr, address, 0, cookie);
}

Attempt attach_uprobe(int program, Edge edge, const std::string& path, uint64_t offset,
                      uint64_t semaphore, pid_t pid, std::optional<uint64_t> cookie) {
  const uint64_t config = semaphore << 32 | (edge == Edge::kReturn ? 1 : 0);
  return attach_to_pmu(program, "uprobe", config, path.c_str(), offset, pid, cookie);
}

Attempt attach_kprobe_multi(int program, Edge edge, Places places, size_t pool) {
  // The kernel gives the pool two probes for each CPU and address. An address may be given again.
  const size_t per_address = 2 * possible_cpus().size();
  while (places.addresses.size() * per_address < pool) {
    places.addresses.push_back(places.addresses.front());
    places.cookies.push_back(places.cookies.front());
    places.names.push_back(places.names.front());
  }
  const bool by_name = places.addresses.front() == 0;
  const KprobeMulti details{.flags = edge == Edge::kReturn ? 1U : 0U,
                            .count = static_cast<uint32_t>(places.addresses.size()),
                            .names = by_name ? address_of(places.names.data()) : 0,
                            .addresses = by_name ? 0 : address_of(places.addresses.data()),
                            .cookies = address_of(places.cookies.data())};
  return create_link(program, 0, edge == Edge::kSession ? kKprobeSession : BPF_TRACE_KPROBE_MULTI,
                     details);
}

Attempt attach_uprobe_multi(int program, Edge edge, const std::string& path, const Places& places,
                            pid_t pid) {
  const struct {
    uint64_t path, offsets, counter_offsets, cookies;
    uint32_t count, flags;
    int32_t pid, pad;
  } details{address_of(path.c_str()),
            address_of(places.addresses.data()),
            address_of(places.semaphores.data()),
            address_of(places.cookies.data()),
            static_cast<uint32_t>(places.addresses.size()),
            edge == Edge::kReturn ? 1U : 0U,
            pid,
            0};
  return create_link(program, 0, edge == Edge::kSession ? kUprobeSession : kUprobeMulti, details);
}

std::optional<Error> perf_denial(int code) {
  if (code != EACCES || has_capability(CAP_SYS_ADMIN)) return std::nullopt;
  return perf_events_closed().value_or(
      Error("this kernel keeps such probes for CAP_SYS_ADMIN", "Run as root."));
}

bool has_kprobes() {
  return pmu_type("kprobe").has_value();
}

bool has_uprobes() {
  return pmu_type("uprobe").has_value();
}

bool has_kprobe_multi() {
  return takes_kprobe_link(load_empty(BPF_PROG_TYPE_KPROBE, BPF_TRACE_KPROBE_MULTI),
                           BPF_TRACE_KPROBE_MULTI);
}

bool has_uprobe_multi() {
  return takes_uprobe_link(load_empty(BPF_PROG_TYPE_KPROBE, kUprobeMulti), Edge::kEntry);
}

bool has_kprobe_session(uint32_t is_return) {
  return takes_kprobe_link(load_kfunc_call(kKprobeSession, is_return), kKprobeSession);
}

bool has_uprobe_session(uint32_t is_return) {
  return takes_uprobe_link(load_kfunc_call(kUprobeSession, is_return), Edge::kSession);
}

std::optional<uint64_t> kprobe_misses(int link) {
  // struct bpf_link_info, in words. Debian 12's headers are older than these fields.
  constexpr size_t kMultiMissed = 4;
  constexpr size_t kPerfMissed = 6;
  std::array<uint64_t, kPerfMissed + 1> info{};
  uint32_t size = sizeof info;
  if (bpf_obj_get_info_by_fd(link, info.data(), &size) != 0 || size < sizeof info)
    return std::nullopt;
  const bool multi = static_cast<uint32_t>(info[0]) == BPF_LINK_TYPE_KPROBE_MULTI;
  return info.at(multi ? kMultiMissed : kPerfMissed);
}

}  // namespace readlat::kernel
