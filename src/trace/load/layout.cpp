#include "trace/load/layout.h"

#include <unistd.h>

#include <bit>

#include "trace/sources/skeleton.h"

namespace readlat::trace {
namespace {

constexpr size_t kCacheLine = 64;

/// Rows for single CPUs beyond each key's first, whatever the number of CPUs: 24 MiB.
constexpr size_t kMaxCpuRows = 8192;

/// For the rows that racing CPUs skip or make twice, and for the keys that they admit past a limit.
constexpr size_t kSpareRows = 64;

void copy_settings(const Request& request, const Plan& plan, struct settings& settings) {
  settings.by = request.key_mask();
  settings.key_words = key_words(settings.by);
  settings.key_parts =
      std::popcount(settings.by & TASK_KEYS) + std::popcount(settings.by & CALL_KEYS);
  settings.recycles_rows = request.retire_after.has_value();
  settings.slowest = request.slowest;
  if (request.slower_than)
    settings.slower_than_ns = std::max<int64_t>(request.slower_than->count(), 1);
  settings.slow_per_second = request.limits.slow_per_second;
  settings.user_reads_lock = plan.user_reads_lock;
  settings.surveys = request.survey;
  settings.knows_idle = !plan.has_site(SITE_USER) && !plan.has_site(SITE_SPAN);
  settings.only_sampled = request.only_sampled;
  settings.preempt_source = plan.preempt_count.source;
  settings.hardirq_shift = plan.preempt_count.hardirq_shift;
  settings.preempt_offset = plan.preempt_count.offset;
  settings.per_cpu_offsets = plan.preempt_count.per_cpu_offsets;
}

void copy_value_settings(const ValuePlan& plan, struct settings& settings) {
  settings.value_count = static_cast<__u32>(plan.values.size());
  settings.condition_count = plan.conditions;
  for (const auto& [key, index] : plan.of_keys) settings.key_values[key] = static_cast<__u8>(index);
  settings.plain_values = ~0U;
  for (size_t at = 0; at < plan.recipes.size(); ++at) {
    const size_t index = at % plan.values.size();
    const value_recipe& recipe = plan.recipes[at];
    settings.value_forms[index] |= 1U << recipe.form;
    if (is_late(recipe)) settings.late_values |= 1U << index;
    if (recipe.form != FORM_NUMBER || recipe.reads > 0 || recipe.narrowing_count > 1 ||
        recipe.offsets[MAX_READS] != 0)
      settings.plain_values &= ~(1U << index);
  }
}

/// Returns the most keys that can have rows at once; see core/admission.bpf.h.
size_t limit_keys(const Request& request, const Plan& plan, struct settings& settings) {
  if (settings.key_words == 0) return plan.targets.size();
  // Several stacks in the kernel can have one name.
  constexpr unsigned kIdsOfStack = 4, kLeastExtra = 64;
  settings.max_keys =
      std::min(request.max_keys() * (plan.has(CALL_STACKS) ? kIdsOfStack : 1), Limits::kMaxKeys);
  settings.max_late_keys = std::max(request.max_keys() / 4, kLeastExtra);
  settings.max_overflow_keys = settings.key_parts > 1 ? settings.max_late_keys : 0;
  return settings.max_keys + settings.max_late_keys + settings.max_overflow_keys + kSpareRows;
}

void lay_out_slots(const Request& request, const Plan& plan, size_t cpus, Layout& layout) {
  struct settings& settings = layout.settings;
  // With every resident idle and `threads` more in flight, the table is three fifths full. The
  // slots of --explain are large, and theirs is four fifths full. One claim in 200,000 fails then.
  const size_t threads = request.limits.threads;
  const bool dense = (plan.has(EXPLAIN) || (plan.has(DELAYS) && plan.calls_can_nest())) &&
                     threads >= Limits::kThreads;
  settings.max_residents = static_cast<__u32>(dense ? threads / 10 : (threads + 1) / 2);
  settings.slot_count = static_cast<__u32>(1 + (dense ? threads * 11 / 8 : threads * 5 / 2) +
                                           (plan.sees_interrupts ? cpus * IN_NMI : 0));
  settings.slot_probes = dense ? 56 : 24;
  settings.max_open_ids = static_cast<__u32>(threads);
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

/// How many of the keys of a row can be texts.
size_t texts_in_key(const Request& request, const Plan& plan) {
  return std::ranges::count_if(request.by, [&plan](Key part) {
    return part == BY_FILE || part == BY_FS || (kKeys[part].format == AS_VALUE && plan.has(TEXTS));
  });
}

void size_optional_maps(const Request& request, const Plan& plan, size_t keys, size_t cpus,
                        Layout& layout) {
  constexpr size_t kRecentTexts = 4096, kRejected = 65536, kBios = 16384;
  const bool has_texts = (plan.features & TEXT_FEATURES) != 0;
  const bool walks = has_texts || plan.has(CALL_STACKS);
  const size_t kept = keys * texts_in_key(request, plan) +
                      (plan.has(EXPLAIN) || plan.has(SLOWEST) ? size_t{MAX_TEXTS_OF_CALLS} : 0);
  const bool binds_goroutines =
      plan.has(GOROUTINES) && (plan.follows_waits() || plan.has(COUNTERS));
  const auto if_explain = [&plan](size_t entries) { return plan.has(EXPLAIN) ? entries : 0; };
  const auto if_waits = [&plan](size_t entries) { return plan.follows_waits() ? entries : 0; };
  const auto if_stacks = [&plan](size_t entries) { return plan.has(CALL_STACKS) ? entries : 0; };
  layout.maps.insert(
      layout.maps.end(),
      {hash<__u64, text_record>(&Maps::texts, has_texts ? with_lru_batches(kRecentTexts, cpus) : 0),
       hash<__u64, text_record>(&Maps::kept_texts, kept, plan.lazy_maps),
       hash<__u64, __u64>(&Maps::rejected_files,
                          request.files.globs.empty() ? 0 : with_lru_batches(kRejected, cpus)),
       {&Maps::unwind_rules, if_stacks(UNWIND_RULES), sizeof(learnt_rule)},
       hash<__u64, __u64>(&Maps::sent_call_stacks, if_stacks(MAX_CALL_STACKS)),
       {&Maps::walks, walks ? size_t{WALKS} : 0, 2 * sizeof(text_record)},
       hash<__u64, task_keys>(&Maps::submitters,
                              plan.has(DISKS) ? with_lru_batches(kBios, cpus) : 0),
       hash<cell_key, cell>(&Maps::cells, if_explain(MAX_CELLS), plan.lazy_maps),
       hash<cell_wait_key, __u64>(&Maps::cell_waits, if_explain(MAX_CELLS), plan.lazy_maps),
       {&Maps::quick_cells, if_explain(QUICK_CELLS), sizeof(quick_cell)},
       {&Maps::known_waits, if_waits(WAIT_PLACES), sizeof(known_wait)},
       {&Maps::lock_histories, if_waits(LOCK_PLACES), sizeof(lock_history)},
       {&Maps::wanted_locks, if_waits(LOCK_PLACES), sizeof(wanted_lock)},
       {&Maps::stack_layouts, if_waits(STACK_LAYOUTS), sizeof(stack_layout)},
       hash<__u64, __u64>(&Maps::sent_stacks, if_waits(MAX_STACKS)),
       hash<__u64, lanes>(&Maps::bound_goroutines,
                          binds_goroutines ? with_lru_batches(request.limits.threads, cpus) : 0),
       hash<__u64, __u64>(&Maps::lost_restarts,
                          plan.has(GOROUTINES) ? with_lru_batches(1024, cpus) : 0),
       {&Maps::counters, plan.has(COUNTERS) ? cpus * MAX_COUNTERS : 0, sizeof(__u64)},
       {&Maps::slowest, plan.has(SLOWEST) ? size_t{SLOWEST_LISTS} * SLOWEST_KINDS : 0,
        sizeof(slowest_list)},
       {&Maps::sampled, request.only_sampled ? size_t{SAMPLED_THREADS} : 0, sizeof(__u64)},
       {&Maps::events,
        sends_events(plan) ? size_t{EVENT_RING_SIZE} : static_cast<size_t>(getpagesize()), 1}});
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
  copy_value_settings(plan.values, settings);
  lay_out_slots(request, plan, possible_cpus, layout);

  const size_t targets = plan.targets.size();
  const size_t keys = limit_keys(request, plan, settings);
  settings.first_pool_row = static_cast<__u32>(targets);
  settings.max_cpu_rows = static_cast<__u32>(std::min(keys * (possible_cpus - 1), kMaxCpuRows));
  settings.pool_size = static_cast<__u32>(keys + settings.max_cpu_rows + kSpareRows);
  layout.rows = targets + settings.pool_size;
  layout.key_size = offsetof(row_key, words) + settings.key_words * sizeof(__u64);
  layout.maps = {{&Maps::slots, settings.slot_count, layout.slot_size},
                 {&Maps::rows, layout.rows, sizeof(row)},
                 hash<row_key, key_entry>(&Maps::keys, keys),
                 hash<row_key, __u64>(&Maps::row_losses, std::min<size_t>(keys, MAX_LOSSY_ROWS)),
                 hash<row_key, __u64[2]>(&Maps::cpu_rows, layout.rows)};
  size_optional_maps(request, plan, keys, possible_cpus, layout);
  return layout;
}

}  // namespace readlat::trace
