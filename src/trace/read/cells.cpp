#include "kernel/mapping.h"
#include "trace/read/inspections.h"
#include "trace/sources/skeleton.h"

namespace readlat::trace {
namespace {

static_assert(model::kBandBuckets == BAND_BUCKETS);

void add_sums(model::Cell& total, const cell& raw, const CallCounters& counters) {
  const bool first = total.count == 0;
  total.count += raw.count;
  for (size_t part = 0; part < total.ns.size(); ++part) total.ns.at(part) += raw.ns[part];
  total.page_faults += raw.faults;
  total.context_switches += raw.switches;
  // A sum that lacks some of its calls is no measurement.
  const auto add = [first](std::optional<uint64_t>& sum, bool whole, uint64_t more) {
    sum = whole && (first || sum) ? std::optional(sum.value_or(0) + more) : std::nullopt;
  };
  add(total.bytes_asked, raw.sized == raw.count, raw.bytes_asked);
  for (const auto& [name, count] :
       counters.counts(raw.counters.values, raw.counters.failed_reads == 0))
    add(total.counters[name], count.has_value(), count.value_or(0));
}

}  // namespace

void read_cells(const LoadedRun& run, const RowIds& ids, Waits& waits, Inspections& inspections,
                model::LatencyReport& report) {
  const Engine& engine = run.engine;
  for (const site& place : run.plan.sites) {
    if (!runs_in_thread(place)) continue;
    const auto& target = run.plan.targets.at(place.target).label;
    for (auto row = report.rows.lower_bound({.target = target});
         row != report.rows.end() && row->first.target == target; ++row) {
      row->second.breakdown.emplace();
    }
  }
  const auto cell_for = [&](const cell_key& key) -> model::Cell* {
    const auto id = ids.find(key.row);
    if (id == ids.end()) return nullptr;
    auto& breakdown = report.rows.at(id->second).breakdown;
    if (!breakdown) return nullptr;
    return &breakdown->cells[{.band = key.band,
                              .cause = static_cast<model::Activity>(key.cause),
                              .file = run.names.files().file(key.file),
                              .filetype = file_type_name(key.file_type),
                              .on_lock = key.on_lock != 0}];
  };
  const auto add_cell = [&](const cell_key& key, const cell& raw) {
    if (auto* total = raw.count == 0 ? nullptr : cell_for(key)) add_sums(*total, raw, run.counters);
  };
  kernel::for_each_value(engine.map_fd(&Maps::quick_cells), sizeof(quick_cell), QUICK_CELLS,
                         [&](const std::byte* value) {
                           const auto quick = *reinterpret_cast<const quick_cell*>(value);
                           add_cell(quick.key, quick.cell);
                         });
  kernel::for_each_entry<cell_key, cell>(engine.map_fd(&Maps::cells), add_cell);
  kernel::for_each_entry<cell_wait_key, uint64_t>(engine.map_fd(&Maps::cell_waits),
                                                  [&](const cell_wait_key& key, uint64_t ns) {
                                                    if (auto* total = cell_for(key.cell))
                                                      total->waits[waits.describe(key.wait)] += ns;
                                                  });
  inspections.fill(cell_for, waits, report);
  for (auto& [id, row] : report.rows) {
    if (!row.breakdown) continue;
    std::erase_if(row.breakdown->cells, [](const auto& entry) { return entry.second.count == 0; });
    uint64_t left = row.latency.count();
    for (const auto& [cell_id, cell] : row.breakdown->cells) left -= std::min(left, cell.count);
    row.breakdown->unexplained = left;
  }
}

}  // namespace readlat::trace
