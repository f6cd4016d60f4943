#include "model/merge.h"
#include "saved/parse.h"

namespace readlat::saved {
namespace {

using model::Activity;

std::vector<Field> exactly(size_t size, const Field& array) {
  auto items = array.items();
  if (items.size() != size) throw array.error("does not hold " + std::to_string(size) + " numbers");
  return items;
}

model::CellId parse_cell_id(const Field& object) {
  const uint64_t min = object["min"].count();
  const model::Bucket band = model::band_for(min);
  if (model::bucket_min(band) != min) throw object["min"].error("is not the start of a band");
  return {.band = band,
          .cause = parse_name(object["mostly"], Activity::kInterrupted, model::activity_name),
          .file = object.optional_text("file"),
          .filetype = object.optional_text("filetype")};
}

model::Cell parse_cell(const Field& object, const std::vector<model::Wait>& waits) {
  model::Cell cell{.count = object["count"].count(),
                   .page_faults = object["page_faults"].count(),
                   .context_switches = object["context_switches"].count(),
                   .bytes_asked = object.optional_count("bytes_asked"),
                   .counters = parse_counts(object.find("counters"))};
  const auto times = exactly(model::kActivities, object["ns"]);
  for (size_t i = 0; i < times.size(); ++i) cell.ns.at(i) = times[i].count();
  for (const auto& entry : object.optional_items("waits")) {
    const auto pair = exactly(2, entry);
    if (pair[0].count() >= waits.size()) throw pair[0].error("is past the end of \"waits\"");
    model::add_exactly(cell.waits[waits[pair[0].count()]], pair[1].count());
  }
  return cell;
}

}  // namespace

model::Wait parse_wait(const Field& object) {
  const auto sleep =
      object.optional_flag("interruptible") ? Activity::kSleeping : Activity::kBlocked;
  model::Wait wait{.activity = object["state"].text() == "runqueue" ? Activity::kRunqueue : sleep,
                   .waker = {object["waker"]["kind"].text(), object["waker"]["name"].text()},
                   .frames = object["frames"].texts()};
  wait.kernel_frames = object["kernel_frames"].count(wait.frames.size());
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
  model::Breakdown breakdown{.unexplained = object["unexplained"].count()};
  for (const auto& cell : object["cells"].items()) {
    breakdown.cells[parse_cell_id(cell)].merge(parse_cell(cell, waits));
  }
  return breakdown;
}

model::Tail parse_tail(const Field& object) {
  if (const auto ns = object.optional_count("over_ns")) return model::Tail::over(*ns);
  const double share = object["share"].number();
  if (share < 1e-7 || share > 0.5) throw object["share"].error("is not the share of a tail");
  return {.share = share};
}

}  // namespace readlat::saved
