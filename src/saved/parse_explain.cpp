#include "model/merge.h"
#include "saved/parse.h"

namespace readlat::saved {
namespace {

using model::Activity;

model::CellId parse_cell_id(const Field& object) {
  const uint64_t min = object["min"].count();
  const model::Bucket band = model::band_for(min);
  if (model::bucket_min(band) != min) throw object["min"].error("is not the start of a band");
  return {.band = band,
          .cause = parse_name(object["mostly"], Activity::kInterrupted, model::activity_name),
          .file = object.optional_text("file"),
          .filetype = object.optional_text("filetype"),
          .on_lock = object.optional_flag("on_lock")};
}

model::Waker parse_task(const Field& object, std::string kind) {
  return {std::move(kind), object["name"].text(), object.optional_integer("pid"),
          object.optional_integer("tid"), object.optional_flag("realtime")};
}

/// A Wait, a Sample or a Holder, with nothing but its frames.
template <class Stack>
Stack parse_frames(const Field& object) {
  Stack stack{.frames = object["frames"].texts()};
  stack.kernel_frames = object["kernel_frames"].count(stack.frames.size());
  return stack;
}

std::optional<model::Cgroup> parse_cgroup(const Field& object) {
  const auto path = object.optional_text("cgroup");
  if (!path) return std::nullopt;
  return model::Cgroup{*path, object.optional_text("container")};
}

/// Reads a cell's pairs of a position in `stacks`, which is called `list`, and an amount.
template <class Stack>
std::map<Stack, uint64_t> parse_amounts(const std::vector<Field>& pairs,
                                        const std::vector<Stack>& stacks, const std::string& list) {
  std::map<Stack, uint64_t> amounts;
  for (const auto& entry : pairs) {
    const auto pair = exactly(2, entry);
    if (pair[0].count() >= stacks.size()) throw pair[0].error("is past the end of \"" + list + '"');
    model::add_exactly(amounts[stacks[pair[0].count()]], pair[1].count());
  }
  return amounts;
}

model::Inspected parse_inspected(const Field& array) {
  const auto pair = exactly(2, array);
  return {pair[0].count(), pair[1].count()};
}

void parse_cell_values(const Field& object, model::Cell& cell) {
  if (const auto inspected = object.find("inspected")) cell.inspected = parse_inspected(*inspected);
  const auto names = object.find("values");
  if (!names) return;
  for (const auto& [name, values] : names->members()) {
    for (const auto& [value, calls] : values.members())
      cell.values[{name, value}].merge(parse_inspected(calls));
  }
}

model::Cell parse_cell(const Field& object, const std::vector<model::Wait>& waits,
                       const std::vector<model::Sample>& samples) {
  model::Cell cell{.count = object["count"].count(),
                   .page_faults = object["page_faults"].count(),
                   .context_switches = object["context_switches"].count(),
                   .bytes_asked = object.optional_count("bytes_asked"),
                   .counters = parse_counts(object.find("counters"))};
  const auto times = exactly(model::kActivities, object["ns"]);
  for (size_t i = 0; i < times.size(); ++i) cell.ns.at(i) = times[i].count();
  cell.waits = parse_amounts(object.optional_items("waits"), waits, "waits");
  cell.samples = parse_amounts(object.optional_items("samples"), samples, "sampled_stacks");
  parse_cell_values(object, cell);
  return cell;
}

model::IdleRule parse_idle_rule(const Field& tail) {
  const auto rule = tail.optional_text("idle");
  if (!rule) return model::IdleRule::kAuto;
  if (rule != "keep" && rule != "drop") throw tail["idle"].error(R"(is not "keep" or "drop")");
  return rule == "keep" ? model::IdleRule::kKeep : model::IdleRule::kDrop;
}

}  // namespace

model::Wait parse_wait(const Field& object) {
  const auto sleep =
      object.optional_flag("interruptible") ? Activity::kSleeping : Activity::kBlocked;
  auto wait = parse_frames<model::Wait>(object);
  const auto state = object["state"].text();
  wait.activity = state == "runqueue" ? Activity::kRunqueue : sleep;
  if (state == "on_cpu") wait.activity = Activity::kOnCpu;
  wait.waker = parse_task(object["waker"], object["waker"]["kind"].text());
  wait.lock = object.optional_text("lock");
  if (const auto holder = object.find("holder")) {
    wait.holder = parse_frames<model::Holder>(*holder);
    wait.holder->task = parse_task(*holder, holder->optional_text("kind").value_or("task"));
  }
  wait.peer = object.optional_text("peer");
  wait.cgroup = parse_cgroup(object);
  return wait;
}

model::Split parse_split(const Field& object) {
  return {object["on_cpu_ns"].count(), object["runqueue_ns"].count(),
          object["interruptible_ns"].count(), object["uninterruptible_ns"].count(),
          object["irq_ns"].count()};
}

model::Breakdown parse_breakdown(const Field& object) {
  std::vector<model::Wait> waits;
  for (const auto& wait : object["waits"].items()) waits.push_back(parse_wait(wait));
  std::vector<model::Sample> samples;
  for (const auto& stack : object.optional_items("sampled_stacks"))
    samples.emplace_back(parse_frames<model::Sample>(stack)).cgroup = parse_cgroup(stack);
  model::Breakdown breakdown{.unexplained = object["unexplained"].count()};
  for (const auto& cell : object["cells"].items()) {
    breakdown.cells[parse_cell_id(cell)].merge(parse_cell(cell, waits, samples));
  }
  return breakdown;
}

model::Tail parse_tail(const Field& object) {
  const auto idle = parse_idle_rule(object);
  if (const auto ns = object.optional_count("over_ns")) return {.over_ns = ns, .idle = idle};
  const double share = object["share"].number();
  if (share < 1e-7 || share > 0.5) throw object["share"].error("is not the share of a tail");
  return {.share = share, .idle = idle};
}

}  // namespace readlat::saved
