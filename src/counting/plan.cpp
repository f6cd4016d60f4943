#include "counting/plan.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/file.h"
#include "base/strings.h"
#include "events/generic.h"
#include "events/terms.h"

namespace readlat::counting {
namespace {

using events::Event;
using events::Reach;
using For = CounterSet::For;

/// A group of events, and every CPU for which some set asks for it.
struct WantedGroup {
  events::NameGroup names;
  std::string origin;
  std::set<int> cpus;
};

template <class Range>
CpuList within(const Range& cpus, const CpuList& allowed) {
  CpuList both;
  std::ranges::set_intersection(cpus, allowed, std::back_inserter(both));
  return both;
}

template <class Range>
CpuList without(const Range& cpus, const CpuList& unwanted) {
  CpuList rest;
  std::ranges::set_difference(cpus, unwanted, std::back_inserter(rest));
  return rest;
}

CpuList named_cpus(const Request& request) {
  std::set<int> named;
  for (const auto& set : request.sets) named.insert(set.cpus.begin(), set.cpus.end());
  return {named.begin(), named.end()};
}

std::vector<WantedGroup> wanted_groups(const Request& request, const CpuList& usable) {
  const CpuList others = without(usable, named_cpus(request));
  std::vector<WantedGroup> all_wanted;
  for (const auto& set : request.sets) {
    const CpuList cpus = set.scope == For::kEveryCpu    ? usable
                         : set.scope == For::kOtherCpus ? others
                                                        : within(set.cpus, usable);
    for (const auto& names : set.groups) {
      auto wanted = std::ranges::find(all_wanted, names, &WantedGroup::names);
      if (wanted == all_wanted.end()) wanted = all_wanted.insert(wanted, {names, set.origin});
      wanted->cpus.insert(cpus.begin(), cpus.end());
    }
  }
  return all_wanted;
}

Event resolve(const std::string& name, const events::Catalogue& catalogue) {
  auto bare = std::string_view(name);
  for (events::Modifiers of_its_group; of_its_group.take_from(bare);) {
  }
  const auto parts = split(bare, '/');
  if (!events::is_time_event(parts.front())) return catalogue.resolve(name);
  const auto terms = events::sort_terms(parts.size() > 1 ? parts[1] : "", nullptr);
  if (!terms.encoding.empty())
    throw usage_error(fmt::format("{} takes only the term name", parts.front()));
  return {.name = terms.name.empty() ? name : terms.name,
          .canonical = to_lower(parts.front()),
          .unit = "ns"};
}

/// One group, or one for each tracepoint that a lone glob matches.
std::vector<std::vector<Event>> resolve(const WantedGroup& wanted,
                                        const events::Catalogue& catalogue) {
  std::vector<std::vector<Event>> groups;
  try {
    for (const auto& pattern : wanted.names) {
      for (const auto& name : events::Catalogue::expand(pattern)) {
        if (groups.empty() || wanted.names.size() == 1) groups.emplace_back();
        groups.back().push_back(resolve(name, catalogue));
      }
    }
  } catch (const Error& error) {
    throw Error(wanted.origin + error.what(), error.remedy(), error.exit_status());
  }
  return groups;
}

void remark_on(const Event& event, Plan& plan) {
  if (event.reach == Reach::kSomeKindsOfCore) {
    plan.notices.push_back(
        fmt::format("{} is counted only on {}", event.name, event.describe_cpus()));
  }
  if (event.terms.any()) {
    plan.notices.push_back(event.name + " has terms for readlat sample, which have no effect here");
  }
}

/// The CPUs of an uncore PMU's mask that stand for the sockets of `cpus`.
CpuList socket_cpus(const CpuList& mask, const std::set<int>& cpus, const Topology& topology) {
  std::set<int> sockets;
  for (const int cpu : cpus) sockets.insert(topology.place(cpu).socket);
  CpuList chosen = mask;
  std::erase_if(chosen, [&](int cpu) { return !sockets.contains(topology.place(cpu).socket); });
  // A PMU of the whole machine names a single CPU.
  return chosen.empty() && mask.size() == 1 ? mask : chosen;
}

CpuList cpus_for(const Event& event, const events::Encoding& encoding, const std::set<int>& wanted,
                 const Topology& topology) {
  CpuList cpus(wanted.begin(), wanted.end());
  if (event.reach == Reach::kUncore) {
    cpus = socket_cpus(encoding.cpus, wanted, topology);
  } else if (!encoding.cpus.empty()) {
    cpus = within(cpus, encoding.cpus);
  }
  if (event.per_package) {
    std::set<Topology::Place> seen;
    std::erase_if(cpus, [&](int cpu) { return !seen.insert(topology.place(cpu)).second; });
  }
  return cpus;
}

/// A kernel group holds the events of one PMU, with software events if it is a core's.
void add_group(Plan& plan, const std::vector<Event>& group, const WantedGroup& wanted, bool any_cpu,
               const Topology& topology) {
  const size_t number = plan.events.empty() ? 0 : plan.events.back().group + 1;
  std::map<std::pair<int, std::string>, Batch> batches;
  for (const auto& event : group) {
    const bool on_any_cpu = any_cpu && !event.machine_wide();
    const bool apart = event.machine_wide() || (event.encodings.size() > 1 &&
                                                (on_any_cpu || event.reach == Reach::kAnyCpu));
    for (const auto& encoding : event.encodings) {
      for (const int cpu :
           on_any_cpu ? CpuList{kAnyCpu} : cpus_for(event, encoding, wanted.cpus, topology)) {
        Batch& batch = batches[{cpu, apart ? encoding.pmu : ""}];
        batch.cpu = cpu;
        batch.machine_wide = event.machine_wide();
        batch.members.push_back({plan.events.size(), encoding.attr});
      }
    }
    const bool everywhere = wanted.cpus.size() == topology.online.size();
    plan.events.push_back(
        {event, number, everywhere ? CpuList{} : CpuList(wanted.cpus.begin(), wanted.cpus.end())});
    remark_on(event, plan);
  }
  for (auto& [key, batch] : batches) plan.batches.push_back(std::move(batch));
}

}  // namespace

CounterSet parse_counter_set(std::string_view text) {
  const size_t colon = text.find(':');
  if (colon == std::string_view::npos || text.find_first_not_of("0123456789,- \t") < colon) {
    return {.scope = For::kOtherCpus, .groups = events::parse_event_list(text)};
  }
  return {.scope = For::kTheseCpus,
          .cpus = parse_cpu_list(text.substr(0, colon)),
          .groups = events::parse_event_list(text.substr(colon + 1))};
}

Topology read_topology() {
  Topology topology{.online = online_cpus()};
  topology.offline = without(possible_cpus(), topology.online);
  for (const int cpu : topology.online) {
    const auto number = [cpu](const char* name) {
      const auto text =
          read_setting(fmt::format("/sys/devices/system/cpu/cpu{}/topology/{}", cpu, name));
      return static_cast<int>(to_unsigned(text.value_or("")).value_or(0));
    };
    topology.places[cpu] = {number("physical_package_id"), number("die_id")};
  }
  return topology;
}

Plan make_plan(const Request& request, const events::Catalogue& catalogue,
               const Topology& topology) {
  Plan plan{.per_cpu = request.per_cpu};
  const CpuList named = named_cpus(request);
  if (const CpuList offline = without(named, topology.online); !offline.empty()) {
    plan.notices.push_back(describe_offline(offline) + ", so the counters there are skipped");
  }
  const CpuList usable =
      request.cpus.empty() ? topology.online : within(request.cpus, topology.online);
  const bool any_cpu = request.by_task && !request.per_cpu && request.cpus.empty() && named.empty();
  for (const auto& wanted : wanted_groups(request, usable)) {
    for (const auto& group : resolve(wanted, catalogue)) {
      if (wanted.cpus.empty()) continue;
      // Only CPU by CPU can time on another kind of core be told from time lost to multiplexing.
      const bool partial = std::ranges::count(group, Reach::kSomeKindsOfCore, &Event::reach) > 0;
      add_group(plan, group, wanted, any_cpu && !partial, topology);
    }
  }
  if (std::ranges::any_of(plan.batches, &Batch::is_for_one_cpu)) {
    const CpuList absent =
        request.cpus.empty() ? topology.offline : within(request.cpus, topology.offline);
    for (auto& wanted : wanted_groups(request, absent)) plan.absent_cpus.merge(wanted.cpus);
  }
  if (plan.events.empty()) {
    throw Error("no counter is set for a CPU that can be measured",
                fmt::format("Name some of the CPUs {}.", format_cpu_list(usable)));
  }
  return plan;
}

}  // namespace readlat::counting
