#include "render/words/top_command.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/escape.h"
#include "base/file.h"
#include "base/process.h"
#include "base/shell_word.h"
#include "base/strings.h"
#include "model/explain/call_set.h"
#include "render/words/waits.h"

namespace readlat::render {
namespace {

using model::Holdup;

constexpr const char* kNextDuration = "-d 10";

/// Undoes escape_name().
std::string name_bytes(std::string_view name) {
  std::string bytes;
  while (!name.empty()) {
    const auto code = name.starts_with("\\x") && name.size() >= 4
                          ? to_unsigned(name.substr(2, 2), 16)
                          : std::nullopt;
    bytes += code ? static_cast<char>(*code) : name.front();
    name.remove_prefix(code ? 4 : (name.starts_with("\\\\") ? 2 : 1));
  }
  return bytes;
}

std::string option_with_name(const char* option, const std::string& name) {
  return option + ((name.starts_with('-') ? "=" : " ") + shell_word(name_bytes(name)));
}

/// A saved run can be of another machine, or so old that the pid is another program's by now.
bool still_runs(int64_t pid, const std::optional<std::string>& program,
                const model::RunInfo& info) {
  if (read_setting("/proc/sys/kernel/hostname") != info.host) return false;
  const auto process = static_cast<pid_t>(pid);
  if (process != pid || !process_is_alive(process)) return false;
  return !program || std::ranges::any_of(threads_of(process), [&](pid_t tid) {
    return try_read_file(fmt::format("/proc/{}/comm", tid)) == name_bytes(*program) + '\n';
  });
}

std::string what_to_time(const model::TopLine& line, const model::TopRun& run, Holdup holdup) {
  if (line.target.name == model::kRunqTarget) {
    uint64_t longest_ns = line.latency.empty() ? 0 : line.latency.max_ns;
    for (const auto& call : line.stuck) longest_ns = std::max(longest_ns, call.latency_ns);
    const bool has_long_waits = longest_ns >= 2 * model::kDelayLengthsNs[2];
    return fmt::format("--runq --slower-than {}", has_long_waits ? "10ms" : "1ms");
  }
  // Timing handle_mm_fault would tell more, but not every kernel can. This shows the code.
  if (line.target.name == model::kFaultTarget)
    return holdup == Holdup::kDisk ? "sample -e major-faults -c 1" : "sample -e page-faults";
  if (!run.target_options.empty()) return run.target_options + " --explain";
  const char* option = line.target.backend == "tracepoint" ? "--syscall" : "--func";
  return option_with_name(model::is_span(line.target) ? "--span" : option, line.target.name) +
         " --explain";
}

}  // namespace

std::optional<std::string> top_key(const model::TopLine& line, const model::Ranking& ranking,
                                   std::string_view title) {
  const auto position =
      static_cast<size_t>(std::ranges::find(ranking.by, title) - ranking.by.begin());
  return position < line.key.size() ? model::key_text(line.key[position]) : std::nullopt;
}

std::optional<std::string> top_program(const model::TopLine& line, const model::Ranking& ranking) {
  const auto program = top_key(line, ranking, "program");
  return program ? program : top_key(line, ranking, "comm");
}

bool is_mostly_stuck(const model::TopLine& line) {
  uint64_t ns = 0;
  for (const auto& call : line.stuck) ns += call.lost_ns.value_or(0);
  return !line.stuck.empty() && model::ratio(ns, line.lost_ns()) >= kNearlyAll;
}

std::string top_command(const model::TopLine& line, const model::Ranking& ranking,
                        const model::LatencyReport& report, const model::Blame& blame,
                        std::optional<int64_t> victim) {
  const model::TopRun run = report.top.value_or(model::TopRun());
  const Holdup holdup = blame.holdup;
  // A call that is stuck already is seen by no later run but one of top. A wait for a CPU comes
  // again, and so do the calls of a command that is run again.
  const bool needs_top =
      is_mostly_stuck(line) && line.target.name != model::kRunqTarget && !run.had_command;
  if (const auto& holder = blame.culprit;
      needs_top && holder && holder->pid && still_runs(*holder->pid, holder->name, report.info))
    return fmt::format("readlat top -p {} --children {}", *holder->pid, kNextDuration);
  // A disk is slow for everyone, and it may be another program that keeps it busy.
  if (!needs_top && (holdup == Holdup::kDirtyPages ||
                     (holdup == Holdup::kDisk && line.target.name != model::kFaultTarget)))
    return fmt::format("readlat --disk --queued --by device,comm {}", kNextDuration);

  std::vector<std::string> words{"readlat", needs_top ? "top" : what_to_time(line, run, holdup)};
  // Without a duration, top is the live view, in which Enter shows the stack.
  const auto ending =
      needs_top ? "" : fmt::format(" {}", run.had_command ? "-- COMMAND" : kNextDuration);
  const auto program = top_program(line, ranking);
  if (!run.had_command && victim && still_runs(*victim, program, report.info))
    return fmt::format("{} -p {}{}", join(words, " "), *victim, ending);

  std::string whom;
  if (program) {
    whom = option_with_name("--comm", *program);
  } else if (const auto container = top_key(line, ranking, "container")) {
    if (!container->starts_with('(')) whom = option_with_name("--container", *container);
  }
  const bool is_given = (' ' + run.whom_options + ' ').find(' ' + whom + ' ') != std::string::npos;
  if (!whom.empty() && !is_given) words.push_back(whom);
  if (!run.whom_options.empty()) words.push_back(run.whom_options);
  return escape_controls(join(words, " ") + ending);
}

}  // namespace readlat::render
