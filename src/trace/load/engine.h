#pragma once

#include <memory>
#include <optional>

#include "kernel/selection.h"
#include "trace/load/layout.h"

namespace readlat::trace {

struct ProgramPair {
  const char* entry;
  const char* exit;
};

ProgramPair programs_for(FunctionProbe::Way way);

/// The tracer's BPF object, loaded with the programs and the maps that a plan needs.
class Engine {
 public:
  /// `counters` is the number of -e events. It frees the tables of `machine` before it loads.
  Engine(const Request& request, const Plan& plan, unsigned counters, Machine& machine);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine();

  const Layout& layout() const { return layout_; }
  kernel::Selection& selection() { return *selection_; }

  /// In the kernel's memory: reads and writes take effect at once.
  struct state& state() const;
  uint64_t worker_requests() const;

  int map_fd(const char* name) const;
  bpf_program* program(const char* name) const;

  /// The loaded programs.
  std::vector<bpf_program*> programs() const;

  /// The stamp that a program was loaded with. Any other takes a copy, or a cookie.
  unsigned stamp_of(const bpf_program* program) const { return stamps_.at(program); }

 private:
  struct Skeleton;

  template <class Generated>
  void load(int (*describe)(Generated*), const Request& request, const Plan& plan,
            Machine& machine);
  void size_maps();
  void enable(const char* name, std::optional<unsigned> stamp);
  void enable_functions(const Plan& plan);
  void enable_user_functions(const Plan& plan);
  void fill_syscall_table(const Plan& plan, syscall_sites* table) const;

  Layout layout_;
  std::unique_ptr<Skeleton> skeleton_;
  std::optional<kernel::Selection> selection_;
  std::map<const bpf_program*, unsigned> stamps_;
};

}  // namespace readlat::trace
