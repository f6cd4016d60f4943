#pragma once

#include <optional>

#include "abi/task_filter.h"
#include "base/task_filter.h"
#include "kernel/mapping.h"
#include "kernel/object.h"

namespace readlat::kernel {

/// The inode number of this process's PID namespace, or 0 for the initial one.
__u32 own_pid_namespace();

/// Writes `names` for is_among() in whom.bpf.h, and returns their number. Throws past the limit.
__u32 encode_names(const char* option, const std::vector<std::string>& names, short_name* encoded);

/// What to tell the user of Selection::missed_births().
std::string describe_missed_births(uint64_t count);

/// Makes the programs of an object that includes whom.bpf.h choose `whom`.
///
///   Selection selection(whom, skeleton->obj, skeleton->rodata->whom);
///   load_skeleton(skeleton);
///   selection.activate();
///   Run run(whom, ..., {.before_exec = [&](pid_t pid) { selection.admit_command(pid); }});
class Selection {
 public:
  /// Before the object loads.
  Selection(TaskFilter tasks, bpf_object* object, task_filter_settings& settings);

  /// After it has loaded, and before the command is forked.
  void activate();

  /// Lets the command's calls count from here on. It makes no system call, and works in the child.
  void admit_command(pid_t pid);

  /// How many processes the chosen ones have started, whether or not those are chosen too.
  uint64_t forks() const;

  /// Whether any process that is chosen by its id, or as a descendant, is alive.
  bool any_alive();

  /// At most so many descendants escaped, since the kernel skipped both programs that see a birth.
  uint64_t missed_births() const;

  /// Whether this is one of those two.
  static bool sees_births(const bpf_program* program);

 private:
  void set_listed(unsigned id, bool listed);
  bool is_listed(pid_t pid) const;
  void list_descendants();

  TaskFilter tasks_;
  bpf_object* object_;
  filter_mode mode_ = FILTER_ALL_BUT_SELF;
  std::optional<Mapping> ids_;
  std::vector<Link> births_;
  /// The process that any_alive() found last.
  pid_t witness_ = 0;
};

}  // namespace readlat::kernel
