#include "render/words/phrases.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/units.h"
#include "render/words/labels.h"

namespace readlat::render {
namespace {

using model::CallSet;
using model::Cause;
using model::ratio;
using model::Wait;

/// From this share on, a part is spoken of as the whole.
constexpr double kNearlyAll = 0.85;
/// A file with less of the time does not stand out enough to be named.
constexpr double kMainFileShare = 0.3;

/// What Go calls a goroutine that waits, and has no thread meanwhile.
constexpr const char* kParked = "parked";

/// Time by name.
class Tally {
 public:
  void add(const std::string& name, uint64_t ns) {
    times_[name] += ns;
    total_ += ns;
  }

  std::string top() const {
    if (times_.empty()) return "";
    return std::ranges::max_element(times_, {}, [](const auto& it) { return it.second; })->first;
  }

  /// The top name, in words that are true of its share.
  std::string hedged() const {
    auto name = top();
    const double share = name.empty() ? 1 : ratio(times_.at(name), total_);
    if (share >= kNearlyAll) return name;
    return share >= 0.5 ? "mostly " + name : name + " among others";
  }

 private:
  std::map<std::string, uint64_t> times_;
  uint64_t total_ = 0;
};

std::string waker_name(const model::Waker& waker) {
  if (waker.kind == "task") return waker.name;
  if (waker.kind != "interrupt" && waker.kind != "softirq") return "";
  if (waker.name == "unknown") return "an interrupt";
  return fmt::format("the {} {}", waker.name, waker.kind);
}

bool is_parked(const Wait& wait) {
  return wait.waker.kind == "go" && wait.activity != model::Activity::kRunqueue;
}

/// "woken by cat", "held by gzip"; nothing if it is not known.
std::string agent_of(const Wait& wait) {
  const bool queued = wait.activity == model::Activity::kRunqueue;
  if (queued && wait.waker.kind == "idle") return "coming out of idle";
  if (queued && wait.waker.kind == "go") return "behind other goroutines";
  const auto name = waker_name(wait.waker);
  return name.empty() ? "" : (queued ? "held by " : "woken by ") + name;
}

/// "in pipe_read", "on a lock in do_unlinkat"; nothing if it is not known.
std::string place_of(const Wait& wait) {
  if (is_parked(wait)) {
    const auto site = model::parking_site(wait);
    return kParked + (site.empty() ? "" : " in " + site);
  }
  const auto site = model::site_of(wait);
  if (site.empty() || wait.activity == model::Activity::kRunqueue) return "";
  return (model::kind_of(wait) == model::WaitKind::kLock ? "on a lock in " : "in ") + site;
}

std::string off_cpu_phrase(Cause cause, const Tally& places, const Tally& agents) {
  const bool queued = cause == Cause::kRunqueue;
  std::string text = queued ? "waiting for a CPU" : "blocked";
  if (places.top().starts_with(kParked)) {
    text = places.hedged();
  } else if (const auto place = places.hedged(); !place.empty()) {
    text += ' ' + place;
  }
  if (const auto agent = agents.hedged(); !agent.empty()) {
    text += (queued && !agent.starts_with("mostly") ? " " : ", ") + agent;
  }
  return text;
}

std::string off_cpu_phrase(const std::map<Wait, uint64_t>& waits, Cause cause) {
  Tally places;
  for (const auto& [wait, ns] : waits) {
    if (model::cause_of(wait.activity) == cause) places.add(place_of(wait), ns);
  }
  const auto place = places.top();
  Tally agents;
  for (const auto& [wait, ns] : waits) {
    if (model::cause_of(wait.activity) == cause && place_of(wait) == place) {
      agents.add(agent_of(wait), ns);
    }
  }
  return off_cpu_phrase(cause, places, agents);
}

}  // namespace

const char* activity_label(model::Activity activity) {
  constexpr std::array<const char*, model::kActivities> kLabels = {
      "on the CPU", "waiting for a CPU", "blocked, interruptible", "blocked, uninterruptible",
      "in interrupts"};
  return kLabels.at(static_cast<size_t>(activity));
}

std::string split_phrase(const model::Split& split) {
  std::array<std::pair<uint64_t, model::Activity>, model::kActivities> parts;
  for (size_t i = 0; i < model::kActivities; ++i) {
    parts.at(i) = {split.at(i), static_cast<model::Activity>(i)};
  }
  std::ranges::sort(parts, std::greater());
  std::string text;
  for (const auto& [ns, activity] : parts) {
    if (ns == 0) break;
    text +=
        fmt::format("{}{} {}", text.empty() ? "" : "; ", format_ns(ns), activity_label(activity));
  }
  return text;
}

std::string wait_phrase(const Wait& wait) {
  return off_cpu_phrase({{wait, 1}}, model::cause_of(wait.activity));
}

std::string work_phrase(const CallSet& calls, const CallSet& base) {
  const auto phrase = [&](const std::string& name, const model::Mean& own, const model::Mean& its) {
    return fmt::format(", with {} {} each{}", format_mean(own), name,
                       its.value() ? " (typical: " + format_mean(its) + ")" : "");
  };
  // No page fault takes longer, not even one that clears a huge page.
  constexpr double kLongestFaultNs = 500'000;
  const double faults =
      calls.page_faults.value().value_or(0) - base.page_faults.value().value_or(0);
  const double more_ns = ratio(time_in(calls.ns, Cause::kOnCpu), calls.count) -
                         ratio(time_in(base.ns, Cause::kOnCpu), base.count);
  if (faults >= 0.5 && faults * kLongestFaultNs >= more_ns) {
    return phrase(format_mean(calls.page_faults) == "1" ? "page fault" : "page faults",
                  calls.page_faults, base.page_faults);
  }
  std::string text;
  double most = 2;  // An event is named only if its count has at least doubled.
  for (const auto& [name, mean] : calls.counters) {
    const auto typical = base.counters.find(name);
    if (typical == base.counters.end() || !typical->second.value()) continue;
    const double growth = (mean.value().value_or(0) + 1) / (*typical->second.value() + 1);
    if (growth < most) continue;
    most = growth;
    text = phrase(name, mean, typical->second);
  }
  return text;
}

std::string cause_phrase(const CallSet& calls, Cause cause, const CallSet& base) {
  if (cause == Cause::kIrq) return "in interrupts";
  if (cause == Cause::kOnCpu) return "on the CPU" + work_phrase(calls, base);
  return off_cpu_phrase(calls.waits, cause);
}

const std::pair<const std::string, CallSet::Amount>* main_file(const CallSet& calls) {
  const auto top =
      std::ranges::max_element(calls.files, {}, [](const auto& file) { return file.second.ns; });
  const bool stands_out =
      top != calls.files.end() && ratio(top->second.ns, calls.total_ns()) >= kMainFileShare;
  // A name in brackets is no file, but the likes of an epoll set.
  return stands_out && !top->first.starts_with('[') ? &*top : nullptr;
}

std::string file_words(const std::string& file) {
  return file == "(pipe)" ? "a pipe" : (file == "(socket)" ? "a socket" : file);
}

std::string file_phrase(const CallSet& calls, const std::string& target) {
  const auto* file = main_file(calls);
  if (file == nullptr) return "";
  const auto has = [&](const char* word) { return target.find(word) != std::string::npos; };
  const char* verb = has("read") ? "read" : (has("write") ? "wrote to" : "used");
  const auto who = calls.count == 1 ? "it" : portion(file->second.count, calls.count) + " of them";
  // The file of a short call is not kept.
  constexpr uint64_t kShortNs = 16'000;
  const bool maybe_more = calls.from_ns < kShortNs && file->second.count < calls.count;
  return fmt::format("{}{} {} {}", maybe_more ? "at least " : "", who, verb,
                     file_words(file->first));
}

std::string hump_phrase(const CallSet& hump, const CallSet& typical) {
  std::string text = cause_phrase(hump, hump.causes_against({}).front(), typical);
  if (hump.is_simply_larger_than(typical)) {
    text = fmt::format("simply larger ({} each)", format_bytes(*hump.bytes_asked.value()));
  }
  if (hump.is_idle()) return "idle: " + text;
  const auto* file = main_file(hump);
  return file == nullptr ? text : text + "; " + file_words(file->first);
}

std::string range_phrase(const CallSet& calls) {
  return format_edge(calls.from_ns) + " to " + format_edge(calls.to_ns);
}

std::string portion(uint64_t part, uint64_t whole) {
  return part == whole ? "all" : format_share(ratio(part, whole));
}

std::string format_mean(const model::Mean& mean) {
  const auto value = mean.value();
  if (!value) return "-";
  if (*value >= 1e18) return fmt::format("{:.2g}", *value);
  if (*value >= 9.95 || *value == std::floor(*value)) {
    return format_count(static_cast<uint64_t>(std::llround(*value)));
  }
  return *value < 0.005 ? "<0.01" : fmt::format("{:.{}f}", *value, *value < 0.995 ? 2 : 1);
}

model::WaitKind main_wait_kind(const CallSet& calls) {
  for (const auto& [wait, ns] : calls.ranked_waits()) {
    if (wait.activity != model::Activity::kRunqueue) return model::kind_of(wait);
  }
  return model::WaitKind::kOther;
}

}  // namespace readlat::render
