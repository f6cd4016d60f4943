#include "trace/load/layout.h"

#include <unistd.h>

#include "trace/sources/skeleton.h"

namespace readlat::trace {
namespace {

constexpr size_t kCacheLine = 64;

/// Rows for single CPUs beyond each key's first, whatever the number of CPUs: 24 MiB.
constexpr size_t kMaxCpuRows = 8192;

/// For the rows that racing CPUs skip or make twice.
constexpr size_t kSpareRows = 64;

void copy_settings(const Request& request, const Plan& plan, struct settings& settings) {
  for (const Key part : request.by) settings.by |= FEATURE(part);
  settings.slowest = request.slowest;
  if (request.slower_than)
    settings.slower_than_ns = std::max<int64_t>(request.slower_than->count(), 1);
  settings.slow_per_second = request.limits.slow_per_second;
  settings.only_sampled = request.only_sampled;
  settings.preempt_source = plan.preempt_count.source;
  settings.hardirq_shift = plan.preempt_count.hardirq_shift;
  settings.preempt_offset = plan.preempt_count.offset;
  settings.per_cpu_offsets = plan.preempt_count.per_cpu_offsets;
}

void lay_out_slots(const Request& request, const Plan& plan, size_t cpus, Layout& layout) {
  struct settings& settings = layout.settings;
  // With every resident idle and `threads` more in flight, the table is three fifths full. The
  // slots of --explain are large, and theirs is four fifths full. One claim in 200,000 fails then.
  const size_t threads = request.limits.threads;
  const bool dense = plan.has(EXPLAIN) && threads >= Limits::kThreads;
  settings.max_residents = static_cast<__u32>(dense ? threads / 10 : (threads + 1) / 2);
  settings.slot_count = static_cast<__u32>(1 + (dense ? threads * 11 / 8 : threads * 5 / 2) +
                                           (plan.sees_interrupts ? cpus * IN_NMI : 0));
  settings.slot_probes = dense ? 56 : 24;
  settings.max_depth = plan.calls_can_nest() ? request.max_depth() : 1;
  settings.first_frame =
      sizeof(slot) + ROW_CACHE_SIZE * sizeof(__u64) * key_words(settings.by & CALL_KEYS);
  settings.frame_size = sizeof(frame);
  const auto extend = [&](feature measurement, __u32 slot_bytes, __u32 frame_bytes) {
    if (!plan.has(measurement)) return;
    settings.slot_parts[measurement] = static_cast<__u16>(settings.first_frame);
    settings.frame_parts[measurement] = static_cast<__u16>(settings.frame_size);
    settings.first_frame += slot_bytes;
    settings.frame_size += frame_bytes;
  };
#define EXTEND(NAME, slot_bytes, frame_bytes, ...) extend(NAME, slot_bytes, frame_bytes);
  MEASUREMENTS(EXTEND)
  const size_t bytes = settings.first_frame + size_t{settings.max_depth} * settings.frame_size;
  layout.slot_size = (bytes + kCacheLine - 1) / kCacheLine * kCacheLine;
}

/// Each entry of a hash map also takes an element's header, and up to two buckets.
template <class MapKey, class Value>
MapSize hash(Map map, size_t entries, bool lazy = false) {
  constexpr size_t kOverhead = 96;
  return {map, entries, kOverhead + sizeof(MapKey) + sizeof(Value), lazy};
}

/// Up to 6.1 at least, each CPU takes a batch of an LRU map's free elements for itself, and evicts
/// others' entries to get it.
size_t with_lru_batches(size_t entries, size_t cpus) {
  constexpr size_t kBatch = 128;
  return entries + kBatch * cpus;
}

void size_optional_maps(const Request& request, const Plan& plan, size_t cpus, Layout& layout) {
  constexpr size_t kRecentPaths = 4096, kVerdicts = 65536, kBios = 16384, kRingBytes = 4 << 20;
  const bool keeps_paths = request.keyed_by(BY_FILE) || request.keyed_by(BY_FS);
  const bool walks = plan.has(PATHS) || keeps_paths;
  layout.recycles_paths = walks && !keeps_paths;
  const size_t paths = keeps_paths ? 2 * size_t{request.max_keys()} + kRecentPaths
                                   : with_lru_batches(kRecentPaths, cpus);
  const bool rejects_paths = keeps_paths || !request.files.globs.empty();
  const auto if_explain = [&plan](size_t entries) { return plan.has(EXPLAIN) ? entries : 0; };
  layout.maps.insert(
      layout.maps.end(),
      {hash<__u64, path_record>(&Maps::paths, walks ? paths : 0),
       hash<__u64, path_record>(&Maps::kept_paths,
                                plan.has(EXPLAIN) || plan.has(SLOWEST) ? kRecentPaths : 0,
                                plan.lazy_maps),
       hash<__u64, __u64>(&Maps::verdicts, rejects_paths ? with_lru_batches(kVerdicts, cpus) : 0),
       {&Maps::walks, walks ? size_t{WALKS} : 0, sizeof(path_record) + 2 * NAME_SIZE},
       hash<__u64, task_keys>(&Maps::submitters,
                              plan.has(DISKS) ? with_lru_batches(kBios, cpus) : 0),
       hash<cell_key, cell>(&Maps::cells, if_explain(MAX_CELLS), plan.lazy_maps),
       hash<cell_wait_key, __u64>(&Maps::cell_waits, if_explain(MAX_CELLS), plan.lazy_maps),
       {&Maps::quick_cells, if_explain(QUICK_CELLS), sizeof(quick_cell)},
       {&Maps::known_waits, if_explain(WAIT_PLACES), sizeof(known_wait)},
       {&Maps::stack_layouts, if_explain(STACK_LAYOUTS), sizeof(stack_layout)},
       hash<__u64, __u64>(&Maps::sent_stacks, if_explain(MAX_STACKS)),
       {&Maps::counters, plan.has(COUNTERS) ? cpus * MAX_COUNTERS : 0, sizeof(__u64)},
       {&Maps::slowest, plan.has(SLOWEST) ? size_t{SLOWEST_LISTS} : 0, sizeof(slowest_list)},
       {&Maps::sampled, request.only_sampled ? size_t{SAMPLED_THREADS} : 0, sizeof(__u64)},
       {&Maps::events, sends_events(plan) ? kRingBytes : static_cast<size_t>(getpagesize()), 1}});
}

}  // namespace

size_t Layout::kernel_bytes() const {
  size_t bytes = FILTER_ID_WORDS * sizeof(__u64);
  for (const auto& map : maps) bytes += map.entries * map.entry_bytes;
  return bytes;
}

Layout make_layout(const Request& request, const Plan& plan, size_t possible_cpus) {
  Layout layout{};
  struct settings& settings = layout.settings;
  copy_settings(request, plan, settings);
  lay_out_slots(request, plan, possible_cpus, layout);

  const size_t targets = plan.targets.size();
  const size_t keys = request.by.empty() ? targets : request.max_keys();
  settings.first_pool_row = static_cast<__u32>(targets);
  settings.max_cpu_rows = static_cast<__u32>(std::min(keys * (possible_cpus - 1), kMaxCpuRows));
  layout.rows = targets + keys + settings.max_cpu_rows + kSpareRows;
  layout.key_size = offsetof(row_key, words) + key_words(settings.by) * sizeof(__u64);
  layout.maps = {{&Maps::slots, settings.slot_count, layout.slot_size},
                 {&Maps::rows, layout.rows, sizeof(row)},
                 hash<row_key, __u64>(&Maps::keys, keys),
                 hash<row_key, __u64>(&Maps::row_losses, std::min<size_t>(keys, MAX_LOSSY_ROWS)),
                 hash<row_key, __u64[2]>(&Maps::cpu_rows, layout.rows)};
  size_optional_maps(request, plan, possible_cpus, layout);
  return layout;
}

}  // namespace readlat::trace
