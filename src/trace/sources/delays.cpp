// What `top` needs to know of each system call, to tell its delays from its idle waiting.
#include "trace/sources/delays.h"

#include "base/strings.h"
#include "trace/sources/io_arguments.h"
#include "trace/sources/steps.h"

namespace readlat::trace {
namespace {

/// Without "_time64", which some have for 32-bit programs.
constexpr std::string_view kAwaitingWork =
    "_newselect accept accept4 clock_nanosleep epoll_pwait epoll_pwait2 epoll_wait futex "
    "futex_wait futex_waitv io_getevents io_pgetevents io_uring_enter ioctl ipc mq_timedreceive "
    "msgrcv nanosleep pause poll ppoll pselect6 ptrace recvfrom recvmmsg recvmsg restart_syscall "
    "rt_sigsuspend rt_sigtimedwait select semop semtimedop sigsuspend socketcall syslog wait4 "
    "waitid waitpid";
constexpr std::string_view kAwaitingInput = "pread64 preadv preadv2 read readv";
constexpr std::string_view kAwaitingChild = "clone clone3 vfork";

sleep_rule sleep_rule_of(const std::string& name) {
  site place{};
  describe_syscall_io(name, false, place);
  // Half way through an execve, the path's address is one in the new program.
  if (!name.starts_with("execve")) describe_syscall_path(name, place);
  sleep_rule rule{};
  rule.kind = sleep_kind_of(name);
  rule.file_source = place.io.file_source;
  rule.file = place.io.file;
  return rule;
}

}  // namespace

sleep_kind sleep_kind_of(std::string_view name) {
  name = name.substr(0, name.find("_time64"));
  if (is_one_of(name, kAwaitingWork)) return SLEEP_AWAITS_WORK;
  if (is_one_of(name, kAwaitingInput)) return SLEEP_AWAITS_INPUT;
  return is_one_of(name, kAwaitingChild) ? SLEEP_AWAITS_CHILD : SLEEP_DELAYS;
}

void plan_faults(const Planning& planning) {
  const auto& [request, facts, refusals, plan] = planning;
  if (!request.faults) return;
  const auto target =
      plan.add_target({{.name = model::kFaultTarget, .backend = "tracepoint"}, true});
  plan.fault_site = plan.add_site({.target = target, .kind = SITE_SYSCALL});
}

void plan_delays(const Planning& planning) {
  const auto& [request, facts, refusals, plan] = planning;
  if (!request.delays) return;
  plan.features |= FEATURE(DELAYS) | FEATURE(PATHS) | FEATURE(RESULTS) | FEATURE(BY_COMM) |
                   FEATURE(BY_PID) | FEATURE(BY_TID);
  plan.sleep_rules.resize(SYSCALL_NUMBERS);
  for (auto& by_abi : plan.sleep_rules) by_abi.fill({.kind = SLEEP_AWAITS_WORK});
  for (const auto& [name, numbers] : syscall_table()) {
    const sleep_rule rule = sleep_rule_of(name);
    for (size_t abi = 0; abi < numbers.size(); ++abi) {
      if (const auto number = numbers.at(abi)) plan.sleep_rules.at(*number).at(abi) = rule;
    }
  }
  // Those that wait for work may also poll for it, or do work for a device.
  for (const auto& probe : plan.syscalls) {
    if (sleep_kind_of(plan.target_of(probe.site).label.name) == SLEEP_AWAITS_WORK)
      plan.sites.at(probe.site).flags |= SITE_MAY_RUN_LONG;
  }
}

}  // namespace readlat::trace
