#include "render/words/labels.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/strings.h"
#include "base/units.h"

namespace readlat::render {

std::vector<std::string> key_cells(const model::RowId& id, size_t count, const char* missing) {
  std::vector<std::string> cells(count, "(other)");
  for (size_t i = 0; i < count; ++i) {
    if (id.has_given_up(i)) continue;
    cells[i] = model::key_text(id.key[i]).value_or(missing);
    if (cells[i] == "(other)" || cells[i].starts_with("(other ")) cells[i].replace(0, 1, "\\x28");
  }
  return cells;
}

std::vector<std::string> key_words(const model::RowId& id, const std::vector<std::string>& by) {
  auto cells = key_cells(id, by.size());
  for (size_t i = 0; i < by.size() && !id.key.empty(); ++i) {
    const bool is_noun = is_one_of(
        by[i],
        "comm pid tid cpu errno cgroup container pod file filetype size device op uid peer port "
        "caller stack");
    if (id.has_given_up(i)) cells[i] = fmt::format("(other {}s)", is_noun ? by[i] : "value");
  }
  return cells;
}

std::string short_stack(const std::string& key) {
  constexpr size_t kFrames = 3;
  const auto frames = split(key, ';');
  if (frames.size() <= kFrames) return key;
  return "...;" + key.substr(frames[frames.size() - kFrames].data() - key.data());
}

std::vector<std::string> with_short_stacks(std::vector<std::string> cells,
                                           const std::vector<std::string>& by) {
  for (size_t i = 0; i < cells.size(); ++i) {
    if (by[i] == "stack") cells[i] = short_stack(cells[i]);
  }
  return cells;
}

std::string abridged(const std::string& frame) {
  constexpr size_t kLongName = 40;
  if (frame.size() <= kLongName || frame.find("operator") != std::string::npos) return frame;
  std::string name;
  int depth = 0;
  for (const char letter : frame) {
    if (letter == '>' && --depth == 0) name += "...";
    if (depth == 0) name += letter;
    if (letter == '<') ++depth;
  }
  return depth == 0 ? name : frame;
}

std::string without_file(const std::string& target) {
  const size_t colon = target.find(':');
  const bool has_file = colon != std::string::npos && !model::is_span({.name = target});
  return has_file && target.compare(colon, 2, "::") != 0 ? target.substr(colon + 1) : target;
}

std::string target_title(const model::Target& target) {
  if (!target.substitute_for) return fmt::format("{} ({})", target.name, target.backend);
  return fmt::format("{} ({}, substitute for {}{})", target.name, target.backend,
                     *target.substitute_for,
                     target.substitute_reason ? ": " + *target.substitute_reason : "");
}

std::string percentiles_line(const model::Histogram& histogram) {
  if (histogram.empty()) return "";
  const auto at = [&](double share) { return format_ns(*histogram.percentile_ns(share)); };
  return fmt::format("p50 {}  p90 {}  p99 {}  p99.9 {}  max {}  mean {}  min {}", at(0.5), at(0.9),
                     at(0.99), at(0.999), format_ns(histogram.max_ns),
                     format_ns(*histogram.mean_ns()), format_ns(histogram.min_ns));
}

std::string format_edge(uint64_t ns) {
  auto value = static_cast<double>(ns);
  const char* unit = "ns";
  for (const char* larger : {"us", "ms", "s"}) {
    if (value < 1000) break;
    value /= 1000;
    unit = larger;
  }
  const int decimals = value < 10 ? 2 : (value < 100 ? 1 : 0);
  auto number = fmt::format("{:#.{}f}", value, decimals);  // The # keeps the point.
  number.erase(number.find_last_not_of('0') + 1);
  if (number.back() == '.') number.pop_back();
  return number + unit;
}

std::string format_bytes(double bytes) {
  if (bytes < 999.5) return fmt::format("{:.0f}B", bytes);
  const char* unit = "";
  for (const char* larger : {"KiB", "MiB", "GiB", "TiB", "PiB"}) {
    if (bytes < 999.5) break;
    bytes /= 1024;
    unit = larger;
  }
  return fmt::format("{:.{}f}{}", bytes, bytes < 9.95 ? 1 : 0, unit);
}

std::vector<std::string> omissions(const model::LatencyReport& report) {
  std::vector<std::string> lines;
  if (report.slow_calls_skipped.value_or(0) > 0) {
    lines.push_back(format_count(*report.slow_calls_skipped, "slow call") +
                    " came too fast to print; the histogram has them all");
  }
  if (report.partial_rows() > 0) lines.emplace_back(kPartialRowsLine);
  std::ranges::move(model::describe_gaps(report), std::back_inserter(lines));
  return lines;
}

std::string ledger_line(const model::Ledger& ledger, const char* lost) {
  const auto carried_over =
      ledger.carried_over > 0 ? " and " + format_count(ledger.carried_over) + " carried over" : "";
  std::string line =
      fmt::format("{} entered{}: {} recorded, {}{} still running, {} {}",
                  format_count(ledger.entered), carried_over, format_count(ledger.recorded),
                  ledger.in_flight_at_most && ledger.in_flight > 0 ? "at most " : "",
                  format_count(ledger.in_flight), format_count(ledger.total_lost()), lost);
  const char* separator = " (";
  for (const auto& [key, count] : ledger.lost) {
    std::string reason = key;
    std::ranges::replace(reason, '_', ' ');
    line += fmt::format("{}{} {}", separator, format_count(count), reason);
    separator = ", ";
  }
  if (!ledger.lost.empty()) line += ')';
  if (ledger.oldest_in_flight_ns) {
    line += "; the oldest has run for " + format_ns(*ledger.oldest_in_flight_ns);
  }
  if (ledger.unmatched_returns > 0) {
    line += "; " + format_count(ledger.unmatched_returns, "return") + " with no entry seen";
  }
  if (ledger.kernel_missed.value_or(0) > 0) {
    line += "; the kernel skipped " + format_count(*ledger.kernel_missed, "probe");
  }
  return ledger.dropped.conditions.empty() ? line : line + "; " + dropped_line(ledger.dropped);
}

std::string dropped_line(const model::Dropped& dropped) {
  // This condition is that of `readlat top`, and no --where.
  if (dropped.conditions == std::set<std::string>{"not idle"})
    return format_count(dropped.calls, "idle call") + " left out";
  std::string line =
      fmt::format("--where {} dropped {}",
                  join({dropped.conditions.begin(), dropped.conditions.end()}, " and "),
                  format_count(dropped.calls, "call"));
  if (dropped.unreadable > 0)
    line += fmt::format(" ({} as unreadable)", format_count(dropped.unreadable));
  if (dropped.undecided > 0)
    line += fmt::format(", and waits for {} to return", format_count(dropped.undecided));
  return line;
}

}  // namespace readlat::render
