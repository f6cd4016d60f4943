#include <algorithm>

#include "base/strings.h"
#include "base/units.h"
#include "model/latency/loss_causes.h"
#include "model/merge.h"
#include "render/diff.h"
#include "render/formats.h"
#include "render/html/document.h"
#include "render/html/parts.h"
#include "render/html/sections.h"

namespace readlat::render {
namespace {

using html::date_and_time;

std::string page_subject(const model::Runs& runs) {
  std::vector<std::string> subjects;
  if (runs.latency && runs.latency->top && !runs.latency->top->has_targets) {
    subjects.emplace_back("Who is being delayed");
  } else if (runs.latency) {
    auto targets = runs.latency->targets;
    // Of many targets only the first are named, so those with calls go there.
    std::ranges::stable_partition(
        targets, [&](const auto& target) { return !runs.latency->total(&target).empty(); });
    std::vector<std::string> names;
    for (const auto& target : targets) {
      if (std::ranges::count(names, target.name) == 0) names.push_back(target.name);
    }
    subjects.push_back("Latency of " + model::list_briefly(names));
  }
  if (!runs.counters.empty()) {
    subjects.push_back(runs.sources.size() > 1 ? "Counters"
                                               : "Counters of " + runs.counters[0].subject);
  }
  if (!runs.samples.empty()) {
    subjects.push_back(runs.samples.size() > 1
                           ? "Samples"
                           : "Samples of " + model::event_label(runs.samples[0].sampling));
  }
  if (!runs.events.empty()) subjects.emplace_back("Events");
  return join(subjects, " · ");
}

std::string page_header(const model::Runs& runs, const model::RunInfo& all) {
  return html::header(page_subject(runs),
                      {{model::hosts_of(runs.sources).size() > 1 ? "Hosts" : "Host", all.host},
                       {"Kernel", all.kernel},
                       {"Start", date_and_time(all.start_ms)},
                       {"Measured for", format_seconds(all.seconds)}});
}

std::string notes_section(const model::Runs& runs, bool saved) {
  auto notes = runs.latency ? html::latency_warnings(*runs.latency) : std::vector<std::string>();
  // A live run has this among its notes, with the limit.
  if (saved && runs.latency && runs.latency->overflowed_calls() > 0)
    notes.push_back(model::explain_overflow(*runs.latency));
  notes.insert(notes.end(), runs.notes.begin(), runs.notes.end());
  std::string items;
  for (const auto& note : notes)
    items += html::element("li", note.ends_with('.') ? note : note + '.');
  return items.empty() ? "" : "<ul class=\"notes\">" + items + "</ul>\n";
}

std::string sources_section(const std::vector<model::RunInfo>& sources) {
  if (sources.size() < 2) return "";
  html::Table table({"host", "kernel", "start"}, {"length"});
  for (const auto& run : sources) {
    table.add({html::text_cell(run.host), html::text_cell(run.kernel),
               html::text_cell(date_and_time(run.start_ms)),
               html::number_cell(run.seconds, format_seconds(run.seconds))});
  }
  return html::section("Runs", format_count(sources.size(), "run"), table.html());
}

/// One page that needs no other file and no network.
std::string html_page(const model::Runs& runs, bool saved) {
  const auto all = model::merge_info(runs.sources);
  std::string body = notes_section(runs, saved);
  if (runs.latency) body += html::latency_sections(*runs.latency, runs.heat_map);
  for (const auto& profile : runs.samples) body += html::samples_section(profile);
  for (const auto& report : runs.counters) body += html::counters_section(report);
  for (const auto& timeline : runs.counter_timelines)
    body += html::counter_charts_section(timeline);
  for (const auto& list : runs.events) body += html::events_section(list);
  body += sources_section(runs.sources);
  return html::document(page_subject(runs) + " on " + all.host, page_header(runs, all), body);
}

/// Writes the page when the total comes. Until then, its memory does not grow with time.
class HtmlWriter : public Writer {
 public:
  using Writer::Writer;

  void write(const model::LatencyReport& report) override {
    if (report.info.scope == model::Scope::kInterval) return live_.heat_map.add(report);
    live_.sources = {report.info};
    live_.latency = report;
    sink_(html_page(live_, false));
  }

  void write(const model::CounterReport& report) override {
    if (report.info.scope == model::Scope::kInterval) return counter_timeline_.add(report);
    write(model::Runs{
        .sources = {report.info}, .counters = {report}, .counter_timelines = {counter_timeline_}});
  }

  void write(const model::Profile& profile) override {
    write(model::Runs{.sources = {profile.info}, .samples = {profile}});
  }

  void write(const model::Runs& runs) override { sink_(html_page(runs, true)); }
  void write(const model::Comparison& comparison) override { sink_(diff_html(comparison)); }
  void note(const std::string& text) override { live_.notes.push_back(text); }

 private:
  model::Runs live_;
  model::CounterTimeline counter_timeline_;
};

}  // namespace

const MakeWriter kHtmlWriter = make_writer<HtmlWriter>;

}  // namespace readlat::render
