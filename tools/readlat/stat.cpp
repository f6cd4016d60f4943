#include <fmt/core.h>

#include <algorithm>

#include "base/console.h"
#include "base/output.h"
#include "base/strings.h"
#include "commands.h"
#include "counting/counters.h"
#include "counting/descendant_watch.h"
#include "model/names.h"
#include "model/units.h"
#include "render/counters.h"
#include "render/html_page.h"
#include "stat_options.h"

namespace readlat::cli {
namespace {

std::string render_report(const model::CounterReport& report, const StatOptions& options) {
  if (options.output.format == "json") return render::counters_json(report);
  if (options.output.format == "text") return render::counters_text(report, options.time_of_day);
  if (options.output.format == "html") {
    if (report.info.scope == model::Scope::kInterval) return {};
    return render::html_page({.sources = {report.info}, .counters = {report}});
  }
  // As in perf, lines with a time are not followed by a total, which would have other fields.
  if (options.timing.interval && report.info.scope == model::Scope::kTotal) return {};
  return render::counters_fields(report, options.separator);
}

void explain_reach(const counting::Plan& plan, const StatOptions& options) {
  const Whom& whom = options.whom;
  if (whom.follows_command() && !whom.cpus.empty()) {
    notice("only the command is counted on these CPUs; add -a to count everything on them");
  }
  std::vector<std::string> wide;
  for (const auto& planned : plan.events) {
    if (planned.event.machine_wide()) wide.push_back(planned.event.name);
  }
  if (!wide.empty() && (whom.by_id() || !whom.cgroups.empty() || options.per_cgroup)) {
    notice(join_words(wide) + " can be counted only for whole sockets, whoever runs there");
  }
}

std::vector<counting::Subject> cpu_subjects(const StatOptions& options) {
  if (options.per_cgroup || !options.whom.cgroups.empty()) {
    return counting::cgroup_subjects(options.whom.cgroups, options.per_cgroup);
  }
  return std::vector<counting::Subject>(1);
}

int measure(const StatOptions& options, const counting::Plan& plan, const Inherited& inherited) {
  const Whom& whom = options.whom;
  Output output(options.output.path);
  Run run(whom, options.timing, inherited,
          {.stdout_to_stderr = output.is_stdout() && options.output.format != "text"});
  run.watch_output(output);
  auto subjects = whom.by_id() ? std::vector<counting::Subject>() : cpu_subjects(options);
  const auto counters = whom.by_id() ? counting::Counters::for_tasks(plan, whom, run.command_pid())
                                     : counting::Counters(plan, subjects);
  if (!options.per_cgroup) subjects.clear();
  for (const auto& text : counters.notices()) notice(text);
  if (const auto text = LeftOutDescendants(whom).notice_at_start()) notice(*text);
  std::optional<counting::DescendantWatch> descendants;
  if (whom.follows_command() || whom.follows_children()) {
    descendants.emplace(counting::task_subjects(whom, run.command_pid()));
    run.watch_descendants([&descendants] { return descendants->any_alive(); });
  }

  counting::RowMaker rows(plan, subjects);
  const auto subject = model::escape_name(describe_whom(whom));
  double elapsed = 0;
  const auto write = [&](const model::RunInfo& info, std::vector<model::CounterRow> list) {
    elapsed = info.scope == model::Scope::kTotal ? info.seconds : elapsed + info.seconds;
    const model::CounterReport report{info, subject, elapsed, std::move(list)};
    if (!output.write(render_report(report, options))) run.abandon();
  };

  counters.start();
  say(fmt::format("Tracing {}: counting {}.", subject,
                  model::format_count(plan.events.size(), "event")));
  run.start();
  while (run.wait() != Run::Event::kEnd) {
    const auto info = run.close_interval();
    write(info, rows.interval(counters.read()));
  }
  counters.stop();
  const auto last = counters.read();
  if (options.timing.interval) write(run.close_interval(), rows.interval(last));
  write(run.total(), rows.total(last));
  for (const auto& path : counting::cgroups_made_since(subjects)) {
    notice(
        fmt::format("cgroup {} was made during the run, so it counts in its parent's row", path));
  }
  return run.finish();
}

}  // namespace

int stat_command(const Arguments& arguments, const Inherited& inherited) {
  auto options = parse_stat_options(arguments);
  if (!options) return 0;
  const counting::Request request{.sets = options->sets,
                                  .cpus = options->whom.cpus,
                                  .by_task = options->whom.by_id(),
                                  .per_cpu = options->per_cpu};
  std::ranges::for_each(settle_whom(options->whom), notice);
  const auto plan = counting::make_plan(request, events::Catalogue(options->counterinfo),
                                        counting::read_topology());
  for (const auto& text : plan.notices) notice(text);
  explain_reach(plan, *options);
  return measure(*options, plan, inherited);
}

}  // namespace readlat::cli
