#pragma once

#include <memory>
#include <optional>
#include <span>

#include "kernel/mapping.h"
#include "kernel/selection.h"
#include "trace/load/layout.h"

struct tracer_general_bpf;

namespace readlat::trace {

class Machine;

/// The tracer's BPF object, loaded with the programs and the maps that a plan needs.
class Engine {
 public:
  /// `counters` is the number of -e events. It frees the tables of `machine` before it loads.
  Engine(const Request& request, const Plan& plan, unsigned counters, Machine& machine);

  const Layout& layout() const { return layout_; }
  kernel::Selection& selection() { return *selection_; }

  /// These are in the kernel's memory: reads and writes take effect at once.
  struct state& state() const;
  std::span<const drop_counts> drops() const;
  std::span<const span_tally> span_tallies() const;
  std::span<__u64> recent_rows() const;
  /// It keeps that memory mapped, since another thread writes to it.
  std::shared_ptr<__u64> container_numbers() const;

  const off_cpu& present_blame() const;

  /// Runs a program that is attached to nothing, once. `failure` is the error's cause.
  void run(Program member, std::span<const uint64_t> arguments, const char* failure) const;

  /// Visits the first `count` values of an array map.
  void for_each_value(Map map, size_t value_size, size_t count,
                      const std::function<void(const std::byte*)>& visit) const;

  int map_fd(Map map) const;
  bpf_program* program(Program member) const;

  /// The programs that attachments name, each with the cookie that it was loaded with.
  const std::map<bpf_program*, unsigned>& programs() const { return cookies_; }

 private:
  void size_maps();
  void enable(const Attachment& attachment);

  Layout layout_;
  std::shared_ptr<tracer_general_bpf> bpf_;
  std::optional<kernel::Selection> selection_;
  std::map<bpf_program*, unsigned> cookies_;
  /// By descriptor. `top` reads its slots and rows each second, and mapping them takes longest.
  std::map<int, kernel::Mapping> kept_mapped_;
};

}  // namespace readlat::trace
