#include "trace/read/retirement.h"

#include <cstring>
#include <set>

#include "trace/read/slots.h"

namespace readlat::trace {
namespace {

/// The rows in the kernel's memory, and all that leads to them.
class RowPool {
 public:
  explicit RowPool(const Engine& engine)
      : engine_(engine), rows_(engine.map_fd(&Maps::rows), 0, engine.layout().rows * sizeof(row)) {}

  /// Returns those of the rows that something still led to.
  std::set<size_t> unlink(const std::set<size_t>& numbers) const {
    std::set<size_t> linked;
    for (const size_t number : numbers) {
      if (unlink_from_maps(number)) linked.insert(number);
    }
    for (__u64& entry : engine_.recent_rows()) {
      const size_t number = load(entry) % (size_t{1} << ROW_NUMBER_BITS);
      if (!numbers.contains(number)) continue;
      std::atomic_ref(entry).store(0);
      linked.insert(number);
    }
    for_each_slot(engine_, [&](const Slot& slot) {
      for (auto& cached : const_cast<struct slot&>(slot.header).cache) {
        const size_t number = load(cached.row);
        if (load(cached.target_and_cpu) == NO_ROW || !numbers.contains(number)) continue;
        std::atomic_ref(cached.target_and_cpu).store(NO_ROW);
        linked.insert(number);
      }
    });
    return linked;
  }

  /// `ids` has the rows that stay, whose texts stay too.
  void free(const std::set<size_t>& numbers, const RowIds& ids) const {
    std::set<uint64_t> unused;
    for (const size_t number : numbers) {
      row& idle = at(number);
      unused.insert(std::begin(idle.key.words), std::end(idle.key.words));
      std::memset(static_cast<void*>(&idle), 0, offsetof(row, lock));
      std::atomic_ref(idle.lock).fetch_sub(1);
    }
    for (const auto& [number, id] : ids) {
      for (const uint64_t word : at(number).key.words) unused.erase(word);
    }
    for (const uint64_t word : unused)
      bpf_map_delete_elem(engine_.map_fd(&Maps::kept_texts), &word);
  }

 private:
  row& at(size_t number) const { return rows_.as<row>()[number]; }

  /// The key may have been admitted anew, with other rows.
  bool unlink_from_maps(size_t number) const {
    const row& idle = at(number);
    struct state& state = engine_.state();
    key_entry entry{};
    const int keys = engine_.map_fd(&Maps::keys);
    const bool was_admitted = bpf_map_lookup_elem(keys, &idle.key, &entry) == 0 &&
                              entry.late_ns == idle.late_ns &&
                              bpf_map_delete_elem(keys, &idle.key) == 0;
    if (was_admitted) std::atomic_ref(state.own_keys).fetch_sub(1);

    const cpu_row_key wanted{idle.cpu, idle.key};
    uint32_t own = 0;
    const int cpu_rows = engine_.map_fd(&Maps::cpu_rows);
    const bool was_listed = bpf_map_lookup_elem(cpu_rows, &wanted, &own) == 0 && own == number &&
                            bpf_map_delete_elem(cpu_rows, &wanted) == 0;
    // That counts each of a key's rows but one.
    if (was_listed && !was_admitted && load(state.cpu_rows) > 0)
      std::atomic_ref(state.cpu_rows).fetch_sub(1);
    return was_admitted || was_listed;
  }

  const Engine& engine_;
  kernel::Mapping rows_;
};

}  // namespace

void Retirement::step(const LoadedRun& run, const model::LatencyReport& report, uint64_t now_ns,
                      RowIds& ids) {
  // A program that has found a row is done with it in far less than this.
  const uint64_t grace_ns = std::min<uint64_t>(idle_ns_, 1'000'000'000);
  struct state& state = run.engine.state();
  const auto& settings = run.engine.layout().settings;
  const bool full = settings.key_words > 0 && load(state.own_keys) >= full_keys_;
  auto next = watches_.begin();  // The two are in the same order.
  for (const auto& [id, row] : report.rows) {
    if (id.other) continue;
    const auto at =
        next != watches_.end() && next->first == id ? next : watches_.try_emplace(id).first;
    next = std::next(at);
    Watch& watch = at->second;
    if (std::exchange(watch.count, row.latency.count()) != row.latency.count())
      watch.changed_ns = now_ns;
  }
  const auto is_due = [&](const Watch& watch) {
    return now_ns - watch.changed_ns >= idle_ns_ && (full || watch.unlinked_ns);
  };
  if (std::ranges::none_of(watches_, is_due, &decltype(watches_)::value_type::second)) return;
  std::set<size_t> idle;
  for (const auto& [number, id] : ids) {
    const auto watch = watches_.find(id);
    if (watch != watches_.end() && is_due(watch->second)) idle.insert(number);
  }
  if (idle.empty()) return;

  std::atomic_ref(state.overflowed).store(1);  // So that a key that comes back is late.
  const RowPool pool(run.engine);
  for (const size_t number : pool.unlink(idle)) watches_.at(ids.at(number)).unlinked_ns = now_ns;
  std::erase_if(idle, [&](size_t number) {
    auto& unlinked_ns = watches_.at(ids.at(number)).unlinked_ns;
    if (!unlinked_ns) unlinked_ns = now_ns;
    return now_ns - *unlinked_ns < grace_ns;
  });
  for (const size_t number : idle) {
    const auto watch = watches_.extract(ids.extract(number).mapped());
    if (watch) calls_ += watch.mapped().count;
  }
  pool.free(idle, ids);
}

}  // namespace readlat::trace
