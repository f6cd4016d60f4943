#pragma once

#include <optional>

#include "abi/features.h"
#include "abi/task_filter.h"
#include "base/task_filter.h"
#include "kernel/mapping.h"
#include "kernel/object.h"

namespace readlat::kernel {

/// The inode number of this process's PID namespace, or 0 for the initial one.
__u32 own_pid_namespace();

/// Throws a usage error if an option is given more often than `limit`.
void check_count(const char* option, size_t count, size_t limit);
void check_limits(const TaskFilter& tasks);

/// Writes up to FILTER_MAX_COMMS names for the programs' is_among(), and returns their number.
__u32 encode_names(const char* option, const std::vector<std::string>& names, short_name* encoded);

/// What to tell the user of Selection::missed_births().
std::string describe_missed_births(uint64_t count);

/// The FEATURE() bits that the filter needs.
uint64_t filter_features(const TaskFilter& tasks, bool typed_task);

/// For the constant `features` of a BPF object.
features encode_features(uint64_t mask);

/// What filter/tasks.bpf.h puts into a BPF object.
struct FilterParts {
  task_filter_settings& settings;
  bpf_map* listed_ids;
  bpf_map* cgroups;
  bpf_program* births;
  bpf_program* exits;
  /// maybe_listed.
  __u8* hints;
  chosen_cgroups& cgroup_ids;

  template <class Generated>
  static FilterParts of(Generated& bpf) {
    return {bpf.rodata->task_filter, bpf.maps.listed_ids,    bpf.maps.filter_cgroups,
            bpf.progs.on_new_task,   bpf.progs.on_task_exit, bpf.bss->maybe_listed,
            bpf.bss->chosen_cgroups};
  }
};

/// Makes a BPF object's task filter choose `tasks`. The object also needs filter_features().
///
///   Selection selection(tasks, FilterParts::of(*skeleton));
///   load_skeleton(*skeleton);
///   selection.activate();
///   Run run(tasks, ..., {.before_exec = [&](pid_t pid) { selection.admit_command(pid); }});
class Selection {
 public:
  /// Before the object loads.
  Selection(TaskFilter tasks, const FilterParts& parts);

  /// After it has loaded, and before the command is forked.
  void activate();

  /// Lets the command's calls count from here on. It makes no system call, and works in the child.
  void admit_command(pid_t pid);

  /// How many processes the chosen ones have started, whether or not those are chosen too.
  uint64_t forks() const;

  /// Whether any process that is chosen by its id, or as a descendant, is alive.
  bool any_alive();

  /// At most so many descendants escaped, since the kernel skipped the program that sees births.
  uint64_t missed_births() const;

 private:
  void set_listed(unsigned id, bool listed);
  /// As the programs' is_listed().
  bool is_listed(pid_t pid) const;
  void list_descendants();
  bool put_cgroup(__u32 place, const std::string& folder);
  void put_containers(std::vector<ChosenCgroup> cgroups);

  TaskFilter tasks_;
  FilterParts parts_;
  filter_mode mode_ = FILTER_ALL_BUT_SELF;
  std::optional<Mapping> ids_;
  Link births_;
  Link exits_;
  /// The process that any_alive() found last.
  pid_t witness_ = 0;
  /// While this lasts, another thread may call put_containers().
  std::shared_ptr<void> following_;
};

}  // namespace readlat::kernel
