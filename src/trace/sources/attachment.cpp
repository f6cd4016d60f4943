#include "trace/sources/attachment.h"

#include <fmt/core.h>

namespace readlat::trace {
namespace {

Error refused_uprobe(const Attachment& probe, const std::string& target, int code) {
  return os_error(
      fmt::format("cannot probe {} at offset {:#x} of {}", target, probe.address, probe.name), code,
      "Try another --returns, or one of its callers.");
}

Error refused_tracepoint(const Attachment& probe, const std::string& /*target*/, int code) {
  return os_error("cannot attach to the tracepoint " + probe.name, code,
                  "readlat doctor shows what works here.");
}

void aim_fentry(bpf_program* program, const Attachment& first) {
  if (const int result = bpf_program__set_attach_target(program, 0, first.name.c_str()))
    throw kernel::load_error("fentry for " + first.name, -result);
}

void expect_uprobe_multi(bpf_program* program, const Attachment& /*first*/) {
  bpf_program__set_expected_attach_type(program, kernel::kUprobeMulti);
}

/// In the order of Backend.
// clang-format off
constexpr BackendTraits kBackends[] = {
    {.name = "fentry", .has_fallback = true, .prepare = aim_fentry,
     .link = [](const auto& it) { return kernel::attach_raw(it.program); }},
    {.name = "kprobe", .takes_cookies = true, .misses_returns = true, .has_fallback = true,
     .perf_probe = "a kprobe on",
     .link = [](const auto& it) {
       return kernel::attach_kprobe(it.program, it.first.edge, it.first.name, it.first.address,
                                    it.cookie());
     }},
    {.name = "kprobe", .shares_links = true, .takes_cookies = true, .misses_returns = true,
     .has_fallback = true,
     .link = [](const auto& it) {
       return kernel::attach_kprobe_multi(it.program, it.first.edge, it.places);
     }},
    {.name = "uprobe", .takes_cookies = true, .in_processes = true, .perf_probe = "a uprobe in",
     .link = [](const auto& it) {
       return kernel::attach_uprobe(it.program, it.first.edge, it.first.file->open_path,
                                    it.first.address, it.pid, it.cookie());
     },
     .refusal = refused_uprobe},
    {.name = "uprobe", .shares_links = true, .takes_cookies = true, .in_processes = true,
     .perf_probe = "a uprobe in", .prepare = expect_uprobe_multi,
     .link = [](const auto& it) {
       return kernel::attach_uprobe_multi(it.program, it.first.edge, it.first.file->open_path,
                                          it.places, it.pid);
     },
     .refusal = refused_uprobe},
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
