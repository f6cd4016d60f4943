// The part of Probes that attaches to user functions.
#include <fmt/core.h>

#include <map>

#include "trace/load/attach.h"

namespace readlat::trace {
namespace {

unsigned ending_flags(const userfunc::Body& body, const userfunc::ReturnPoint& point) {
  using Kind = userfunc::ReturnPoint::Kind;
  if (point.kind == Kind::kPass) return RETURN_PASSES;
  if (point.kind == Kind::kAfterCall) return RETURN_AFTER_CALL | RETURN_SHARED;
  if (point.kind == Kind::kReturn && !point.shared) return 0;
  const bool watched =
      std::ranges::count(body.returns, Kind::kAfterCall, &userfunc::ReturnPoint::kind) > 0;
  return (point.kind == Kind::kReturn ? RETURN_SHARED : RETURN_JUMPS_AWAY) |
         (watched ? RETURN_MAY_COME_BACK : 0);
}

unsigned return_flags(const userfunc::Body& body, const userfunc::ReturnPoint& point) {
  return ending_flags(body, point) | (point.arrives ? RETURN_ARRIVES : 0) |
         (point.hands_over ? RETURN_HANDS_OVER : 0);
}

}  // namespace

using kernel::Edge;

/// The places in one file that one program takes in one way.
struct Probes::UserGroup {
  const userfunc::File* file;
  std::vector<pid_t> pids;
  bool in_command_only;
  /// In the order of attaching. The newest probe at a place runs first, and where one function
  /// ends at another's entry, that entry has to.
  enum class Role { kReturnInstruction, kTrampoline, kEntry } role;

  auto operator<=>(const UserGroup&) const = default;
};

int Probes::attach_user_places(const UserGroup& group, const kernel::Places& places, pid_t pid) {
  const char* name = group.role == UserGroup::Role::kEntry ? "on_uprobe" : "on_uretprobe";
  const Edge edge = group.role == UserGroup::Role::kTrampoline ? Edge::kReturn : Edge::kEntry;
  const auto word = static_cast<unsigned>(places.cookies.front());
  const auto& path = group.file->open_path;
  const int program = program_for(name, word, cookie_for(word).has_value());
  if (plan_.uprobe_multi)
    return keep(kernel::attach_uprobe_multi(program, edge, path, places, pid));
  return keep(
      kernel::attach_uprobe(program, edge, path, places.addresses.front(), pid, cookie_for(word)));
}

void Probes::attach_user_group(const UserGroup& group, const kernel::Places& places, pid_t pid) {
  if (plan_.uprobe_multi && attach_user_places(group, places, pid) == 0) return;
  // One at a time, which also finds the place that the kernel refused.
  for (size_t i = 0; i < places.addresses.size(); ++i) {
    progress_("attaching", i, places.addresses.size());
    const unsigned target = plan_.sites.at(places.cookies[i] % MAX_SITES).target;
    if (left_out_.contains(target)) continue;
    const int code = attach_user_places(group, {{places.addresses[i]}, {places.cookies[i]}}, pid);
    if (code == 0 || code == ESRCH) continue;  // A process that has ended makes no calls.
    throw_if_denied("a uprobe in " + group.file->path, code);
    // Without its entry probe a function leaves no trace, so only then can the rest go on.
    if (!plan_.targets.at(target).in_family ||
        (group.role != UserGroup::Role::kEntry && plan_.uprobe_multi)) {
      throw os_error(
          fmt::format("cannot probe {} at offset {:#x} of {}", plan_.targets[target].label.name,
                      places.addresses[i], group.file->path),
          code, "Try another --returns, or one of its callers.");
    }
    left_out_.insert(target);
  }
}

void Probes::attach_user_functions(std::optional<pid_t> command) {
  using Role = UserGroup::Role;
  std::map<UserGroup, kernel::Places> groups;
  for (const auto& probe : plan_.user) {
    const auto add = [&](Role role, uint64_t offset, unsigned flags) {
      auto& places = groups[{probe.body.file.get(), probe.pids, probe.in_command_only, role}];
      places.addresses.push_back(offset);
      places.cookies.push_back(probe.site | flags);
    };
    add(Role::kEntry, probe.body.entry, 0);
    if (probe.body.trampoline) add(Role::kTrampoline, probe.body.entry, 0);
    for (const auto& point : probe.body.returns)
      add(Role::kReturnInstruction, point.offset, return_flags(probe.body, point));
  }
  for (const auto& [group, places] : groups) {
    auto pids = group.pids;
    if (pids.empty()) pids = {group.in_command_only ? command.value() : 0};
    for (const pid_t pid : pids) attach_user_group(group, places, pid);
  }
}

}  // namespace readlat::trace
