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

kernel::Attempt link_fentry(const LinkRequest& link) {
  return kernel::attach_raw(link.program);
}

kernel::Attempt link_kprobe(const LinkRequest& link) {
  return kernel::attach_kprobe(link.program, link.first.edge, link.first.name, link.first.address,
                               link.cookie());
}

kernel::Attempt link_kprobe_multi(const LinkRequest& link) {
  return kernel::attach_kprobe_multi(link.program, link.first.edge, link.places);
}

kernel::Attempt link_uprobe(const LinkRequest& link) {
  return kernel::attach_uprobe(link.program, link.first.edge, link.first.file->open_path,
                               link.first.address, link.pid, link.cookie());
}

kernel::Attempt link_uprobe_multi(const LinkRequest& link) {
  return kernel::attach_uprobe_multi(link.program, link.first.edge, link.first.file->open_path,
                                     link.places, link.pid);
}

kernel::Attempt link_raw_tracepoint(const LinkRequest& link) {
  return kernel::attach_raw(link.program, link.first.name.c_str());
}

kernel::Attempt link_perf_tracepoint(const LinkRequest& link) {
  return kernel::attach_through_perf(link.program, link.first.id);
}

/// In the order of Backend.
// clang-format off
constexpr BackendTraits kBackends[] = {
    {.name = "fentry", .has_fallback = true, .prepare = aim_fentry, .link = link_fentry},
    {.name = "kprobe", .takes_cookies = true, .misses_returns = true, .has_fallback = true,
     .perf_probe = "a kprobe on", .link = link_kprobe},
    {.name = "kprobe", .shares_links = true, .takes_cookies = true, .misses_returns = true,
     .has_fallback = true, .link = link_kprobe_multi},
    {.name = "uprobe", .takes_cookies = true, .in_processes = true, .perf_probe = "a uprobe in",
     .link = link_uprobe, .refusal = refused_uprobe},
    {.name = "uprobe", .shares_links = true, .takes_cookies = true, .in_processes = true,
     .perf_probe = "a uprobe in", .prepare = expect_uprobe_multi, .link = link_uprobe_multi,
     .refusal = refused_uprobe},
    {.name = "tracepoint", .link = link_raw_tracepoint, .refusal = refused_tracepoint},
    {.name = "tracepoint", .link = link_perf_tracepoint, .refusal = refused_tracepoint},
};
// clang-format on

}  // namespace

const BackendTraits& traits_of(Backend backend) {
  return kBackends[static_cast<size_t>(backend)];
}

}  // namespace readlat::trace
