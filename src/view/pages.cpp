#include "view/pages.h"

#include <fmt/core.h>

#include "base/shell_word.h"
#include "base/strings.h"
#include "base/units.h"
#include "render/text/chart.h"
#include "render/words/labels.h"
#include "render/words/top.h"
#include "view/cells.h"

namespace readlat::view {
namespace {

constexpr std::string_view kHelp = R"(Up Down j k   select a line; also PgUp, PgDn, Home and End
Enter         open the line's histogram and explanation
Left Right    sort by another column, which has a *; also < and >
r             reverse the order
/             filter by words in the names or the cause
Esc           leave a page, or clear the filter
g             group by program, process or container
p Space       pause the view; tracing goes on
s             save the whole run as JSON, for readlat report
n             show the notices, and any calls that were not timed
o             show the command's output
Ctrl-L        draw the screen again
?             list the keys
q             quit, and print the report of the whole run
Ctrl-C        the same, but it also interrupts the command, which q waits for

lost is the time that calls were held up by locks, disks, memory or a busy CPU.
Idle waits for input or a timer do not count.
! marks a line with calls that are stuck right now.
runq is the wait for a CPU, and page_fault is one sleep in a page fault.)";

}  // namespace

Frame lay_out(const Page& page, size_t width) {
  Frame lines;
  for (const auto& [text, look, is_chart, is_command] : page) {
    if (is_chart) {
      lines.push_back({printable(text).substr(0, width), look});
      continue;
    }
    auto shown = printable(text);
    if (is_command) shown = std::string(trim(shell_lines(shown, width)));
    for (const auto part : split(shown, '\n')) {
      for (auto& piece : folded(part, width)) lines.push_back({std::move(piece), look});
    }
  }
  return lines;
}

Page help_page() {
  Page page;
  for (const auto text : split(kHelp, '\n')) page.push_back({std::string(text)});
  return page;
}

Page line_page(const model::TopLine& line, const model::Ranking& ranking,
               const model::LatencyReport& report) {
  const auto titles = render::top_name_titles(ranking);
  auto names = render::top_names(line, ranking);
  names.back() = render::target_title(line.target);
  for (size_t i = 0; i + 1 < names.size(); ++i) names[i] = titles[i] + ' ' + names[i];
  Page page{{join(names, ", "), Look::kStrong}};
  auto explanation = render::explain_top_line(line, ranking, report);
  page.push_back({explanation.sentence});
  if (!explanation.next.empty())
    page.push_back({.text = "Next: " + explanation.next, .is_command = true});

  page.insert(page.end(), {{}, {"No call has ended yet."}});
  if (!line.latency.empty()) {
    page.back() = {format_count(line.latency.count(), "call") + ": " +
                   render::percentiles_line(line.latency)};
  }
  const auto chart = render::chart(line.latency, render::ChartUnit::kNatural);
  for (const auto text : split(chart, '\n')) {
    if (!text.empty()) page.push_back({.text = std::string(text), .is_chart = true});
  }
  for (auto& text : explanation.details) page.push_back({std::move(text)});
  return page;
}

Page notices_page(const model::LatencyReport& report, const std::vector<std::string>& warnings,
                  const std::vector<std::string>& notices) {
  Page page;
  for (const auto& text : warnings) page.push_back({"warning: " + text, Look::kWarning});
  for (const auto& text : notices) page.push_back({"note: " + text});
  if (page.empty()) page.push_back({"There are no notices."});
  page.emplace_back();
  page.push_back({"The calls in this window: " +
                  render::ledger_line(render::top_ledger(report), render::kNotTimed)});
  for (auto& text : model::describe_gaps(report)) page.push_back({std::move(text)});
  return page;
}

}  // namespace readlat::view
