#include "render/text/explain.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/units.h"
#include "model/explain/locks.h"
#include "render/text/table.h"
#include "render/text/tree.h"
#include "render/words/labels.h"
#include "render/words/phrases.h"

namespace readlat::render {
namespace {

using model::CallSet;
using model::Explanation;
using model::ratio;

constexpr size_t kMaxStacks = 4;
constexpr size_t kMaxLocks = 5;
constexpr size_t kWaitIndent = 8;
/// A wait with less of the time is not shown.
constexpr double kLeastWaitShare = 0.02;

/// A run of frames that have no names, such as "libfoo.so+0x1a2b", is one, so that those with
/// names get the room.
std::vector<std::string> condensed(const std::vector<std::string>& frames) {
  const auto file_of = [](const std::string& frame) {
    const size_t offset = frame.rfind("+0x");
    return offset == std::string::npos ? "" : frame.substr(0, offset);
  };
  std::vector<std::string> shown;
  for (size_t first = 0, end = 1; first < frames.size(); first = end++) {
    const auto file = file_of(frames[first]);
    while (!file.empty() && end < frames.size() && file_of(frames[end]) == file) ++end;
    shown.push_back(end - first > 1 ? fmt::format("({} frames of {})", end - first, file)
                                    : abridged(frames[first]));
  }
  return shown;
}

std::string frame_lines(const char* label, const std::vector<std::string>& frames, size_t indent,
                        size_t width) {
  if (frames.empty()) return "";
  constexpr size_t kMaxLines = 2;
  const std::string margin(indent, ' ');
  std::string text;
  std::string line = fmt::format("{}{:<8}{}", margin, label, frames.front());
  for (size_t i = 1, lines = 1; i < frames.size(); ++i) {
    if (display_width(line + " < " + frames[i] + " ...") > std::min(width, kProseWidth)) {
      if (++lines > kMaxLines) return text + line + " ...\n";
      text += line + '\n';
      line = margin + "       ";
    }
    line += " < " + frames[i];
  }
  return text + line + '\n';
}

std::string comparison(const Explanation& it) {
  const bool with_tail = it.finding != model::Finding::kTooFewCalls && it.tail.count > 0;
  const CallSet& last = with_tail ? it.tail : it.all;
  Table table({{"per call", kLeft}, {"typical"}, {with_tail ? "tail" : "all"}, {""}});
  const auto add = [&](const std::string& label, auto cell, const std::string& share = "") {
    table.add({label, cell(it.typical), cell(last), share});
  };
  add("latency", [](const CallSet& calls) { return format_ns(calls.mean_ns()); });
  for (size_t i = 0; i < model::kActivities; ++i) {
    add(
        fmt::format("  {}", activity_label(static_cast<model::Activity>(i))),
        [i](const CallSet& calls) {
          const uint64_t ns = calls.per_call(calls.ns.at(i));
          return ns > 0 ? format_ns(ns) : (calls.ns.at(i) > 0 ? "<1ns" : "0");
        },
        last.ns.at(i) > 0 ? format_share(ratio(last.ns.at(i), last.total_ns())) : "");
  }
  add("context switches", [](const CallSet& calls) { return format_mean(calls.context_switches); });
  add("page faults", [](const CallSet& calls) { return format_mean(calls.page_faults); });
  for (const auto& counter : it.all.counters) {
    add(counter.first, [&](const CallSet& calls) {
      const auto found = calls.counters.find(counter.first);
      return found == calls.counters.end() ? "-" : format_mean(found->second);
    });
  }
  if (it.all.bytes_asked.value()) {
    add("bytes asked for", [](const CallSet& calls) {
      return calls.bytes_asked.value() ? format_bytes(*calls.bytes_asked.value()) : "-";
    });
  }
  return '\n' + table.text();
}

std::string humps_table(const Explanation& it, size_t width) {
  if (it.humps.size() < 2) return "";
  Table table({{"hump", kLeft}, {"calls"}, {"total"}, {"mostly", kLeft}});
  for (const auto& hump : it.humps) {
    table.add({range_phrase(hump), format_count(hump.count), format_ns(hump.total_ns()),
               hump_phrase(hump, it.typical)});
  }
  return '\n' + table.text(width);
}

/// Waits that read alike.
struct WaitGroup {
  uint64_t ns = 0;
  CallSet calls;
};

/// Adds up the waits for which `strip` gives the same, the longest first.
template <class Strip>
std::vector<std::pair<model::Wait, uint64_t>> joined(const WaitGroup& group, Strip strip) {
  CallSet sums;
  for (const auto& [wait, ns] : group.calls.waits) sums.waits[strip(wait)] += ns;
  return sums.ranked_waits();
}

/// A thread is preempted just anywhere, so only who had the CPU tells these waits apart.
std::string neighbours_words(const WaitGroup& group, uint64_t all_ns) {
  constexpr size_t kMaxNeighbours = 3;
  const auto neighbours = joined(group, [](const model::Wait& wait) {
    return model::Wait{.waker = {wait.waker.kind, wait.waker.name}, .cgroup = wait.cgroup};
  });
  if (ratio(neighbours.front().second, group.ns) >= 0.95)
    return wait_words(group.calls, model::Cause::kRunqueue, {}).what;
  std::string text = "waiting for a CPU held by";
  for (size_t i = 0; i < std::min(kMaxNeighbours, neighbours.size()); ++i) {
    const auto& [wait, ns] = neighbours[i];
    text += fmt::format("{} {}{} ({})", i > 0 ? "," : "",
                        wait.waker.kind == "idle" ? "the idle task" : wait.waker.name,
                        wait.cgroup ? " of " + cgroup_words(*wait.cgroup) : "",
                        format_share(ratio(ns, all_ns)));
  }
  return text + (neighbours.size() > kMaxNeighbours ? " and others" : "");
}

std::string sleep_lines(const WaitGroup& group, uint64_t all_ns, size_t width) {
  const auto words = wait_words(group.calls, model::Cause::kBlocked, {});
  std::string text = wrapped(words.what + words.held_by(), kWaitIndent, width).substr(kWaitIndent);
  const auto stacks = joined(group, [](const model::Wait& wait) {
    return model::Wait{.frames = wait.frames, .kernel_frames = wait.kernel_frames};
  });
  const bool several = ratio(stacks.front().second, group.ns) < 0.9;
  for (size_t i = 0; i < stacks.size(); ++i) {
    const auto& [stack, ns] = stacks[i];
    if (i > 0 && ratio(ns, group.ns) < 0.25) break;
    if (several) {
      text += fmt::format("{:{}}stack {} of {}, with {} of the time:\n", "", kWaitIndent, i + 1,
                          stacks.size(), format_share(ratio(ns, all_ns)));
    }
    text += stack_lines(stack, kWaitIndent, width);
  }
  const auto holder = condensed(joined(group, model::holder_stack)[0].first.frames);
  if (several && !holder.empty())
    text += fmt::format("{:{}}for all {} stacks:\n", "", kWaitIndent, stacks.size());
  return text + frame_lines("holder", holder, kWaitIndent, width);
}

std::string waits_text(const Explanation& it, size_t width) {
  std::map<std::string, WaitGroup> by_key;
  for (const auto& [wait, ns] : it.subject().waits) {
    const bool queued = wait.activity == model::Activity::kRunqueue && wait.waker.kind != "quota";
    auto& group = by_key[queued ? "" : wait_key(wait)];
    group.ns += ns;
    group.calls.waits[wait] = ns;
  }
  std::vector<WaitGroup> groups;
  groups.reserve(by_key.size());
  for (auto& [key, group] : by_key) groups.push_back(std::move(group));
  std::ranges::stable_sort(groups, std::greater(), &WaitGroup::ns);
  groups.resize(std::min(groups.size(), kMaxStacks));

  const uint64_t all_ns = it.subject().total_ns();
  std::string text;
  for (const auto& group : groups) {
    if (ratio(group.ns, all_ns) < kLeastWaitShare) break;
    const bool queued = group.calls.waits.begin()->first.activity == model::Activity::kRunqueue;
    text += fmt::format("{:>6}  {}", format_share(ratio(group.ns, all_ns)),
                        queued ? hanging(neighbours_words(group, all_ns), kWaitIndent, width)
                               : sleep_lines(group, all_ns, width));
  }
  if (text.empty()) return "";
  return (it.has_tail() ? "\nWhere the tail waited, as a share of its time:\n"
                        : "\nWhere the calls waited, as a share of their time:\n") +
         text;
}

std::string locks_table(const Explanation& it, size_t width) {
  auto locks = model::ranked_locks(it.subject());
  const uint64_t all_ns = it.subject().total_ns();
  if (locks.size() < 2 || ratio(locks.front().ns, all_ns) < kLeastWaitShare) return "";
  locks.resize(std::min(locks.size(), kMaxLocks));
  Table table({{"lock", kLeft},
               {it.has_tail() ? "the tail waited" : "the calls waited"},
               {"of the time"},
               {"held by", kLeft}});
  for (const auto& lock : locks) {
    const auto in_function = lock.held_in.empty() ? "" : " in " + abridged(lock.held_in);
    table.add({lock.name, format_ns(lock.ns), format_share(ratio(lock.ns, all_ns)),
               lock.holder ? task_words(lock.holder->task) + in_function : "-"});
  }
  return '\n' + table.text(width);
}

std::string values_table(const Explanation& it, size_t width) {
  if (it.standouts.size() < 2) return "";
  Table table({{"of the tail"}, {"of all calls"}, {"have", kLeft}});
  for (const auto& value : it.standouts) {
    const std::string about = value.estimated ? "~" : "";
    table.add({about + format_share(value.tail_share), about + format_share(value.share),
               value_words(value)});
  }
  return '\n' + table.text(width);
}

}  // namespace

std::string stack_lines(const model::Wait& wait, size_t indent, size_t width) {
  return frame_lines("kernel", model::kernel_path(wait), indent, width) +
         frame_lines("user", condensed(model::user_path(wait)), indent, width);
}

std::string evidence_text(const Explanation& explanation, size_t width) {
  if (explanation.all.count == 0) return "";
  const Explanation& it = explanation;
  const auto tree = tree_text(model::time_tree(it.subject(), it.subject_base(), it.target),
                              it.has_tail() ? "tail" : "all", width);
  return comparison(it) + (tree.empty() ? "" : '\n' + tree) + waits_text(it, width) +
         locks_table(it, width) + values_table(it, width) + humps_table(it, width);
}

}  // namespace readlat::render
