#include "model/counters/derived.h"

#include <algorithm>
#include <array>
#include <string_view>

namespace readlat::model {
namespace {

using Rows = std::span<const CounterRow>;

struct Conversion {
  std::string_view from;
  double factor;
  std::string_view to;
};

constexpr double kMiB = 1 << 20;
constexpr auto kRates = std::to_array<Conversion>({
    {"B", 1 / kMiB, "MiB/s"},
    {"Bytes", 1 / kMiB, "MiB/s"},
    {"bytes", 1 / kMiB, "MiB/s"},
    {"KiB", 1024 / kMiB, "MiB/s"},
    {"GiB", 1024, "MiB/s"},
    {"Joules", 1, "W"},
});

bool is_clock(std::string_view name) {
  return name == "task-clock" || name == "cpu-clock";
}

double events_of(const CounterRow& row) {
  return row.spread && row.scale > 0 ? row.spread->mean / row.scale
                                     : static_cast<double>(row.tally.estimate);
}

/// The event of which this one is a part; empty if there is none.
std::string whole_of(std::string name) {
  if (name == "cache-misses") return "cache-references";
  if (name == "branch-misses") return "branches";
  if (name.starts_with("stalled-cycles-")) return "cycles";
  constexpr std::string_view kMisses = "-misses";
  if (!name.ends_with(kMisses)) return {};
  name.resize(name.size() - kMisses.size());
  return name + (name.ends_with("prefetch") ? "es" : "s");
}

/// Prefers one of the row's own group, which was measured during the very same time.
std::optional<double> divide_by(const std::string& name, const CounterRow& row, Rows peers) {
  const CounterRow* best = nullptr;
  for (const auto& peer : peers) {
    if (peer.measures != name || peer.mode != row.mode || !peer.counted()) continue;
    if (best == nullptr || peer.group == row.group) best = &peer;
  }
  if (best == nullptr || events_of(*best) == 0) return std::nullopt;
  return events_of(row) / events_of(*best);
}

std::optional<Derived> ratio(const CounterRow& row, Rows peers) {
  const auto prefix = row.measures.substr(0, row.measures.find('/') + 1);
  const auto name = row.measures.substr(prefix.size());
  if (name == "instructions") {
    if (auto ipc = divide_by(prefix + "cycles", row, peers)) return {{*ipc, "insn per cycle"}};
  } else if (name == "cycles") {
    if (auto ghz = divide_by(prefix + "task-clock", row, peers)) return {{*ghz, "GHz"}};
  } else if (const auto whole = whole_of(name); !whole.empty()) {
    if (auto part = divide_by(prefix + whole, row, peers)) return {{*part * 100, "% of " + whole}};
  }
  return std::nullopt;
}

}  // namespace

Derived rate_of(const CounterRow& row, double seconds) {
  if (is_clock(row.measures) || row.measures == "user_time" || row.measures == "system_time") {
    return {events_of(row) / 1e9 / seconds, "CPUs utilized"};
  }
  const auto* known = std::ranges::find(kRates, row.unit, &Conversion::from);
  if (known == kRates.end()) return {row.exact_value() / seconds, row.unit + "/s"};
  return {row.exact_value() * known->factor / seconds, std::string(known->to)};
}

std::vector<std::optional<Derived>> derive(const CounterReport& report) {
  std::vector<std::optional<Derived>> figures;
  for (auto first = report.rows.begin(); first != report.rows.end();) {
    const auto last = std::find_if(first, report.rows.end(), [&first](const CounterRow& row) {
      return row.cpu != first->cpu || row.cgroup != first->cgroup;
    });
    const Rows peers(first, last);
    for (const auto& row : peers) {
      auto& figure = figures.emplace_back();
      if (!row.counted() || row.snapshot || row.measures == "duration_time") continue;
      figure = ratio(row, peers);
      if (!figure && report.info.seconds > 0) figure = rate_of(row, report.info.seconds);
    }
    first = last;
  }
  return figures;
}

}  // namespace readlat::model
