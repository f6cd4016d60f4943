#include "render/json/explain.h"

#include <cmath>

#include "model/explain/locks.h"
#include "model/explain/tree.h"
#include "render/json/cells.h"
#include "render/words/next_command.h"
#include "render/words/phrases.h"
#include "render/words/verdict.h"

namespace readlat::render {
namespace {

using model::Activity;
using model::CallSet;

constexpr size_t kMaxJsonStacks = 20;
/// jq 1.6 cannot read a deeper tree.
constexpr size_t kMaxJsonTreeDepth = 64;

Json rounded(const std::optional<double>& number, double steps = 1000) {
  return number ? Json(std::round(*number * steps) / steps) : Json();
}

Json share_json(double share) {
  return rounded(share, 1e6);
}

Json mean_json(const model::Mean& mean) {
  return rounded(mean.value());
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

Json tree_json(const model::TimeNode& node, size_t depth = 0) {
  Json object;
  object["name"] = node.name;
  object["kind"] = model::node_kind_name(node.kind);
  object["tail_ns"] = rounded(node.tail_ns);
  object["typical_ns"] = rounded(node.typical_ns);
  object["samples"] = node.samples;
  Json& children = object["children"] = Json::array();
  if (depth == kMaxJsonTreeDepth) return object;
  for (const auto& child : node.children) children.push_back(tree_json(child, depth + 1));
  return object;
}

Json hot_path_json(const model::HotPath& path) {
  Json object;
  for (const auto& frame : path.frames) object["frames"].push_back(frame.name);
  object["share"] = share_json(path.share);
  object["samples"] = path.samples;
  object["too_few_samples"] = path.has_too_few_samples();
  object["helper"] = path.only_in_tail ? Json(path.frames[*path.only_in_tail].name) : Json();
  return object;
}

void add_tree(Json& object, const model::Explanation& it) {
  const auto tree = model::time_tree(it.tail, it.baseline(), it.target);
  // Without a tail, the difference between the two sets is noise.
  const auto path = it.has_tail() ? model::hot_path(tree) : std::nullopt;
  object["tree"] = it.tail.count > 0 ? tree_json(tree) : Json();
  object["hot_path"] = path ? hot_path_json(*path) : Json();
  object["samples"]["tail"] = tree.samples;
  object["samples"]["typical"] = tree.typical_samples;
}

Json standouts_json(const std::vector<model::Standout>& standouts) {
  Json values = Json::array();
  for (const auto& standout : standouts) {
    Json& entry = values.emplace_back();
    entry["name"] = standout.name;
    entry["value"] = standout.value;
    entry["tail_share"] = share_json(standout.tail_share);
    entry["share"] = share_json(standout.share);
    entry["estimated"] = standout.estimated;
  }
  return values;
}

Json locks_json(const CallSet& calls) {
  Json locks = Json::array();
  for (const auto& lock : model::ranked_locks(calls)) {
    Json& entry = locks.emplace_back();
    entry["name"] = lock.name;
    entry["ns"] = lock.ns;
    entry["holder"] = lock.holder ? holder_json(*lock.holder) : Json();
    entry["held_in"] = lock.held_in.empty() ? Json() : Json(lock.held_in);
  }
  return locks;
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
  add_tree(object, it);
  object["values"] = standouts_json(it.standouts);
  object["locks"] = locks_json(it.tail);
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

Json row_explain_json(const model::Target& target, const model::Breakdown& breakdown,
                      const model::Tail& tail) {
  const auto explanation = model::explain(breakdown, tail, target);
  Json object = explanation_json(explanation, verdict(explanation, target.name));
  add_cells(object, breakdown);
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
  if (report.tail.idle != model::IdleRule::kAuto)
    object["tail"]["idle"] = report.tail.idle == model::IdleRule::kKeep ? "keep" : "drop";
  for (const auto& target : targets) {
    Json& entry = object["explanations"].emplace_back();
    entry["target"] = target.name;
    entry.update(explanation_json(target.explanation, verdict(target)));
    entry["notes"] = verdict_notes(target, report);
    entry["next"] = or_null(next_command(target, report));
  }
}

}  // namespace readlat::render
