#include "render/text/calls.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <tuple>

#include "base/units.h"
#include "model/explain/idle.h"
#include "render/text/call_lines.h"
#include "render/text/explain.h"
#include "render/words/phrases.h"

namespace readlat::render {
namespace {

constexpr size_t kDetailIndent = 4;
constexpr size_t kRunningIndent = 8;
constexpr size_t kMaxRunning = 10;

/// What --explain or --runq knows of a call, under its line. `last` is the wait shown before.
std::string call_details(const model::Call& call, bool idle, const model::Wait* last,
                         size_t width) {
  std::string text;
  if (call.split)
    text = wrapped((idle ? "idle: " : "") + split_phrase(*call.split), kDetailIndent, width);
  if (!call.wait) return text;
  const bool repeated = last != nullptr && last->frames == call.wait->frames;
  text += wrapped(fmt::format("{}{}{}", call.split ? "longest wait: " : "", wait_phrase(*call.wait),
                              repeated && !last->frames.empty() ? " (the same stack)" : ""),
                  kDetailIndent, width);
  return repeated ? text : text + stack_lines(*call.wait, kDetailIndent, width);
}

struct Alike {
  const model::Call* oldest = nullptr;
  uint64_t count = 0;
};

std::vector<Alike> alike_calls(const std::vector<model::Call>& calls) {
  const auto traits = [](const model::Call& call) {
    return std::tie(call.target, call.comm, call.file, call.wait);
  };
  std::vector<Alike> groups;
  for (const auto& call : calls) {
    const auto group = std::ranges::find_if(
        groups, [&](const Alike& alike) { return traits(*alike.oldest) == traits(call); });
    ++(group == groups.end() ? groups.emplace_back(Alike{&call}) : *group).count;
  }
  return groups;
}

}  // namespace

std::string slowest_text(const model::LatencyReport& report,
                         const model::TargetExplanations& explained, size_t width) {
  if (report.slowest.empty()) return "";
  const auto is_idle = [&](const model::Call& call) {
    return model::is_idle(call, report.tail.idle);
  };
  const auto slowest = slowest_calls(report, explained);
  auto calls = slowest.calls;
  const size_t idle = std::ranges::stable_partition(calls, std::not_fn(is_idle)).size();
  std::string remark = fmt::format(" (the last {} idle)", idle == 1 ? "one" : format_count(idle));
  if (idle == calls.size()) remark = " (all idle)";
  const bool only_runq = std::ranges::all_of(
      calls, [](const model::Call& call) { return call.target.name == model::kRunqTarget; });
  CallLines lines({.width = width, .drops_empty = width != kAnyWidth || only_runq});
  for (const auto& call : calls) lines.add(call);
  std::string text =
      fmt::format("\n{}{}:\n{}", slowest.title, idle > 0 ? remark : "", lines.header());
  const model::Wait* last = nullptr;
  for (const auto& call : calls) {
    text += lines.line(call) + call_details(call, is_idle(call), last, width);
    if (call.wait) last = &*call.wait;
  }
  return text;
}

std::string running_text(const model::LatencyReport& report, size_t width) {
  if (report.running.empty()) return "";
  const auto is_idle = [&](const model::Call& call) {
    return model::is_idle(call, report.tail.idle);
  };
  auto groups = alike_calls(report.running);
  std::ranges::stable_partition(groups,
                                [&](const Alike& calls) { return !is_idle(*calls.oldest); });
  groups.resize(std::min(groups.size(), kMaxRunning));
  std::string text = report.ledger.in_flight_at_most ? "\nCalls that were not seen to return:\n"
                                                     : "\nCalls that have not returned:\n";
  uint64_t shown = 0;
  for (const auto& [call, count] : groups) {
    shown += count;
    auto words = process_name(*call) + " in " + short_name(call->target);
    if (call->file) words += " of " + file_words(*call->file);
    if (call->wait) words += (is_idle(*call) ? ", idle: " : ", ") + wait_phrase(*call->wait);
    if (count > 1) words += fmt::format(" (and {} like it)", format_count(count - 1));
    text += fmt::format("{:>6}  {}", format_ns(call->latency_ns),
                        hanging(words, kRunningIndent, width));
    if (call->wait) text += stack_lines(*call->wait, kRunningIndent, width);
  }
  if (report.ledger.in_flight <= shown) return text;
  return text + fmt::format("... and {} more\n", format_count(report.ledger.in_flight - shown));
}

}  // namespace readlat::render
