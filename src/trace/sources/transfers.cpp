// --reads and --writes. System calls are the paths wherever there is one: none of them is inside
// another, and they can be traced on every kernel.
//
// Some paths lack a part of what the keys and columns show. A fault has no size and no bytes, since
// the kernel may map many pages for it, and touching a page that is already mapped is no fault.
// msync has no file, and a copy has no offset. The size of a vectored call is unknown past
// MAX_IOVECS vectors, in 32-bit programs, and in io_uring.

#include "base/strings.h"
#include "trace/sources/io_arguments.h"
#include "trace/sources/steps.h"

namespace readlat::trace {
namespace {

void plan_transfer_syscalls(const Request& request, Plan& plan) {
  const auto left_out = left_out_syscalls(request);
  for (const auto& name : transfer_syscalls(request)) {
    if (left_out.contains(name)) continue;
    const unsigned site =
        add_syscall(plan, {.name = name, .backend = "tracepoint"}, syscall_table().at(name), true);
    describe_syscall_io(name, !request.reads, plan.sites.at(site));
  }
}

/// False if this kernel's tracepoints do not show the request at both ends.
bool plan_io_uring(const Planning& planning) {
  const Request& request = planning.request;
  Plan& plan = planning.plan;
  const auto shows_request = [&](const char* name, size_t index) {
    const auto prototype = planning.facts.tracepoint(name);
    return prototype && prototype->parameters.size() > index &&
           (index > 0 ? prototype->parameters[index].is_pointer
                      : prototype->parameters[0].points_to == "io_kiocb");
  };
  const char* submit =
      shows_request("io_uring_submit_req", 0) ? "io_uring_submit_req" : "io_uring_submit_sqe";
  if (!shows_request(submit, 0) || !shows_request("io_uring_complete", 1)) return false;

  const auto first = static_cast<unsigned>(plan.sites.size());
  const auto add = [&](const char* name, bool wanted, unsigned flags) {
    site place{.flags = flags | SITE_MAY_MISS_RETURN,
               .kind = SITE_REQUEST,
               .result_size = 4,
               .io = {.file_source = FILE_POINTER}};
    // The programs count on four sites in a row. One that is not wanted gets no calls, and is put
    // with the target before it, with no flags that would change that target's row.
    if (wanted) plan.add_target({{.name = name, .backend = "tracepoint"}, true});
    if (!wanted) place.flags = 0;
    place.target = static_cast<__u16>(plan.targets.size() - 1);
    plan.add_site(place);
  };
  add("io_uring_read", request.reads, SITE_RETURNS_BYTES);
  add("io_uring_write", request.writes, SITE_RETURNS_BYTES);
  add("io_uring_fsync", request.writes, 0);
  // A multishot read is one call, from its submission to its last completion, and has no bytes. It
  // lasts for many reads, whose ends and sizes the tracepoint does not tie to it.
  add("io_uring_read_multishot", request.reads, 0);
  plan.sees_interrupts |= skips_raw_tracepoints(planning.facts);  // For the notes of the relay.
  add_relay(planning, &Programs::on_ring_complete, "io_uring_complete", {first});
  add_relay(planning, &Programs::on_ring_submit, submit, {first});
  return true;
}

}  // namespace

std::vector<std::string> transfer_syscalls(const Request& request) {
  if (!request.reads && !request.writes) return {};
  std::string names = "splice sendfile sendfile64 copy_file_range";
  if (request.reads) names += " read pread64 readv preadv preadv2";
  if (request.writes)
    names += " write pwrite64 writev pwritev pwritev2 fsync fdatasync sync_file_range msync";
  std::vector<std::string> known;
  for (const auto name : split(names, ' ')) {
    if (syscall_table().contains(std::string(name))) known.emplace_back(name);
  }
  return known;
}

void plan_transfers(const Planning& planning) {
  const auto& [request, facts, refusals, plan] = planning;
  if (!request.reads && !request.writes) return;
  plan.features |= FEATURE(FILE_IO) | FEATURE(BYTES);
  plan_transfer_syscalls(request, plan);
  std::vector<std::string> untimed;
  if (const auto obstacle = add_file_faults(planning))
    untimed.push_back("faults on mapped files (" + *obstacle + ")");
  const bool has_io_uring = facts.tracepoint("io_uring_complete").has_value();
  if (has_io_uring && !plan_io_uring(planning))
    untimed.emplace_back("io_uring (it takes Linux 6.0)");
  if (untimed.empty()) return;
  const auto text = "this kernel cannot time " + join_words(untimed, "or");
  if (request.strict) throw Error(text, "Leave out --strict to time the other paths.");
  plan.notices.push_back(text);
}

}  // namespace readlat::trace
