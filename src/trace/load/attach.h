#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>

#include "kernel/probes.h"
#include "trace/load/engine.h"

namespace readlat::trace {

/// Told how far a slow step is: "attaching", 120 of 300.
using Progress = std::function<void(const char* step, size_t done, size_t all)>;

/// A plan's probes in the kernel. They go with this object, or with the process.
class Probes {
 public:
  Probes(const Request& request, const Plan& plan, Engine& engine, Progress progress);
  Probes(const Probes&) = delete;
  Probes& operator=(const Probes&) = delete;
  ~Probes();

  /// False if the kernel refused a backend; `machine` then knows, and a new plan will avoid it.
  bool attach(Machine& machine);

  /// Apart from the rest, because some go into the process of the command.
  void attach_user_functions(std::optional<pid_t> command);

  /// The members of families that the kernel refused.
  const std::set<unsigned>& left_out() const { return left_out_; }

  /// The kernel's own count of the probes that it skipped.
  struct Misses {
    /// Nothing unless it keeps a whole one.
    std::optional<uint64_t> all;
    uint64_t without_kprobes = 0;
  };
  Misses kernel_missed() const;

 private:
  struct Attached {
    Fd link;
    std::optional<unsigned> target;
    bool is_kprobe = false;
  };

  struct UserGroup;

  void check_descriptors() const;
  void attach_tracepoints();
  bool attach_functions(Machine& machine);
  bool attach_function_family();
  int attach_function(const FunctionProbe& probe, kernel::Edge edge, Machine& machine);
  void attach_user_group(const UserGroup& group, const kernel::Places& places, pid_t pid);
  int attach_user_places(const UserGroup& group, const kernel::Places& places, pid_t pid);
  int program_for(const char* name, unsigned stamp, bool by_cookie,
                  const kernel::BtfFunction& function = {});
  std::optional<uint64_t> cookie_for(unsigned site) const;
  int keep(kernel::Attempt attempt, std::optional<unsigned> target = {}, bool is_kprobe = false);
  static void throw_if_denied(const std::string& probe, int code);
  void leave_out(unsigned target);

  const Request& request_;
  const Plan& plan_;
  Engine& engine_;
  Progress progress_;
  std::map<std::pair<const bpf_program*, unsigned>, Fd> copies_;
  std::vector<Attached> attached_;
  std::set<unsigned> left_out_;
};

}  // namespace readlat::trace
