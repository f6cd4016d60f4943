#include <fmt/core.h>
#include <sys/ioctl.h>

#include <map>

#include "events/catalogue.h"
#include "events/open.h"
#include "events/syntax.h"
#include "model/counters/report.h"
#include "readlat/counters.h"

namespace readlat {
namespace {

using events::Event;
using events::Reach;

/// The words that a group read gives before the counts.
enum Word { kMembers, kEnabled, kRunning, kFirstCount };

/// The events that the kernel schedules together. A hybrid machine needs one for each kind of core.
struct KernelGroup {
  /// The leader comes first. Only it is switched on and off; the others follow it.
  std::vector<Fd> fds;
  std::vector<size_t> events;
  std::vector<uint64_t> words = std::vector<uint64_t>(kFirstCount);
  /// A reset clears the counts, but not the times.
  model::Reading times;

  int leader() const { return fds.empty() ? -1 : fds.front().get(); }

  bool read() noexcept {
    const auto size = static_cast<ssize_t>(words.size() * sizeof(uint64_t));
    return ::read(leader(), words.data(), static_cast<size_t>(size)) == size;
  }
};

struct Slot {
  Reach reach = Reach::kAnyCpu;
  bool supported = true;
  bool user_only = false;
  bool blind = false;
  model::Reading reading;
};

void open_member(KernelGroup& group, const Event& event, perf_event_attr attr, size_t index,
                 Slot& slot) {
  attr.disabled = group.fds.empty();
  if (!group.fds.empty()) attr.pinned = attr.exclusive = 0;  // Only a leader may have these.
  attr.read_format =
      PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
  const events::Where where{.leader = group.leader()};
  auto opened = events::open_event(attr, where);
  if (opened.fd) {
    group.fds.push_back(std::move(opened.fd));
    group.events.push_back(index);
    group.words.push_back(0);
    slot.user_only = opened.user_only && !events::is_clock(attr);
    slot.blind = (opened.user_only || attr.exclude_kernel != 0) && events::happens_in_kernel(attr);
  } else if (!events::is_unsupported(opened.error)) {
    throw events::explain_refusal(event.name, attr, where, opened.error);
  } else if (!group.fds.empty() && events::open_event(attr, {}).fd) {
    throw Error(fmt::format("{} cannot be counted together with the events before it", event.name),
                "The processor has too few counters: put it in another CounterGroup.");
  } else {
    slot.supported = false;
  }
}

std::vector<Event> resolve(const std::vector<std::string>& lists,
                           const std::vector<std::string>& counterinfo) {
  const events::Catalogue catalogue(counterinfo);
  std::vector<Event> all;
  for (const auto& list : lists) {
    for (const auto& names : events::parse_event_list(list)) {
      for (const auto& pattern : names) {
        for (const auto& name : events::Catalogue::expand(pattern))
          all.push_back(catalogue.resolve(name));
      }
    }
  }
  if (all.empty()) throw usage_error("a CounterGroup needs an event");
  for (const auto& event : all) {
    if (!event.machine_wide()) continue;
    throw usage_error(event.name + " counts for a whole socket, not for a thread",
                      "Count it with readlat stat.");
  }
  return all;
}

}  // namespace

struct CounterGroup::State {
  std::vector<KernelGroup> groups;
  std::vector<Slot> slots;
  bool started = false;

  void collect(KernelGroup& group) noexcept {
    if (!group.read()) return;
    const model::Reading times{0, group.words[kEnabled], group.words[kRunning]};
    auto reading = times.since(std::exchange(group.times, times));
    for (size_t i = 0; i < group.events.size(); ++i) {
      reading.raw = group.words[kFirstCount + i];
      slots[group.events[i]].reading.pool(reading);
    }
  }
};

CounterGroup::CounterGroup(const std::vector<std::string>& events,
                           const std::vector<std::string>& counterinfo)
    : state_(std::make_unique<State>()) {
  std::map<std::string, KernelGroup> groups;
  for (const Event& event : resolve(events, counterinfo)) {
    Slot slot{.reach = event.reach};
    for (const auto& encoding : event.encodings) {
      const bool apart = event.reach != Reach::kAnyCpu || event.encodings.size() > 1;
      open_member(groups[apart ? encoding.pmu : ""], event, encoding.attr, counts_.size(), slot);
    }
    state_->slots.push_back(slot);
    Count& count = counts_.emplace_back();
    count.name_ = event.name;
    count.unit_ = event.unit;
    count.scale_ = event.scale;
    count.user_only_ = slot.user_only;
  }
  for (auto& [pmu, group] : groups) {
    if (!group.fds.empty()) state_->groups.push_back(std::move(group));
  }
  // A trial run takes the page faults and lazy bindings that the first measurement would count.
  start();
  stop();
  for (size_t i = 0; i < counts_.size(); ++i) {
    Count& count = counts_[i];
    count.status_ =
        state_->slots[i].supported ? Count::Status::kNotCounted : Count::Status::kNotSupported;
    count.raw_ = count.enabled_ns_ = count.running_ns_ = 0;
  }
}

CounterGroup::CounterGroup(CounterGroup&& other) noexcept = default;
CounterGroup& CounterGroup::operator=(CounterGroup&& other) noexcept = default;
CounterGroup::~CounterGroup() = default;

void CounterGroup::start() noexcept {
  if (state_->started) stop();
  state_->started = true;
  for (auto& group : state_->groups)
    ioctl(group.leader(), PERF_EVENT_IOC_RESET, PERF_IOC_FLAG_GROUP);
  for (auto& group : state_->groups) ioctl(group.leader(), PERF_EVENT_IOC_ENABLE, 0);
}

void CounterGroup::stop() noexcept {
  if (!state_->started) return;
  for (auto& group : state_->groups) ioctl(group.leader(), PERF_EVENT_IOC_DISABLE, 0);
  state_->started = false;
  for (auto& group : state_->groups) state_->collect(group);
  for (size_t i = 0; i < counts_.size(); ++i) {
    Slot& slot = state_->slots[i];
    const auto reading = std::exchange(slot.reading, {});
    if (!slot.supported) continue;
    Count& count = counts_[i];
    count.status_ = reading.running_ns > 0 && !slot.blind ? Count::Status::kCounted
                                                          : Count::Status::kNotCounted;
    // Time on a kind of core that lacks the event is not time in which it went unseen.
    count.value_ = slot.reach == Reach::kSomeKindsOfCore ? reading.raw : model::scale_up(reading);
    count.raw_ = reading.raw;
    count.enabled_ns_ = reading.enabled_ns;
    count.running_ns_ = reading.running_ns;
  }
}

const Count& CounterGroup::operator[](std::string_view name) const {
  const auto found = std::ranges::find(counts_, name, &Count::name);
  if (found != counts_.end()) return *found;
  throw usage_error(fmt::format("the group has no event '{}'", name),
                    "Use the name as it was given, with its modifiers.");
}

uint64_t Count::value() const {
  if (counted()) return value_;
  if (status_ == Status::kNotSupported) {
    throw Error(name_ + " is not supported on this machine", "Check counted() first.");
  }
  if (user_only_ && running_ns_ > 0) {
    throw Error(name_ + " happens only in the kernel: " + events::user_only_notice());
  }
  throw Error(name_ + " was not counted",
              "No measurement has ended yet, or other events held the hardware throughout it.");
}

}  // namespace readlat
