#include <fmt/core.h>

#include <algorithm>

#include "base/console.h"
#include "base/strings.h"
#include "commands.h"
#include "model/counters/mean.h"
#include "stat_measurement.h"

namespace readlat::cli {
namespace {

void explain_reach(const counting::Plan& plan, const StatOptions& options) {
  const TaskFilter& tasks = options.tasks;
  if (tasks.follows_command() && !tasks.cpus.empty()) {
    notice("only the command is counted on these CPUs; add -a to count everything on them");
  }
  std::vector<std::string> wide;
  for (const auto& planned : plan.events) {
    if (planned.event.machine_wide()) wide.push_back(planned.event.name);
  }
  if (!wide.empty() && (tasks.by_id() || !tasks.cgroups.empty() || options.per_cgroup)) {
    notice(join_words(wide) + " can be counted only for whole sockets, whoever runs there");
  }
}

int measure(const StatOptions& options, const counting::Plan& plan, const Inherited& inherited) {
  ReportWriter writer(options.output, options.style);
  std::vector<model::CounterReport> totals;
  int first_failure = 0;
  size_t failures = 0;
  for (;;) {
    Run run(options.tasks, options.timing, inherited,
            {.stdout_to_stderr = writer.needs_stdout_alone()});
    run.watch_output(writer.output());
    Measurement measurement(options, plan, run);
    auto total = measurement.count(writer, totals.empty());
    // A run that a signal cut short would lower the means.
    if (run.signalled() && totals.empty() && options.repeats != 1)
      warn("a signal cut the first run short, so these are its figures, and not means");
    if (!run.signalled() || totals.empty()) totals.push_back(std::move(total));
    const auto is_last = [&] {
      return totals.size() == options.repeats || run.signalled() || run.abandoned();
    };
    const auto write = [&] {
      if (!writer.write(model::mean_of(totals))) run.abandon();
      measurement.remark_on_new_cgroups();
    };
    const bool written = is_last();
    if (written) write();
    const int status = run.finish();
    if (first_failure == 0) first_failure = status;
    failures += status != 0 && !run.signalled() ? 1 : 0;
    if (!is_last()) continue;
    if (failures > 0 && totals.size() > 1) {
      warn(fmt::format("the command failed in {} of {} runs, and those count in the means",
                       failures, totals.size()));
    }
    if (!written) write();  // The signal came while finish() waited for the command.
    return first_failure;
  }
}

}  // namespace

int stat_command(const Arguments& arguments, const Inherited& inherited) {
  auto options = parse_stat_options(arguments);
  if (!options) return 0;
  const counting::Request request{.sets = options->sets,
                                  .cpus = options->tasks.cpus,
                                  .by_task = options->tasks.by_id(),
                                  .per_cpu = options->per_cpu};
  std::ranges::for_each(settle_tasks(options->tasks), notice);
  const auto plan = counting::make_plan(request, events::Catalogue(options->counterinfo),
                                        counting::read_topology());
  for (const auto& text : plan.notices) notice(text);
  explain_reach(plan, *options);
  return measure(*options, plan, inherited);
}

}  // namespace readlat::cli
