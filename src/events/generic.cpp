#include "events/generic.h"

#include <fmt/core.h>

#include <span>

#include "base/strings.h"

namespace readlat::events {
namespace {

struct Simple {
  uint32_t type;
  uint64_t config;
  std::string_view constant;
  std::string_view name;
  std::string_view alias;
};

#define HARDWARE(id) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id, "PERF_COUNT_HW_" #id
#define SOFTWARE(id) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id, "PERF_COUNT_SW_" #id
constexpr auto kSimple = std::to_array<Simple>({
    {HARDWARE(CPU_CYCLES), "cycles", "cpu-cycles"},
    {HARDWARE(INSTRUCTIONS), "instructions"},
    {HARDWARE(CACHE_REFERENCES), "cache-references"},
    {HARDWARE(CACHE_MISSES), "cache-misses"},
    {HARDWARE(BRANCH_INSTRUCTIONS), "branches", "branch-instructions"},
    {HARDWARE(BRANCH_MISSES), "branch-misses"},
    {HARDWARE(BUS_CYCLES), "bus-cycles"},
    {HARDWARE(STALLED_CYCLES_FRONTEND), "stalled-cycles-frontend", "idle-cycles-frontend"},
    {HARDWARE(STALLED_CYCLES_BACKEND), "stalled-cycles-backend", "idle-cycles-backend"},
    {HARDWARE(REF_CPU_CYCLES), "ref-cycles"},
    {SOFTWARE(CPU_CLOCK), "cpu-clock"},
    {SOFTWARE(TASK_CLOCK), "task-clock"},
    {SOFTWARE(PAGE_FAULTS), "page-faults", "faults"},
    {SOFTWARE(CONTEXT_SWITCHES), "context-switches", "cs"},
    {SOFTWARE(CPU_MIGRATIONS), "cpu-migrations", "migrations"},
    {SOFTWARE(PAGE_FAULTS_MIN), "minor-faults"},
    {SOFTWARE(PAGE_FAULTS_MAJ), "major-faults"},
    {SOFTWARE(ALIGNMENT_FAULTS), "alignment-faults"},
    {SOFTWARE(EMULATION_FAULTS), "emulation-faults"},
    {SOFTWARE(DUMMY), "dummy"},
    {SOFTWARE(BPF_OUTPUT), "bpf-output"},
    {SOFTWARE(CGROUP_SWITCHES), "cgroup-switches"},
});
#undef HARDWARE
#undef SOFTWARE

/// A part of a cache event's name. Its place in its table is its number in the encoding.
struct Part {
  std::string_view name;
  std::string_view constant;
  /// In lower case, with - for _. A spelling comes before any other that it starts with.
  std::string_view spellings;
};

constexpr auto kCaches = std::to_array<Part>({
    {"L1-dcache", "L1D", "l1-dcache l1-data l1-d l1d"},
    {"L1-icache", "L1I", "l1-icache l1-instruction l1-i l1i"},
    {"LLC", "LL", "llc ll l2"},
    {"dTLB", "DTLB", "dtlb d-tlb data-tlb"},
    {"iTLB", "ITLB", "itlb i-tlb instruction-tlb"},
    {"branch", "BPU", "branches branch bpu btb bpc"},
    {"node", "NODE", "node"},
});
constexpr auto kOperations = std::to_array<Part>({
    {"load", "RD", "loads load read rd"},
    {"store", "WR", "stores store write wr"},
    {"prefetch", "PF", "prefetches prefetch pref pf speculative-read speculative-load"},
});
constexpr auto kResults = std::to_array<Part>({
    {"access", "ACCESS", "refs reference ops access"},
    {"misses", "MISS", "misses miss"},
});

struct CacheEvent {
  uint64_t cache;
  uint64_t operation;
  uint64_t result;

