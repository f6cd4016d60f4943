#include "counting/subjects.h"

#include <fcntl.h>

#include <cstdlib>
#include <memory>
#include <set>

#include "base/cgroup.h"
#include "base/escape.h"
#include "base/file.h"
#include "base/process.h"
#include "events/event.h"
#include "events/files.h"
#include "events/open.h"

namespace readlat::counting {
namespace {

Fd open_folder(const std::string& path) {
  return Fd(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
}

/// Otherwise a kernel that cannot count by cgroup would make every event look unsupported.
void check_counting(const Subject& subject) {
  const auto attr = events::make_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
  const events::Where where{.cpu = online_cpus().front(), .cgroup = subject.cgroup.get()};
  const int error = events::open_event(attr, where).error;
  if (error == ENOENT) {
    // The controller is implicit, but reaches below the root only once any other one has.
    throw Error("the perf_event controller is not active in " + subject.folder,
                "Enable any controller once: echo +pids > " + cgroup_mount().point +
                    "/cgroup.subtree_control. If perf_event is mounted as cgroup v1, boot with "
                    "cgroup_no_v1=perf_event instead.");
  }
  if (events::is_unsupported(error)) {
    throw Error("this kernel cannot count events by cgroup",
                "It needs CONFIG_CGROUP_PERF. Choose processes with -p instead.");
  }
}

std::string path_below(const Subject& parent, const std::string& name) {
  return (parent.path == "/" ? "" : *parent.path) + "/" + escape_name(name);
}

void add_descendants(std::vector<Subject>& subjects) {
  const size_t parent = subjects.size() - 1;
  for (const auto& name : events::list_folder(subjects[parent].folder)) {
    const auto folder = subjects[parent].folder + name + "/";
    Fd child = open_folder(folder);
    if (!child && (errno == ENOTDIR || errno == ENOENT)) continue;
    if (!child) throw os_error("cannot read cgroup " + folder);
    subjects.push_back({.cgroup = std::move(child),
                        .folder = folder,
                        .path = path_below(subjects[parent], name),
                        .parent = parent});
    add_descendants(subjects);
  }
}

}  // namespace

std::vector<Subject> task_subjects(const TaskFilter& tasks, std::optional<pid_t> command) {
  std::vector<Subject> subjects;
  if (tasks.follows_command()) {
    subjects.push_back({.tid = command.value(), .inherit = true, .on_exec = true});
  }
  std::set<pid_t> seen;
  // An event follows one thread, and with `inherit` those that it starts later.
  for (const pid_t pid : whole_processes(tasks)) {
    for (const pid_t tid : threads_of(pid)) {
      if (seen.insert(tid).second) subjects.push_back({.tid = tid, .inherit = true});
    }
  }
  for (const pid_t tid : tasks.tids) {
    if (seen.insert(tid).second) subjects.push_back({.tid = tid});
  }
  return subjects;
}

std::vector<std::string> outermost_cgroups(const std::vector<std::string>& folders) {
  std::set<std::string> sorted;
  for (const auto& folder : folders) {
    const std::unique_ptr<char, decltype(&std::free)> real(realpath(folder.c_str(), nullptr),
                                                           &std::free);
    if (!real) throw os_error("cannot read cgroup " + folder);
    sorted.insert(std::string(real.get()) + "/");
  }
  std::vector<std::string> kept;
  for (const auto& folder : sorted) {
    if (kept.empty() || !folder.starts_with(kept.back())) kept.push_back(folder);
  }
  return kept;
}

std::vector<Subject> cgroup_subjects(const std::vector<std::string>& folders, bool each) {
  std::vector<Subject> subjects;
  CgroupNames names;
  for (const auto& folder :
       outermost_cgroups(folders.empty() ? std::vector{cgroup_mount().point} : folders)) {
    Fd fd = open_folder(folder);
    if (!fd) throw os_error("cannot read cgroup " + folder);
    check_counting(subjects.emplace_back(Subject{.cgroup = std::move(fd), .folder = folder}));
    if (!each) continue;
    subjects.back().path = escape_name(names.path(cgroup_id(folder)));
    const size_t first_child = subjects.size();
    add_descendants(subjects);
    if (first_child < subjects.size()) check_counting(subjects[first_child]);
  }
  return subjects;
}

std::vector<std::string> cgroups_made_since(const std::vector<Subject>& known) {
  std::set<std::string> folders;
  for (const auto& subject : known) folders.insert(subject.folder);
  std::vector<std::string> paths;
  for (const auto& subject : known) {
    for (const auto& name : events::list_folder(subject.folder)) {
      const auto folder = subject.folder + name + "/";
      if (!folders.contains(folder) && path_exists(folder))
        paths.push_back(path_below(subject, name));
    }
  }
  return paths;
}

}  // namespace readlat::counting
