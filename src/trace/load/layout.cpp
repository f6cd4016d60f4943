#include "trace/load/layout.h"

#include <unistd.h>

#include "trace/spec/file_settings.h"

namespace readlat::trace {
namespace {

constexpr size_t kCacheLine = 64;

/// Rows for single CPUs beyond each key's first, whatever the number of CPUs: 24 MiB.
constexpr size_t kMaxCpuRows = 8192;

/// For the rows that racing CPUs skip or make twice.
constexpr size_t kSpareRows = 64;

bool calls_can_nest(const Plan& plan) {
  return plan.has_site(SITE_KERNEL) || plan.has_site(SITE_USER) || plan.has_site(SITE_SPAN);
}

void set_what_to_gather(const Request& request, const Plan& plan, struct settings& settings) {
  const TaskFilter& tasks = request.tasks;
  const auto has_flag = [&](unsigned flag) {
    return std::ranges::any_of(plan.sites,
                               [flag](const site& place) { return (place.flags & flag) != 0; });
  };
  settings.by = key_bits(request.by);
  settings.tracked = settings.by | (request.wants_calls() ? BY_COMM | BY_PID | BY_TID : 0);
  settings.detail_mask = detail_mask(request.by);
  settings.filtered = tasks.by_id() || !tasks.comms.empty() || !tasks.cgroups.empty();
  settings.several_stacks = plan.several_stacks;
  settings.has_spans = plan.has_site(SITE_SPAN);
  // Self time takes frames that are a true stack.
  settings.self_time = plan.targets.size() > 1 && calls_can_nest(plan) && !plan.several_stacks &&
                       !plan.has_site(SITE_SPAN) && !request.reads && !request.writes;
  settings.changes_number = has_flag(SITE_CHANGES_NUMBER);
  settings.count_bytes = request.keyed_by_file() || request.keyed_by(Key::kSize) || request.reads ||
                         request.writes || request.disk;
  settings.io = settings.count_bytes || request.wants_calls() || !request.files.empty();
  settings.explain = request.explain;
  settings.slowest = request.slowest;
  if (request.slower_than)
    settings.slower_than_ns = std::max<int64_t>(request.slower_than->count(), 1);
  settings.slow_per_second = request.limits.slow_per_second;
  settings.only_sampled = request.only_sampled;
  settings.preempt_source = plan.preempt_count.source;
  settings.hardirq_shift = plan.preempt_count.hardirq_shift;
  settings.interrupt_bits = 0x7fU << settings.hardirq_shift | SERVING_SOFTIRQ;
  settings.preempt_offset = plan.preempt_count.offset;
  settings.per_cpu_offsets = plan.preempt_count.per_cpu_offsets;
}

void lay_out_slots(const Request& request, const Plan& plan, size_t cpus, Layout& layout) {
  struct settings& settings = layout.settings;
  // With every resident idle and `threads` more in flight, the table is three fifths full.
  const bool in_interrupts = plan.has_site(SITE_KERNEL) || plan.has_site(SITE_SPAN);
  settings.thread_slots = static_cast<__u32>(size_t{request.limits.threads} * 5 / 2 +
                                             (in_interrupts ? cpus * IN_NMI : 0));
  settings.max_residents = (request.limits.threads + 1) / 2;
  settings.max_depth = calls_can_nest(plan) ? request.max_depth() : 1;
  settings.first_frame = sizeof(thread) + (settings.explain ? sizeof(thread_times) : 0);
  settings.frame_size =
      sizeof(frame) + (settings.io ? sizeof(io) : 0) + (settings.explain ? sizeof(frame_times) : 0);
  const size_t slot = settings.first_frame + size_t{settings.max_depth} * settings.frame_size;
  layout.slot_size = (slot + kCacheLine - 1) / kCacheLine * kCacheLine;
}

/// Its element, its key and value, and up to two buckets.
template <class MapKey, class Value>
MapSize hash(const char* name, size_t entries) {
  constexpr size_t kOverhead = 96;
  return {name, entries, kOverhead + sizeof(MapKey) + sizeof(Value)};
}

/// Up to 6.1 at least, each CPU takes a batch of an LRU map's free elements for itself, and evicts
/// others' entries to get it.
size_t with_lru_batches(size_t entries, size_t cpus) {
  constexpr size_t kBatch = 128;
  return entries + kBatch * cpus;
}

void size_optional_maps(const Request& request, size_t cpus, Layout& layout) {
  constexpr size_t kRecentPaths = 4096, kVerdicts = 65536, kBios = 16384, kRingBytes = 4 << 20;
  const auto files = make_file_settings(request);
  const bool keeps_paths = request.keyed_by(Key::kFile) || request.keyed_by(Key::kFs);
  const bool walks = files.named || keeps_paths;
  layout.recycles_paths = walks && !keeps_paths;
  const size_t paths = keeps_paths ? 2 * size_t{request.limits.keys} + kRecentPaths
                                   : with_lru_batches(kRecentPaths, cpus);
  const size_t cells = request.explain ? MAX_CELLS : 0;
  layout.maps.insert(
      layout.maps.end(),
      {hash<__u64, path_record>("paths", walks ? paths : 0),
       hash<__u64, path_record>("kept_paths",
                                request.explain || request.slowest > 0 ? kRecentPaths : 0),
       hash<__u64, __u64>("verdicts", walks ? with_lru_batches(kVerdicts, cpus) : 0),
       {"walks", walks ? size_t{WALKS} : 0, sizeof(path_record) + 2 * NAME_SIZE},
       hash<__u64, row_key>("submitters", request.disk ? with_lru_batches(kBios, cpus) : 0),
       hash<cell_key, cell>("cells", cells),
       hash<cell_wait_key, __u64>("cell_waits", cells),
       hash<__u64, __u64>("sent_stacks", request.explain ? MAX_STACKS : 0),
       {"counters", request.events.empty() ? 0 : cpus * MAX_COUNTERS, sizeof(__u64)},
       {"slowest", request.slowest > 0 ? size_t{SLOWEST_LISTS} : 0, sizeof(slowest_list)},
       {"sampled", request.only_sampled ? size_t{SAMPLED_THREADS} : 0, sizeof(__u64)},
       {"events", layout.sends_events() ? kRingBytes : static_cast<size_t>(getpagesize()), 1}});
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
  set_what_to_gather(request, plan, settings);
  lay_out_slots(request, plan, possible_cpus, layout);

  const size_t targets = plan.targets.size();
  const size_t keys = request.by.empty() ? targets : request.limits.keys;
  settings.first_pool_row = static_cast<__u32>(targets);
  settings.max_cpu_rows = static_cast<__u32>(std::min(keys * (possible_cpus - 1), kMaxCpuRows));
  layout.rows = targets + keys + settings.max_cpu_rows + kSpareRows;
  layout.maps = {{"threads", settings.thread_slots, layout.slot_size},
                 {"rows", layout.rows, sizeof(row)},
                 hash<row_key, __u64>("keys", keys),
                 hash<row_key, __u64[2]>("cpu_rows", layout.rows)};
  size_optional_maps(request, possible_cpus, layout);
  return layout;
}

}  // namespace readlat::trace