  std::string name() const {
    const auto start = fmt::format("{}-{}", kCaches[cache].name, kOperations[operation].name);
    if (result == PERF_COUNT_HW_CACHE_RESULT_MISS) return start + "-misses";
    return start + (operation == PERF_COUNT_HW_CACHE_OP_PREFETCH ? "es" : "s");
  }
  std::string constant() const {
    return fmt::format("PERF_COUNT_HW_CACHE_{}_{}_{}", kCaches[cache].constant,
                       kOperations[operation].constant, kResults[result].constant);
  }
  /// Nothing stores to an instruction cache, for example.
  bool makes_sense() const {
    if (cache == PERF_COUNT_HW_CACHE_L1I) return operation != PERF_COUNT_HW_CACHE_OP_WRITE;
    const bool read_only = cache == PERF_COUNT_HW_CACHE_ITLB || cache == PERF_COUNT_HW_CACHE_BPU;
    return !read_only || operation == PERF_COUNT_HW_CACHE_OP_READ;
  }
};

std::vector<CacheEvent> cache_events() {
  std::vector<CacheEvent> all;
  for (uint64_t cache = 0; cache < kCaches.size(); ++cache) {
    for (uint64_t operation = 0; operation < kOperations.size(); ++operation) {
      for (uint64_t result = 0; result < kResults.size(); ++result) {
        all.push_back({cache, operation, result});
      }
    }
  }
  std::erase_if(all, [](const CacheEvent& event) { return !event.makes_sense(); });
  return all;
}

/// Takes one of `parts` and the - after it off the front of `text`.
std::optional<uint64_t> take_part(std::string_view& text, std::span<const Part> parts) {
  for (size_t number = 0; number < parts.size(); ++number) {
    for (const auto spelling : split(parts[number].spellings, ' ')) {
      if (!text.starts_with(std::string(spelling) + '-')) continue;
      text.remove_prefix(spelling.size() + 1);
      return number;
    }
  }
  return std::nullopt;
}

/// As in perf, the operation and the result come in either order, and default to a read access.
std::optional<CacheEvent> parse_cache_event(std::string name) {
  constexpr std::string_view kConstant = "perf_count_hw_cache_";
  if (name.starts_with(kConstant)) {
    name.erase(0, kConstant.size());
    std::ranges::replace(name, '_', '-');
  }
  name += '-';
  std::string_view rest = name;
  const auto cache = take_part(rest, kCaches);
  if (!cache) return std::nullopt;
  auto operation = take_part(rest, kOperations);
  const auto result = take_part(rest, kResults);
  if (!operation) operation = take_part(rest, kOperations);
  if (!rest.empty()) return std::nullopt;
  return CacheEvent{*cache, operation.value_or(0), result.value_or(0)};
}

Event make_event(std::string canonical, uint32_t type, uint64_t config) {
  Event event{.canonical = std::move(canonical), .encodings = {{.attr = make_attr(type, config)}}};
  if (type == PERF_TYPE_SOFTWARE && config <= PERF_COUNT_SW_TASK_CLOCK) {
    event.scale = 1e-6;
    event.unit = "msec";
  }
  return event;
}

}  // namespace

std::optional<Event> find_generic(std::string_view name) {
  if (name.empty()) return std::nullopt;
  const std::string lower = to_lower(name);
  for (const auto& simple : kSimple) {
    if (lower == simple.name || lower == simple.alias || lower == to_lower(simple.constant)) {
      return make_event(std::string(simple.name), simple.type, simple.config);
    }
  }
  const auto event = parse_cache_event(lower);
  if (!event) return std::nullopt;
  return make_event(event->name(), PERF_TYPE_HW_CACHE,
                    event->cache | event->operation << 8 | event->result << 16);
}

std::vector<std::string> generic_names() {
  std::vector<std::string> names;
  names.reserve(kSimple.size());
  for (const auto& simple : kSimple) names.emplace_back(simple.name);
  for (const auto& event : cache_events()) names.push_back(event.name());
  return names;
}

std::vector<std::string> generic_aliases() {
  std::vector<std::string> names;
  for (const auto& simple : kSimple) {
    if (!simple.alias.empty()) names.emplace_back(simple.alias);
    names.emplace_back(simple.constant);
  }
  for (const auto& event : cache_events()) names.push_back(event.constant());
  return names;
}

bool is_time_event(std::string_view name) {
  return std::ranges::count(kTimeEvents, to_lower(name)) != 0;
}

}  // namespace readlat::events
