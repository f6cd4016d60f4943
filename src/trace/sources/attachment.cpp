#include "trace/sources/attachment.h"

#include <fmt/core.h>

#include "abi/sites.h"

namespace readlat::trace {
namespace {

Error refused_uprobe(const Attachment& probe, const std::string& target, int code) {
  return os_error(
      fmt::format("cannot probe {} at offset {:#x} of {}", target, probe.address, probe.name), code,
      probe.semaphore != 0
          ? "If another tracer has a probe there without the USDT semaphore, end that one first."
          : "Try another --returns, or one of its callers.");
}

Error refused_tracepoint(const Attachment& probe, const std::string& /*target*/, int code) {
  return os_error("cannot attach to the tracepoint " + probe.name, code,
                  "readlat doctor shows what works here.");
}

void aim_fentry(bpf_program* program, const Attachment& first) {
  if (const int result = bpf_program__set_attach_target(program, 0, first.name.c_str()))
    throw kernel::load_error("fentry for " + first.name, -result);
}

template <bpf_attach_type Type>
void expect_link(bpf_program* program, const Attachment& /*first*/) {
  bpf_program__set_expected_attach_type(program, Type);
}

kernel::Attempt link_kprobes(const LinkRequest& it) {
  return kernel::attach_kprobe_multi(it.program, it.first.edge, it.places, it.first.return_pool);
}

kernel::Attempt link_uprobes(const LinkRequest& it) {
  return kernel::attach_uprobe_multi(it.program, it.first.edge, it.first.file->open_path, it.places,
                                     it.pid);
}

constexpr unsigned kSeparateProbes = SITE_MAY_MISS_RETURN | SITE_SKIPPED_BY_MAP_CALLS;

/// In the order of Backend.
// clang-format off
constexpr BackendTraits kBackends[] = {
    {.name = "fentry", .site_flags = SITE_SKIPPED_WHEN_PREEMPTED, .has_fallback = true,
     .prepare = aim_fentry, .link = [](const auto& it) { return kernel::attach_raw(it.program); }},
    {.name = "kprobe", .takes_cookies = true, .counts_misses = true, .site_flags = kSeparateProbes,
     .has_fallback = true, .perf_probe = "a kprobe on",
     .link = [](const auto& it) {
       return kernel::attach_kprobe(it.program, it.first.edge, it.first.name, it.first.address,
                                    it.cookie());
     }},
    {.name = "kprobe", .shares_links = true, .takes_cookies = true, .counts_misses = true,
     .site_flags = kSeparateProbes, .has_fallback = true, .link = link_kprobes},
    {.name = "kprobe", .shares_links = true, .takes_cookies = true, .counts_misses = true,
     .has_fallback = true, .prepare = expect_link<kernel::kKprobeSession>, .link = link_kprobes},
    {.name = "uprobe", .takes_cookies = true, .in_processes = true, .perf_probe = "a uprobe in",
     .link = [](const auto& it) {
       return kernel::attach_uprobe(it.program, it.first.edge, it.first.file->open_path,
                                    it.first.address, it.first.semaphore, it.pid, it.cookie());
     },
     .refusal = refused_uprobe},
    {.name = "uprobe", .shares_links = true, .takes_cookies = true, .in_processes = true,
     .perf_probe = "a uprobe in", .prepare = expect_link<kernel::kUprobeMulti>,
     .link = link_uprobes, .refusal = refused_uprobe},
    {.name = "uprobe", .shares_links = true, .takes_cookies = true, .in_processes = true,
     .perf_probe = "a uprobe in", .prepare = expect_link<kernel::kUprobeSession>,
     .link = link_uprobes, .refusal = refused_uprobe},
    {.name = "tracepoint",
     .link = [](const auto& it) { return kernel::attach_raw(it.program, it.first.name.c_str()); },
     .refusal = refused_tracepoint},
    {.name = "tracepoint",
     .link = [](const auto& it) { return kernel::attach_through_perf(it.program, it.first.id); },
     .refusal = refused_tracepoint},
};
// clang-format on

}  // namespace

const BackendTraits& traits_of(Backend backend) {
  return kBackends[static_cast<size_t>(backend)];
}

}  // namespace readlat::trace
