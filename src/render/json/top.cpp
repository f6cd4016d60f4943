#include "render/json/top.h"

#include <algorithm>

#include "render/json/cells.h"
#include "render/words/top.h"

namespace readlat::render {
namespace {

Json cause_text_json(const std::string& cause) {
  return cause.empty() ? Json() : Json(cause);
}

}  // namespace

void add_delays(Json& row, const model::Delays& delays) {
  row["lost_ns"] = delays.lost_ns;
  std::vector<const decltype(delays.causes)::value_type*> order;
  order.reserve(delays.causes.size());
  for (const auto& cause : delays.causes) order.push_back(&cause);
  std::ranges::stable_sort(order, std::greater(),
                           [](const auto* cause) { return cause->second.from(); });
  Json& causes = row["causes"] = Json::array();
  for (const auto* entry : order) {
    const auto& [cause, time] = *entry;
    Json& object = causes.emplace_back();
    object["wait"] = wait_json(cause.wait);
    object["file"] = or_null(cause.file);
    object["pid"] = or_null(cause.pid);
    object["ns"] = time.from();
    object["ns_by_length"] = time.ns;
    object["longest_ns"] = time.longest_ns;
  }
}

Json top_json(const model::LatencyReport& report) {
  const model::TopRun run = report.top.value_or(model::TopRun());
  Json object;
  object["has_targets"] = run.has_targets;
  object["target_options"] = run.target_options;
  object["whom_options"] = run.whom_options;
  object["had_command"] = run.had_command;
  const model::Ranking ranking = model::rank_delays(report);
  object["findings"] = Json::array();
  for (const size_t place : ranking.findings) {
    const model::TopLine& line = ranking.lines[place];
    const TopFinding finding = top_finding(line, ranking, report);
    Json& entry = object["findings"].emplace_back();
    entry["program"] = or_null(finding.program);
    entry["pid"] = or_null(finding.pid);
    entry["target"] = line.target.name;
    entry["lost_ns"] = or_null(line.lost);
    entry["stuck"] = line.stuck.size();
    entry["cause"] = cause_text_json(finding.cause);
    entry["text"] = finding.text;
    entry["next"] = finding.next;
  }
  Json& lines = object["lines"] = Json::array();
  for (const model::TopLine& line : ranking.lines) {
    Json& entry = lines.emplace_back();
    entry["key"] = key_json(ranking.by, line.key);
    entry["target"] = line.target.name;
    entry["count"] = line.latency.count();
    entry["lost_ns"] = or_null(line.lost);
    entry["stuck"] = line.stuck.size();
    entry["cause"] = cause_text_json(main_cause(line));
  }
  return object;
}

}  // namespace readlat::render
