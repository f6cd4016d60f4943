#include <unistd.h>

#include <array>

#include "base/units.h"
#include "commands.h"
#include "top_live.h"
#include "top_options.h"
#include "view/screen.h"

namespace readlat::cli {
namespace {

constexpr std::chrono::seconds kTopInterval(1);
/// The length of a report that nothing else would end.
constexpr std::chrono::seconds kUsualReport(5);

/// Whether to show the live view. If not, it sees to it that the run has an end.
bool choose_live_view(TopOptions& options) {
  if (!options.wants_report && isatty(STDOUT_FILENO) != 0) {
    const auto obstacle = view::screen_obstacle();
    if (!obstacle) return true;
    notice("there is no live view, since " + *obstacle + '.');
  }
  if (!options.timing.duration && options.request.tasks.command.empty()) {
    options.timing.duration = kUsualReport;
    notice("this is one report, of " + std::to_string(kUsualReport.count()) +
           " s. -d sets another length.");
  }
  return false;
}

void record_quietly(Tracing& tracing, TopRecorder& recorder, bool show_progress) {
  Run& run = tracing.run();
  const std::array events{tracing.tracer().events_fd()};
  for (Run::Event event; (event = run.wait(events)) != Run::Event::kEnd;) {
    tracing.tracer().take_slow_calls();
    if (event != Run::Event::kInterval) continue;
    recorder.take_interval();
    recorder.take_news();
    if (show_progress) tracing.progress().show(format_seconds(run.total().seconds));
  }
  tracing.progress().clear();
}

}  // namespace

int top_command(const Arguments& arguments, const Inherited& inherited) {
  TopOptions options;
  if (!parse_top_options(arguments, options)) return 0;
  ReportWriter writer(options.output, options.style);
  const bool is_live = choose_live_view(options);
  const bool has_command = !options.request.tasks.command.empty();
  options.timing.interval = kTopInterval;
  std::optional<CommandLog> log;
  if (is_live && has_command) log.emplace();

  Tracing tracing(options.request, options.timing, inherited, writer, log ? log->writing_fd() : -1);
  TopRecorder recorder(tracing, options.run);
  if (is_live) {
    show_live(tracing, recorder, log ? &*log : nullptr);
  } else {
    // A command's own output would run into the progress line.
    record_quietly(tracing, recorder, !has_command);
  }
  const auto total = recorder.stop();
  if (log) log->relay();
  const int status = tracing.finish(total, recorder.notices());
  if (log) log->relay();
  return status;
}

}  // namespace readlat::cli
