#include "trace/load/call_counters.h"

#include <bpf/bpf.h>

#include "base/cpus.h"
#include "base/error.h"
#include "events/catalogue.h"
#include "events/open.h"

namespace readlat::trace {

CallCounters::CallCounters(const std::vector<std::string>& wanted, bool strict) {
  if (wanted.empty()) return;
  const events::Catalogue catalogue;
  for (const auto& name : wanted) {
    const auto event = catalogue.resolve(name);
    const size_t before = counters_.size();
    std::optional<Error> refusal;
    for (const int cpu : online_cpus()) {
      const auto* encoding = event.on_cpu(cpu);
      if (encoding == nullptr || refusal) continue;
      auto attr = encoding->attr;
      attr.pinned = 1;  // A share of the time cannot be scaled up for one call.
      const events::Where where{.tid = -1, .cpu = cpu};
      auto opened = events::open_event(attr, where);
      if (!opened.fd) refusal = events::explain_refusal(name, attr, where, opened.error);
      counters_.push_back(
          {static_cast<uint32_t>(cpu * MAX_COUNTERS + names_.size()), std::move(opened.fd)});
    }
    (refusal ? left_out_ : names_).push_back(name);
    if (!refusal) continue;
    if (strict) throw Error(*refusal);
    counters_.resize(before);
    notices_.emplace_back(refusal->what());
  }
}

void CallCounters::install(int counters_map) const {
  for (const auto& [index, fd] : counters_) {
    const int event = fd.get();
    if (bpf_map_update_elem(counters_map, &index, &event, BPF_ANY) != 0) {
      throw os_error("the programs cannot read one of the -e events");
    }
  }
}

model::EventCounts CallCounters::counts(const __u64* values, bool measured) const {
  model::EventCounts counts;
  for (const auto& name : left_out_) counts[name];
  for (size_t i = 0; i < names_.size(); ++i)
    counts[names_[i]] = measured ? std::optional<uint64_t>(values[i]) : std::nullopt;
  return counts;
}

}  // namespace readlat::trace
