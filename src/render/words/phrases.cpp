#include "render/words/phrases.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/units.h"
#include "render/words/hot_code.h"
#include "render/words/labels.h"

namespace readlat::render {
namespace {

using model::CallSet;
using model::Cause;
using model::ratio;

/// A file with less of the time does not stand out enough to be named.
constexpr double kMainFileShare = 0.3;
/// Of fewer calls than this, a part is given as a count and not as a share.
constexpr uint64_t kFewestForShare = 20;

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

WaitWords cause_words(const CallSet& calls, Cause cause, const CallSet& base) {
  if (cause == Cause::kIrq) return {.what = "in interrupts"};
  if (cause != Cause::kOnCpu) return wait_words(calls, cause, base);
  const auto reclaim = reclaim_phrase(calls);
  return {.what = "on the CPU" + (reclaim.empty() ? work_phrase(calls, base) : reclaim)};
}

std::string cause_phrase(const CallSet& calls, Cause cause, const CallSet& base) {
  return cause_words(calls, cause, base).what;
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
  const bool maybe_more =
      calls.from_ns < model::kShortestWithFileNs && file->second.count < calls.count;
  return fmt::format("{}{} {} {}", maybe_more ? "at least " : "", who, verb,
                     file_words(file->first));
}

std::string hump_phrase(const CallSet& hump, const CallSet& typical) {
  const Cause cause = hump.causes_against({}).front();
  std::string text = cause_phrase(hump, cause, cause == Cause::kOnCpu ? typical : CallSet{});
  if (hump.is_simply_larger_than(typical)) {
    text = fmt::format("simply larger ({} each)", format_bytes(*hump.bytes_asked.value()));
  }
  if (hump.is_idle()) return "idle: " + text;
  const auto* file = main_file(hump);
  return file == nullptr ? text : text + "; " + file_words(file->first);
}

std::string range_phrase(const CallSet& calls) {
  if (calls.bands.empty()) return "";
  const auto mean_of = [](const CallSet::Amount& band) { return format_ns(band.ns / band.count); };
  const auto first = mean_of(calls.bands.begin()->second);
  const auto last = mean_of(calls.bands.rbegin()->second);
  return first == last ? first : first + " to " + last;
}

std::string value_words(const model::Standout& value) {
  return value.name + " = " + (value.name == "stack" ? short_stack(value.value) : value.value);
}

std::string portion(uint64_t part, uint64_t whole) {
  if (part == whole) return "all";
  return part == 1 || whole < kFewestForShare ? format_count(part)
                                              : format_share(ratio(part, whole));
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
