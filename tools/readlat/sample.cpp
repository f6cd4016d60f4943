#include <fmt/core.h>
#include <unistd.h>

#include "base/console.h"
#include "base/error.h"
#include "base/escape.h"
#include "base/strings.h"
#include "base/units.h"
#include "commands.h"
#include "kernel/selection.h"
#include "render/profile.h"
#include "report_writer.h"
#include "sample/sampler.h"
#include "sample_options.h"

namespace readlat::cli {
namespace {

int list_plugins(const std::string& named) {
  const auto plugins = named.empty()
                           ? sample::list_plugins()
                           : std::vector{sample::describe_plugin(sample::PluginFile::load(named))};
  std::string text;
  for (const auto& [path, summary, details] : plugins) {
    const size_t slash = path.rfind('/');
    text +=
        escape_controls(fmt::format("{} (in {})", path.substr(slash + 1), path.substr(0, slash)));
    const std::string description = summary + "\n" + details;
    for (const auto line : split(description, '\n')) {
      if (!trim(line).empty()) text += "\n    " + escape_controls(line);
    }
    text += "\n";
  }
  if (plugins.empty()) notice("no plug-in is in " + join_words(sample::plugin_folders(), "or"));
  Output().write(text);
  return 0;
}

void announce(const model::Sampling& sampling, const SampleRequest& request) {
  const auto& tasks = request.sampling.tasks;
  const bool endless = tasks.command.empty() && !request.timing.duration;
  say(fmt::format("Tracing {}{} {}{} for {}{}", model::event_label(sampling),
                  sampling.during ? "," : "",
                  sampling.frequency ? fmt::format("at {} Hz", format_count(*sampling.frequency))
                                     : "with period " + format_count(sampling.period.value_or(0)),
                  sampling.precision ? fmt::format(", precise_ip {},", *sampling.precision) : "",
                  describe_tasks(tasks), endless ? ". Ctrl-C ends it." : ""));
}

void warn_of_undecided(const model::SampleLedger& ledger) {
  if (ledger.undecided_no_room != 0) {
    warn(fmt::format("{} could not be held until their calls ended. Sample less often.",
                     format_count(ledger.undecided_no_room, "sample")));
  }
  if (ledger.calls_skipped != 0) {
    warn(
        fmt::format("{} ended faster than they could be read, so their samples are missing. Raise "
                    "--slower-than, or sample less often.",
                    format_count(ledger.calls_skipped, "slow call")));
  }
  if (model::too_many_missing(ledger.calls_lost, ledger.calls)) {
    warn(
        fmt::format("{} of {} were lost, so their samples are missing. Timing the same target with "
                    "readlat --func or --syscall says why.",
                    format_count(ledger.calls_lost), format_count(ledger.calls, "call")));
  }
  if (ledger.unprobed_processes != 0) {
    warn(
        fmt::format("the samples of the command's descendants ({}) were filtered out: other "
                    "programs use the probed file, so it was probed in the command's own process "
                    "only. --everywhere probes it in all, and slows them all.",
                    format_count(ledger.unprobed_processes)));
  }
}

void warn_of_gaps(const model::Profile& profile, const sample::Options& options) {
  const auto& ledger = profile.ledger;
  const uint64_t recorded = model::total_of(profile).count;
  const uint64_t taken = model::count_taken(profile);
  if (ledger.lost != 0) {
    warn(
        fmt::format("{} of {} came faster than they could be read, and were lost. Sample less "
                    "often, or use a larger --buffer-size, a smaller --stack-size or --unwind fp.",
                    format_count(ledger.lost), format_count(taken, "sample")));
  }
  if (ledger.throttles != 0) {
    warn(
        fmt::format("the kernel throttled the event {}, so busy code has too few samples. Sample "
                    "less often, or raise kernel.perf_event_max_sample_rate.",
                    format_count(ledger.throttles, "time")));
  }
  if (ledger.shared_counter()) {
    warn(
        fmt::format("other events took turns with this one on the processor's counters, so it was "
                    "sampled for only {} of the time. Stop other uses of perf, or pin it with :D.",
                    format_share(ledger.share_running())));
  }
  if (ledger.lost_records != 0) {
    warn(
        fmt::format("{} of new processes and mappings were lost, so some names may be missing or "
                    "wrong.",
                    format_count(ledger.lost_records, "record")));
  }
  if (const uint64_t truncated = model::count_truncated(profile); truncated > recorded / 10) {
    notice(fmt::format("{} of {} are truncated; {}", format_count(truncated),
                       format_count(recorded, "stack"),
                       options.returns != userfunc::Returns::kInstructions
                           ? "a trampoline hides the callers of --during's function, and --returns "
                             "instructions does not"
                       : profile.sampling.unwind == "fp"
                           ? "--unwind auto also gets through code without frame pointers"
                           : "deep ones need a larger --stack-size, up to 63K"));
  }
  warn_of_undecided(ledger);
}

/// Why --strict fails; empty if it does not.
std::string strict_failure(const model::Profile& profile, const sample::Sampler::Closing& closing) {
  const auto& ledger = profile.ledger;
  if (closing.missed_births > 0) return "some descendants may not have been sampled";
  if (ledger.unprobed_processes != 0) return "some of the command's descendants were not probed";
  if (!profile.info.missed_cpus.empty()) return model::describe_missed_cpus(profile.info);
  if (ledger.shared_counter()) return "the event had no counter for over 1% of the time";
  if (closing.missed_overflows) return "the event gave far fewer samples than it should";
  if (!model::too_many_missing(ledger.lost + ledger.undecided(), model::count_taken(profile)))
    return {};
  return fmt::format("over 1% of the samples were lost{}",
                     profile.sampling.during ? " or undecided" : "");
}

/// Only its samples tell whether a precise event has addresses.
void check_addresses(const model::Profile& profile, const sample::Plan& plan) {
  const auto data = model::key_index(profile, "data");
  const auto has_address = [&](const model::StackRow& row) {
    return row.stack.key[*data] != sample::kNoAddress;
  };
  // Some of any thousand instructions miss, unless the kernel does not say which.
  if (plan.keeps_only_misses && profile.rows.empty() && profile.ledger.filtered >= 1000) {
    warn("no sample was kept. IBS tells which instructions missed only from Linux 6.1.");
  }
  if (!data || profile.rows.empty() || std::ranges::any_of(profile.rows, has_address)) return;
  throw Error(
      fmt::format("no sample of {} had an address of data", plan.event.name),
      "Use -e cache-misses, which takes the processor's precise load event, or -e page-faults.");
}

void read_until_end(Run& run, sample::Sampler& sampler, ReportWriter& writer) {
  // A quiet event may take long to fill a ring, and a script should not lag behind.
  constexpr std::chrono::milliseconds kLongestWait(200);
  while (run.wait(sampler.ring_fds(), kLongestWait) != Run::Event::kEnd) {
    sampler.read();
    if (!writer.flush()) run.abandon();
  }
}

}  // namespace

int sample_command(const Arguments& arguments, const Inherited& inherited) {
  auto request = parse_sample_request(arguments);
  if (!request) return 0;
  const auto& options = request->sampling;
  if (request->list_plugins) return list_plugins(options.plugin);
  std::ranges::for_each(settle_tasks(request->sampling.tasks), notice);
  const auto plan = sample::make_plan(options, events::Catalogue(options.counterinfo));
  const auto& format = *request->output.format;
  ReportWriter writer(request->output, {.top = request->top});
  // Whatever a plug-in prints must not get into results that a program will read.
  if (writer.needs_stdout_alone() && !options.plugin.empty()) dup2(STDERR_FILENO, STDOUT_FILENO);

  sample::Pipeline::Watcher watcher;
  if (format.has(render::kEachSample))
    watcher = [&](const auto& line) { writer.add(plan.sampling, line); };
  sample::Sampler sampler(options, plan, watcher);
  Run run(options.tasks, request->timing, inherited,
          {.stdout_to_stderr = writer.needs_stdout_alone(),
           .before_exec = [&](pid_t pid) { sampler.admit_command(pid); }});
  run.watch_output(writer.output());
  run.watch_descendants([&sampler] { return sampler.any_chosen_alive(); });
  sampler.start(run.command_pid());
  for (const auto& text : sampler.notices()) notice(text);
  announce(sampler.sampling(), *request);
  writer.add(sampler.sampling());
  run.start();
  read_until_end(run, sampler, writer);

  const auto profile = sampler.finish(run.total());
  if (run.abandoned() || !writer.write(profile)) {
    run.abandon();
    return run.finish();
  }
  if (format.has(render::kFiguresOnly)) say(render::profile_ledger(profile));
  warn_of_gaps(profile, options);
  const auto& closing = sampler.closing();
  if (closing.missed_births > 0) warn(kernel::describe_missed_births(closing.missed_births));
  std::ranges::for_each(closing.warnings, warn);
  std::ranges::for_each(closing.notices, notice);
  const int status = run.finish();
  check_addresses(profile, plan);
  if (const auto why = strict_failure(profile, closing); options.strict && !why.empty()) {
    throw Error("--strict: " + why);
  }
  return status;
}

}  // namespace readlat::cli
