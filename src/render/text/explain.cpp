#include "render/text/explain.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/escape.h"
#include "base/units.h"
#include "render/text/table.h"
#include "render/words/labels.h"
#include "render/words/phrases.h"

namespace readlat::render {
namespace {

using model::CallSet;
using model::Explanation;
using model::ratio;

constexpr size_t kLineWidth = 100;
constexpr size_t kMaxStacks = 4;
/// A wait with less of the time is not shown.
constexpr double kLeastWaitShare = 0.02;

/// A long C++ name without what is between its angle brackets.
std::string abridged(const std::string& frame) {
  constexpr size_t kLongName = 40;
  if (frame.size() <= kLongName || frame.find("operator") != std::string::npos) return frame;
  std::string name;
  int depth = 0;
  for (const char letter : frame) {
    if (letter == '>' && --depth == 0) name += "...";
    if (depth == 0) name += letter;
    if (letter == '<') ++depth;
  }
  return depth == 0 ? name : frame;
}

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

std::string frame_lines(const char* label, const std::vector<std::string>& frames, size_t indent) {
  if (frames.empty()) return "";
  constexpr size_t kMaxLines = 2;
  const std::string margin(indent, ' ');
  std::string text;
  std::string line = fmt::format("{}{:<8}{}", margin, label, frames.front());
  for (size_t i = 1, lines = 1; i < frames.size(); ++i) {
    if (count_characters(line + " < " + frames[i] + " ...") > kLineWidth) {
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

std::string humps_table(const Explanation& it) {
  if (it.humps.size() < 2) return "";
  Table table({{"hump", kLeft}, {"calls"}, {"total"}, {"mostly", kLeft}});
  for (const auto& hump : it.humps) {
    table.add({range_phrase(hump), format_count(hump.count), format_ns(hump.total_ns()),
               hump_phrase(hump, it.typical)});
  }
  return '\n' + table.text();
}

/// Waits that read alike, the longest first.
struct WaitGroup {
  uint64_t ns = 0;
  std::vector<std::pair<model::Wait, uint64_t>> waits;
};

/// A thread is preempted just anywhere, so only who had the CPU tells these waits apart.
std::string holders_line(const WaitGroup& group, uint64_t all_ns) {
  constexpr size_t kMaxHolders = 3;
  if (ratio(group.waits.front().second, group.ns) >= 0.95)
    return wait_phrase(group.waits.front().first) + '\n';
  std::string text = "waiting for a CPU held by";
  for (size_t i = 0; i < std::min(kMaxHolders, group.waits.size()); ++i) {
    const auto& [wait, ns] = group.waits[i];
    text += fmt::format("{} {} ({})", i > 0 ? "," : "", wait.waker.name,
                        format_share(ratio(ns, all_ns)));
  }
  return text + (group.waits.size() > kMaxHolders ? " and others\n" : "\n");
}

std::string sleep_lines(const WaitGroup& group, uint64_t all_ns) {
  constexpr size_t kIndent = 8;
  const auto& [longest, longest_ns] = group.waits.front();
  std::string text = wait_phrase(longest) + '\n';
  if (ratio(longest_ns, group.ns) >= 0.9) return text + stack_lines(longest, kIndent);
  for (const auto& [wait, ns] : group.waits) {
    if (wait != longest && ratio(ns, group.ns) < 0.25) break;
    text += fmt::format("{:{}}{} in this stack, of {}:\n{}", "", kIndent,
                        format_share(ratio(ns, all_ns)), group.waits.size(),
                        stack_lines(wait, kIndent));
  }
  return text;
}

std::string waits_text(const Explanation& it) {
  const auto is_queued = [](const model::Wait& wait) {
    return wait.activity == model::Activity::kRunqueue;
  };
  std::map<std::string, WaitGroup> by_phrase;
  for (const auto& [wait, ns] : it.subject().ranked_waits()) {
    auto& group = by_phrase[is_queued(wait) ? "" : wait_phrase(wait)];
    group.ns += ns;
    group.waits.emplace_back(wait, ns);
  }
  std::vector<WaitGroup> groups;
  groups.reserve(by_phrase.size());
  for (auto& [phrase, group] : by_phrase) groups.push_back(std::move(group));
  std::ranges::stable_sort(groups, std::greater(), &WaitGroup::ns);
  groups.resize(std::min(groups.size(), kMaxStacks));

  const uint64_t all_ns = it.subject().total_ns();
  std::string text;
  for (const auto& group : groups) {
    if (ratio(group.ns, all_ns) < kLeastWaitShare) break;
    text += fmt::format("{:>6}  {}", format_share(ratio(group.ns, all_ns)),
                        is_queued(group.waits.front().first) ? holders_line(group, all_ns)
                                                             : sleep_lines(group, all_ns));
  }
  if (text.empty()) return "";
  return (&it.subject() == &it.tail ? "\nWhere the tail waited, as a share of its time:\n"
                                    : "\nWhere the calls waited, as a share of their time:\n") +
         text;
}

}  // namespace

std::string wrapped(const std::string& text, size_t indent) {
  std::string lines;
  std::string line;
  for (size_t at = 0; at < text.size();) {
    const size_t end = std::min(text.find(' ', at), text.size());
    const auto word = text.substr(at, end - at);
    if (!line.empty() && indent + count_characters(line + ' ' + word) > kLineWidth) {
      lines += std::string(indent, ' ') + line + '\n';
      line.clear();
    }
    line += (line.empty() ? "" : " ") + word;
    at = end + 1;
  }
  return lines + std::string(indent, ' ') + line + '\n';
}

std::string stack_lines(const model::Wait& wait, size_t indent) {
  return frame_lines("kernel", model::kernel_path(wait), indent) +
         frame_lines("user", condensed(model::user_path(wait)), indent);
}

std::string evidence_text(const Explanation& explanation) {
  if (explanation.all.count == 0) return "";
  return comparison(explanation) + waits_text(explanation) + humps_table(explanation);
}

}  // namespace readlat::render
