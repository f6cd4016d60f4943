// --syscall, --not-syscall, and the system calls that stand in for kernel functions or make up
// --reads.
#include <fmt/core.h>

#include <set>

#include "base/pattern.h"
#include "base/strings.h"
#include "trace/names/syscall_names.h"
#include "trace/sources/io_arguments.h"
#include "trace/sources/points.h"

namespace readlat::trace {
namespace {

/// A number stands for the native call that has it.
std::string syscall_name(const std::string& word) {
  const auto number = to_unsigned(word);
  for (const auto& [name, numbers] : syscall_table()) {
    if (number && numbers[ABI_NATIVE] == *number) return name;
  }
  return word;
}

/// The calls that one word of --syscall chooses.
struct Choice {
  std::vector<std::string> names;
  bool is_family = false;
};

Error unknown_syscall(const char* option, const std::string& word, const std::string& name,
                      bool is_family) {
  const auto cause =
      fmt::format("no system call {} '{}'", is_family ? "matches" : "is named", word);
  if (const auto instead = calls_used_instead(name); !instead.empty()) {
    return usage_error(
        cause + " on this architecture",
        fmt::format("Programs make another in its place: use {} {}.", option, join(instead, ",")));
  }
  std::vector<std::string_view> names;
  for (const auto& [known, numbers] : syscall_table()) names.emplace_back(known);
  const auto near = is_family ? "" : suggest(name, names);
  return usage_error(cause,
                     near + (near.empty() ? "" : " ") + "readlat list syscalls shows them all.");
}

Choice choose_syscalls(const std::string& word, bool regex, const char* option = "--syscall") {
  const auto readings = syscall_readings(word);
  for (const auto& reading : readings) {
    const Pattern pattern(regex ? reading : syscall_name(reading), regex);
    Choice choice{.is_family = pattern.is_family()};
    for (const auto& [name, numbers] : syscall_table()) {
      if (pattern.matches(name)) choice.names.push_back(name);
    }
    if (!choice.names.empty()) return choice;
    if (const auto call = native_syscall(reading)) return {{*call}};
  }
  throw unknown_syscall(option, word, readings.at(readings.size() > 1 ? 1 : 0),
                        regex || is_glob(word));
}

bool is_native(const std::string& name) {
  return syscall_table().at(name)[ABI_NATIVE].has_value();
}

/// The calls that one word of --not-syscall leaves out. With a call goes the one that 32-bit
/// programs make in its place, and with a name that only those have goes what the others call.
std::set<std::string> left_out_by(const std::string& word, bool regex) {
  const auto named = choose_syscalls(word, regex, "--not-syscall").names;
  std::set<std::string> names(named.begin(), named.end());
  if (std::ranges::none_of(named, is_native)) {
    for (const auto& name : named) names.insert(native_syscall(name).value_or(name));
  }
  for (const auto& [name, numbers] : syscall_table()) {
    if (!numbers[ABI_NATIVE] && names.contains(native_syscall(name).value_or(name)))
      names.insert(name);
  }
  return names;
}

/// The points of spans, and the calls that stand in for a kernel function, are never left out.
/// `chosen` are the calls that the other options ask for.
void check_left_out(const std::set<std::string>& chosen, const Request& request, Plan& plan) {
  auto remaining = chosen;
  for (const auto& word : request.not_syscalls) {
    const auto names = left_out_by(word, request.regex);
    std::erase_if(remaining, [&](const std::string& name) { return names.contains(name); });
    if (std::ranges::any_of(names, [&](const std::string& name) { return chosen.contains(name); }))
      continue;
    plan.add_notice(fmt::format(
        "--not-syscall {} has no effect, since --syscall, --reads and --writes chose no such call",
        word));
  }
  if (remaining.empty() && !chosen.empty()) {
    throw usage_error("--not-syscall leaves out every system call that was chosen",
                      "Leave out fewer, or choose others with --syscall.");
  }
}

std::string only_32_bit_notice(const std::string& name, const std::string& native) {
  return fmt::format("the row {} has the calls of 32-bit programs only; those of others are in {}",
                     name, native);
}

/// A name that only 32-bit programs have, such as stat64, takes in what the others call instead.
void add_native_calls(const std::string& name, Plan& plan) {
  const auto native = native_syscall(name);
  if (!native) {
    plan.notices.push_back("only 32-bit programs have the system call " + name);
    return;
  }
  const auto number = syscall_table().at(*native)[ABI_NATIVE];
  const auto is_named = [&](const SyscallSite& probe) {
    return plan.target_of(probe.site).label.name == name;
  };
  const auto owner = std::ranges::find(plan.syscalls, number,
                                       [](auto& probe) { return probe.numbers[ABI_NATIVE]; });
  if (owner != plan.syscalls.end()) {
    plan.notices.push_back(only_32_bit_notice(name, plan.target_of(owner->site).label.name));
    return;
  }
  std::ranges::find_if(plan.syscalls, is_named)->numbers[ABI_NATIVE] = number;
  plan.notices.push_back(
      fmt::format("64-bit programs call {} in place of {}, and its row has both", *native, name));
}

/// A number leads to one site, and that is the one with the call's own name.
void take_back_number(const std::string& name, std::optional<unsigned> number, Plan& plan) {
  for (auto& probe : plan.syscalls) {
    const auto& other = plan.target_of(probe.site).label.name;
    if (!number || other == name || probe.numbers[ABI_NATIVE] != number) continue;
    probe.numbers[ABI_NATIVE].reset();
    std::erase_if(plan.notices, [&](const std::string& notice) {
      return notice.starts_with(
          fmt::format("64-bit programs call {} in place of {},", name, other));
    });
    plan.notices.push_back(only_32_bit_notice(other, name));
  }
}

/// Where raw tracepoints can be preempted, perf's are not, and cost less than a relay.
std::optional<kernel::TraceEvent> syscall_event(bool returns, Facts& facts) {
  if (!skips_raw_tracepoints(facts) || !facts.has(Capability::kOwnBtf)) return std::nullopt;
  return facts.perf_tracepoint(returns ? "raw_syscalls/sys_exit" : "raw_syscalls/sys_enter");
}

}  // namespace

unsigned add_syscall(Plan& plan, model::Target label, const SyscallNumbers& numbers,
                     bool in_family) {
  take_back_number(label.name, numbers[ABI_NATIVE], plan);
  for (auto& probe : plan.syscalls) {
    auto& target = plan.target_of(probe.site);
    if (target.label.name != label.name) continue;
    target.in_family = target.in_family && in_family;
    for (size_t abi = 0; abi < numbers.size(); ++abi) {
      if (numbers.at(abi)) probe.numbers.at(abi) = numbers.at(abi);
    }
    if (!label.substitute_for) return probe.site;
    if (const auto& earlier = target.label.substitute_for) {
      label.substitute_for = *earlier + ", " + *label.substitute_for;
    }
    target.label = std::move(label);
    return probe.site;
  }
  site place{.flags = syscall_flags(label.name), .kind = SITE_SYSCALL, .result_size = 8};
  if ((place.flags & SITE_CHANGES_NUMBER) != 0) plan.features |= FEATURE(CHANGING_NUMBERS);
  describe_syscall_io(label.name, false, place);
  place.target = plan.add_target({std::move(label), in_family});
  return plan.syscalls.emplace_back(SyscallSite{plan.add_site(place), numbers}).site;
}

void check_syscall_names(const Request& request) {
  for (const auto& word : request.syscalls) choose_syscalls(word, request.regex);
  left_out_syscalls(request);
}

std::set<std::string> left_out_syscalls(const Request& request) {
  std::set<std::string> names;
  for (const auto& word : request.not_syscalls) names.merge(left_out_by(word, request.regex));
  return names;
}

void plan_syscalls(const Planning& planning) {
  const auto& [request, facts, refusals, plan] = planning;
  std::set<std::string> only_32_bit;
  const auto left_out = left_out_syscalls(request);
  const auto transfers = transfer_syscalls(request);
  std::set<std::string> chosen(transfers.begin(), transfers.end());
  for (const auto& word : request.syscalls) {
    auto [names, is_family] = choose_syscalls(word, request.regex);
    chosen.insert(names.begin(), names.end());
    const bool has_native = std::ranges::any_of(names, is_native);
    std::erase_if(names, [&](const std::string& name) { return left_out.contains(name); });
    if (!has_native) only_32_bit.insert(names.begin(), names.end());
    for (const auto& name : names)
      add_syscall(plan, {.name = name, .backend = "tracepoint"}, syscall_table().at(name),
                  is_family);
  }
  for (const auto& name : only_32_bit) add_native_calls(name, plan);
  check_left_out(chosen, request, plan);
}

unsigned add_syscall_tracepoint(const Planning& planning, bool returns, Program raw,
                                Program through_perf, unsigned cookie) {
  const char* name = returns ? "sys_exit" : "sys_enter";
  const auto event = syscall_event(returns, planning.facts);
  if (!event) return add_relay(planning, raw, name, {cookie});
  planning.plan.attachments.push_back({.backend = Backend::kPerfTracepoint,
                                       .program = through_perf,
                                       .name = name,
                                       .cookie = cookie,
                                       .id = event->id});
  return SITE_SKIPPED_BY_MAP_CALLS;
}

void plan_syscall_tracepoints(const Planning& planning) {
  Plan& plan = planning.plan;
  if (plan.syscalls.empty()) return;
  unsigned flags =
      add_syscall_tracepoint(planning, true, &Programs::on_sys_exit, &Programs::on_perf_exit);
  flags |=
      add_syscall_tracepoint(planning, false, &Programs::on_sys_enter, &Programs::on_perf_enter);
  for (const auto& probe : plan.syscalls) plan.sites.at(probe.site).flags |= flags;
}

std::vector<Place> syscall_places(const Point& point, const Planning& planning) {
  // Each place has programs of its own, which every system call of the machine passes.
  constexpr size_t kMaxCalls = 8;
  const auto names = choose_syscalls(point.name, planning.request.regex).names;
  if (names.size() > kMaxCalls) {
    throw usage_error(fmt::format("'{}' matches {} system calls, and the limit for a point is {}",
                                  point.title, names.size(), kMaxCalls),
                      "The tracepoints sys_enter and sys_exit see all of them.");
  }
  const bool returns = point.returns;
  // perf's record has a header before the call's number and its result.
  const unsigned word = syscall_event(true, planning.facts) ? 2 : 1;
  std::vector<Place> places;
  for (const auto& name : names) {
    Place& place = places.emplace_back(Place{.backend = "tracepoint",
                                             .identity = fmt::format("{} {}", name, returns),
                                             .origin = {SITE_SYSCALL, name}});
    place.signature = [name, returns, word](Facts& facts, bool) {
      return at_edge(facts.syscall_signature(name), returns, word);
    };
    for (size_t abi = 0; abi < ABI_COUNT; ++abi) {
      if (const auto number = syscall_table().at(name).at(abi))
        place.entry.syscalls[abi] = static_cast<__u16>(*number + 1);
    }
    place.attach = [planning, returns](unsigned cookie, unsigned) {
      return add_syscall_tracepoint(
          planning, returns, returns ? &Programs::on_sys_exit_point : &Programs::on_sys_enter_point,
          returns ? &Programs::on_perf_exit_point : &Programs::on_perf_enter_point, cookie);
    };
  }
  return places;
}

}  // namespace readlat::trace
