#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/cpus.h"
#include "events/catalogue.h"
#include "events/syntax.h"

namespace readlat::counting {

/// The events of one -e or --set-counters.
struct CounterSet {
  enum class For { kEveryCpu, kTheseCpus, kOtherCpus };

  For scope = For::kEveryCpu;
  CpuList cpus;
  std::vector<events::NameGroup> groups;
  /// "FILE:LINE: ", to go before an error about a name; empty on the command line.
  std::string origin;
};

/// Reads "[CPUS:]EVENT,...".
CounterSet parse_counter_set(std::string_view text);

struct Topology {
  struct Place {
    int socket = 0;
    int die = 0;
    auto operator<=>(const Place&) const = default;
  };

  CpuList online;
  /// The CPUs that could come online.
  CpuList offline;
  std::map<int, Place> places;

  Place place(int cpu) const { return places.contains(cpu) ? places.at(cpu) : Place{}; }
};

Topology read_topology();

struct Request {
  std::vector<CounterSet> sets;
  /// The CPUs to count on; empty for all of them.
  CpuList cpus;
  /// The counters are opened on threads, and not on whole CPUs.
  bool by_task = false;
  bool per_cpu = false;
};

constexpr int kAnyCpu = -1;

/// One group for the kernel, to be opened for each thread or cgroup that is measured.
struct Batch {
  struct Member {
    /// An index into Plan::events.
    size_t event;
    perf_event_attr attr;
  };

  int cpu = kAnyCpu;
  /// The group counts for the whole machine, so it is opened once and not for each subject.
  bool machine_wide = false;
  std::vector<Member> members;

  bool is_for_one_cpu() const { return cpu != kAnyCpu && !machine_wide; }
};

struct PlannedEvent {
  events::Event event;
  size_t group = 0;
  /// The CPUs for which it is wanted; empty if that is all of them.
  CpuList only_on;

  /// It is one of events::kTimeEvents, and has no encoding.
  bool is_time() const { return event.encodings.empty(); }
};

struct Plan {
  std::vector<PlannedEvent> events;
  std::vector<Batch> batches;
  bool per_cpu = false;
  /// The CPUs that would have counters, were they online.
  std::set<int> absent_cpus;
  std::vector<std::string> notices;
};

/// Decides what to open where, and opens nothing.
Plan make_plan(const Request& request, const events::Catalogue& catalogue,
               const Topology& topology);

}  // namespace readlat::counting
