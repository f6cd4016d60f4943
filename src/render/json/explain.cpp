#include "render/json/explain.h"

#include <cmath>

#include "render/words/phrases.h"
#include "render/words/verdict.h"

namespace readlat::render {
namespace {

using model::Activity;
using model::CallSet;

constexpr size_t kMaxJsonStacks = 20;

Json mean_json(const model::Mean& mean) {
  return mean.value() ? Json(std::round(*mean.value() * 1000) / 1000) : Json();
}

Json calls_json(const CallSet& calls) {
  Json object;
  object["count"] = calls.count;
  object["mean_ns"] = calls.count > 0 ? Json(calls.mean_ns()) : Json();
  add_split(object, calls.ns, calls.count);
  object["page_faults"] = mean_json(calls.page_faults);
  object["context_switches"] = mean_json(calls.context_switches);
  object["bytes_asked"] = mean_json(calls.bytes_asked);
  Json& counters = object["counters"] = Json::object();
  for (const auto& [name, mean] : calls.counters) counters[name] = mean_json(mean);
  return object;
}

Json stacks_json(const CallSet& calls) {
  Json stacks = Json::array();
  for (const auto& [wait, ns] : calls.ranked_waits()) {
    if (stacks.size() == kMaxJsonStacks) break;
    stacks.emplace_back(wait_json(wait))["ns"] = ns;
  }
  return stacks;
}

Json explanation_json(const model::Explanation& it, const std::string& words) {
  Json object;
  object["verdict"] = words;
  object["finding"] = model::finding_name(it.finding);
  object["threshold_ns"] = it.all.count > 0 ? Json(it.threshold_ns) : Json();
  object["cause"] = it.tail.count > 0 ? Json(model::cause_name(it.cause())) : Json();
  object["typical"] = calls_json(it.typical);
  object["tail"] = calls_json(it.tail);
  object["idle_left_out"] = it.set_aside.count;
  object["unexplained"] = it.unexplained;
  object["stacks"] = stacks_json(it.tail);
  Json& humps = object["humps"] = Json::array();
  for (const auto& hump : it.humps) {
    Json& entry = humps.emplace_back();
    entry["min"] = hump.from_ns;
    entry["max"] = hump.to_ns - 1;
    entry["cause"] = model::cause_name(hump.causes_against({}).front());
    entry["idle"] = hump.is_idle();
    entry["summary"] = hump_phrase(hump, it.typical);
    entry.update(calls_json(hump));
  }
  return object;
}

Json cell_json(const model::CellId& id, const model::Cell& cell) {
  Json object;
  object["min"] = model::bucket_min(id.band);
  object["mostly"] = model::activity_name(id.cause);
  if (id.file) object["file"] = *id.file;
  if (id.filetype) object["filetype"] = *id.filetype;
  object["count"] = cell.count;
  object["ns"] = cell.ns;
  object["page_faults"] = cell.page_faults;
  object["context_switches"] = cell.context_switches;
  if (cell.bytes_asked) object["bytes_asked"] = *cell.bytes_asked;
  if (!cell.counters.empty()) object["counters"] = counts_json(cell.counters);
  return object;
}

}  // namespace

void add_split(Json& object, const model::Split& split, uint64_t calls) {
  const auto mean = [&](Activity activity) {
    return calls == 0 ? 0 : model::time_in(split, activity) / calls;
  };
  const auto add = [&](const char* name, uint64_t ns) {
    object[name] = calls == 0 ? Json() : Json(ns);
  };
  add("on_cpu_ns", mean(Activity::kOnCpu));
  add("runqueue_ns", mean(Activity::kRunqueue));
  add("blocked_ns", mean(Activity::kSleeping) + mean(Activity::kBlocked));
  add("interruptible_ns", mean(Activity::kSleeping));
  add("uninterruptible_ns", mean(Activity::kBlocked));
  add("irq_ns", mean(Activity::kInterrupted));
}

Json wait_json(const model::Wait& wait) {
  Json object;
  object["state"] = model::cause_name(model::cause_of(wait.activity));
  if (wait.activity != Activity::kRunqueue) {
    object["interruptible"] = wait.activity == Activity::kSleeping;
  }
  object["waker"]["kind"] = wait.waker.kind;
  object["waker"]["name"] = wait.waker.name;
  object["frames"] = wait.frames;
  object["kernel_frames"] = wait.kernel_frames;
  return object;
}

Json row_explain_json(const model::Target& target, const model::Breakdown& breakdown,
                      const model::Tail& tail) {
  const auto explanation = model::explain(breakdown, tail);
  Json object = explanation_json(explanation, verdict(explanation, target.name));
  // A stack is in many cells, so it is written once, and they give its position.
  std::map<model::Wait, size_t> positions;
  Json cells = Json::array();
  Json waits = Json::array();
  for (const auto& [id, cell] : breakdown.cells) {
    Json& entry = cells.emplace_back(cell_json(id, cell));
    for (const auto& [wait, ns] : cell.waits) {
      const auto [at, added] = positions.try_emplace(wait, positions.size());
      if (added) waits.push_back(wait_json(wait));
      entry["waits"].push_back(Json::array({at->second, ns}));
    }
  }
  object["cells"] = std::move(cells);
  object["waits"] = std::move(waits);
  return object;
}

void add_explanations(Json& object, const model::LatencyReport& report) {
  const auto targets = model::explain_targets(report);
  if (targets.empty()) return;
  if (report.tail.over_ns) {
    object["tail"]["over_ns"] = *report.tail.over_ns;
  } else {
    object["tail"]["share"] = report.tail.share;
  }
  for (const auto& target : targets) {
    Json& entry = object["explanations"].emplace_back();
    entry["target"] = target.name;
    entry.update(explanation_json(target.explanation, verdict(target, report)));
    entry["notes"] = verdict_notes(target, report);
  }
}

}  // namespace readlat::render
