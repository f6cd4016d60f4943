#include "tracing.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/strings.h"
#include "base/units.h"
#include "trace/advice.h"

namespace readlat::cli {
namespace {

std::string tracing_line(const trace::Tracer& tracer, const Timing& timing) {
  std::vector<std::string> names;
  for (const auto& target : tracer.targets()) names.push_back(target.name);
  constexpr size_t kMaxNames = 4;
  const TaskFilter& tasks = tracer.request().tasks;
  std::string until = tasks.command.empty() ? ". Ctrl-C ends." : ".";
  if (timing.duration)
    until = " for " + format_ns(static_cast<uint64_t>(timing.duration->count())) + ".";
  auto what = names.size() > kMaxNames ? format_count(names.size(), "target") : join_words(names);
  if (tracer.request().survey) what = "system calls, page faults and CPU waits";
  return fmt::format("Tracing {} in {}{}", what, describe_tasks(tasks), until);
}

}  // namespace

Tracing::Tracing(const trace::Request& request, const Timing& timing, const Inherited& inherited,
                 ReportWriter& writer, int instead_of_terminal)
    : request_(request), writer_(writer) {
  tracer_.emplace(request, [this](const char* step, size_t done, size_t all) {
    constexpr size_t kWorthShowing = 16;
    if (all > kWorthShowing) progress_.show(fmt::format("{}: {} of {}", step, done, all));
  });
  run_.emplace(tracer_->request().tasks, timing, inherited,
               Child::Options{.stdout_to_stderr = writer.needs_stdout_alone(),
                              .instead_of_terminal = instead_of_terminal,
                              .before_exec = [this](pid_t pid) { tracer_->admit_command(pid); }});
  run_->watch_output(writer.output());
  run_->watch_descendants([this] { return tracer_->any_chosen_alive(); });
  tracer_->start(run_->command_pid());
  progress_.clear();
  for (const auto& text : tracer_->notices()) {
    notice(text);
    writer.note(text);
  }
  say(tracing_line(*tracer_, timing));
  run_->start();
}

int Tracing::finish(const model::LatencyReport& total,
                    const std::vector<std::string>& more_notices) {
  const auto warnings = trace::warnings_for(total, request_);
  auto notices = tracer_->closing_notices(total);
  notices.insert(notices.end(), more_notices.begin(), more_notices.end());
  for (const auto& text : warnings) writer_.note(text);
  for (const auto& text : notices) writer_.note(text);
  writer_.leave_room_for(warnings);
  writer_.leave_room_for(notices);
  if (!run_->abandoned() && !writer_.write(total)) run_->abandon();
  if (!run_->abandoned()) {
    std::ranges::for_each(warnings, warn);
    std::ranges::for_each(notices, notice);
  }
  tracer_.reset();
  progress_.clear();

  const int status = run_->finish();
  if (const auto failure = trace::strict_failure(total); failure && request_.strict)
    throw Error("--strict: " + *failure);
  return status;
}

}  // namespace readlat::cli
