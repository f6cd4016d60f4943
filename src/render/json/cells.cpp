#include "render/json/cells.h"

#include "model/explain/call_set.h"

namespace readlat::render {
namespace {

using model::Activity;

void add_task(Json& object, const model::Waker& task) {
  object["name"] = task.name;
  if (task.pid) object["pid"] = *task.pid;
  if (task.tid) object["tid"] = *task.tid;
  if (task.realtime) object["realtime"] = true;
}

template <class Stack>
void add_frames(Json& object, const Stack& stack) {
  object["frames"] = stack.frames;
  object["kernel_frames"] = stack.kernel_frames;
}

void add_cgroup(Json& object, const std::optional<model::Cgroup>& cgroup) {
  if (!cgroup) return;
  object["cgroup"] = cgroup->path;
  if (cgroup->container) object["container"] = *cgroup->container;
}

Json sampled_stack_json(const model::Sample& sample) {
  Json object;
  add_frames(object, sample);
  add_cgroup(object, sample.cgroup);
  return object;
}

Json inspected_json(const model::Inspected& calls) {
  return Json::array({calls.seen, calls.weight});
}

/// A stack is in many cells, so it is written once, and they give its position.
template <class Stack>
struct StackList {
  Json (*describe)(const Stack&);
  std::map<Stack, size_t> positions;
  Json items = Json::array();

  void add_pairs(Json& cell, const char* name, const std::map<Stack, uint64_t>& amounts) {
    for (const auto& [stack, amount] : amounts) {
      const auto [at, added] = positions.try_emplace(stack, positions.size());
      if (added) items.push_back(describe(stack));
      cell[name].push_back(Json::array({at->second, amount}));
    }
  }
};

Json cell_json(const model::CellId& id, const model::Cell& cell) {
  Json object;
  object["min"] = model::bucket_min(id.band);
  object["mostly"] = model::activity_name(id.cause);
  if (id.file) object["file"] = *id.file;
  if (id.filetype) object["filetype"] = *id.filetype;
  if (id.on_lock) object["on_lock"] = true;
  object["count"] = cell.count;
  object["ns"] = cell.ns;
  object["page_faults"] = cell.page_faults;
  object["context_switches"] = cell.context_switches;
  if (cell.bytes_asked) object["bytes_asked"] = *cell.bytes_asked;
  if (!cell.counters.empty()) object["counters"] = counts_json(cell.counters);
  if (cell.inspected.seen > 0) object["inspected"] = inspected_json(cell.inspected);
  for (const auto& [value, calls] : cell.values) {
    object["values"][value.name][value.value] = inspected_json(calls);
  }
  return object;
}

}  // namespace

Json holder_json(const model::Holder& holder) {
  Json object;
  if (holder.task.kind != "task") object["kind"] = holder.task.kind;
  add_task(object, holder.task);
  add_frames(object, holder);
  return object;
}

Json wait_json(const model::Wait& wait) {
  Json object;
  object["state"] = model::cause_name(model::cause_of(wait.activity));
  if (model::cause_of(wait.activity) == model::Cause::kBlocked) {
    object["interruptible"] = wait.activity == Activity::kSleeping;
  }
  object["waker"]["kind"] = wait.waker.kind;
  add_task(object["waker"], wait.waker);
  add_frames(object, wait);
  if (wait.lock) object["lock"] = *wait.lock;
  if (wait.holder) object["holder"] = holder_json(*wait.holder);
  if (wait.peer) object["peer"] = *wait.peer;
  add_cgroup(object, wait.cgroup);
  return object;
}

void add_cells(Json& object, const model::Breakdown& breakdown) {
  StackList<model::Wait> waits{wait_json};
  StackList<model::Sample> samples{sampled_stack_json};
  Json cells = Json::array();
  for (const auto& [id, cell] : breakdown.cells) {
    Json& entry = cells.emplace_back(cell_json(id, cell));
    waits.add_pairs(entry, "waits", cell.waits);
    samples.add_pairs(entry, "samples", cell.samples);
  }
  object["cells"] = std::move(cells);
  object["waits"] = std::move(waits.items);
  if (!samples.items.empty()) object["sampled_stacks"] = std::move(samples.items);
}

}  // namespace readlat::render
