#include "model/compare/comparison.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "base/strings.h"
#include "model/compare/rows.h"
#include "model/merge.h"
#include "readlat/error.h"

namespace readlat::model {
namespace {

constexpr int kUsageStatus = 2;

std::optional<double> to_decimal(const std::string& text) {
  double value = 0;
  const char* end = text.data() + text.size();
  const auto [stop, fault] = std::from_chars(text.data(), end, value, std::chars_format::fixed);
  if (fault != std::errc() || stop != end || !std::isfinite(value)) return std::nullopt;
  return value;
}

/// The kinds of report that can be compared.
std::vector<std::string> contents(const Runs& runs) {
  std::vector<std::string> kinds;
  if (runs.latency) kinds.emplace_back("latencies");
  if (!runs.counters.empty()) kinds.emplace_back("counters");
  if (!runs.samples.empty()) kinds.emplace_back("samples");
  return kinds;
}

/// Throws if there are none.
std::vector<std::string> shared_contents(const Runs& before, const Runs& after) {
  auto shared = shared_keys(contents(before), contents(after));
  if (!shared.empty()) return shared;
  const auto words = [](const Runs& runs) {
    return contents(runs).empty() ? "a list of events" : join_words(contents(runs));
  };
  throw Error(words(before) == words(after)
                  ? fmt::format("both files hold {}, which diff does not compare", words(before))
                  : fmt::format("cannot compare {} with {}", words(before), words(after)),
              "diff takes two runs of the tracer, of top, of stat or of sample.");
}

}  // namespace

Gate parse_gate(const std::string& text) {
  auto words = text;
  std::erase(words, ' ');
  const size_t sign = words.find('>');
  if (sign == std::string::npos) {
    throw Error(fmt::format("'{}' has no >", text),
                "Write it like 'p99>10%', in quotes, or the shell takes the > for itself.",
                kUsageStatus);
  }
  auto number = words.substr(sign + 1);
  if (number.starts_with('+')) number.erase(0, 1);
  const auto percent =
      number.ends_with('%') ? to_decimal(number.substr(0, number.size() - 1)) : std::nullopt;
  if (sign == 0 || !percent || *percent < 0) {
    throw Error(fmt::format("'{}' is not a figure and a growth in percent", text),
                "Write it like 'p99>10%', 'mean>2.5%' or 'instructions>1%'.", kUsageStatus);
  }
  return {words.substr(0, sign), *percent / 100};
}

std::optional<double> percentile_share(const std::string& figure) {
  if (figure == "p999") return 0.999;  // As the JSON spells it.
  const auto percent = figure.starts_with('p') ? to_decimal(figure.substr(1)) : std::nullopt;
  if (!percent || *percent < 0.0001 || *percent > 99.9999) return std::nullopt;
  return *percent / 100;
}

bool is_latency_figure(const std::string& figure) {
  return figure == "mean" || figure == "calls" || percentile_share(figure);
}

const char* verdict_name(Verdict verdict) {
  constexpr std::array kNames{"pass", "unproven", "unknown", "fail"};
  return kNames.at(static_cast<size_t>(verdict));
}

std::optional<Estimate> FigureChange::change() const {
  if (!before || !after) return std::nullopt;
  return relative_change(*before, *after);
}

int FigureChange::clear_direction() const {
  constexpr double kClearChange = 0.1;
  const auto bounds = change();
  if (!bounds || unit != "ns") return 0;
  if (bounds->low > kClearChange) return 1;
  return bounds->high && *bounds->high < -kClearChange ? -1 : 0;
}

Check judge(const Gate& gate, const FigureChange& figure, const std::string& doubt) {
  Check check{.gate = gate, .change = figure.change()};
  if (check.change && check.change->low && *check.change->low > gate.limit) {
    check.verdict = Verdict::kFail;
  } else if (!doubt.empty() || !check.change || !check.change->bounded()) {
    check.verdict = Verdict::kUnknown;
    check.reason = doubt.empty() ? "too few calls" : doubt;
  } else if (check.change->value > gate.limit) {
    check.verdict = Verdict::kUnproven;
  }
  return check;
}

Verdict RowChange::worst() const {
  Verdict worst = Verdict::kPass;
  for (const auto& check : checks) worst = std::max(worst, check.verdict);
  return worst;
}

size_t Comparison::count(Verdict verdict) const {
  size_t total = 0;
  for (const auto& row : rows) {
    total += static_cast<size_t>(std::ranges::count(row.checks, verdict, &Check::verdict));
  }
  return total;
}

size_t Comparison::checks() const {
  size_t total = 0;
  for (const auto& row : rows) total += row.checks.size();
  return total;
}

Comparison compare(const Runs& before, const Runs& after, const std::vector<Gate>& gates,
                   const CompareOptions& options) {
  const auto shared = shared_contents(before, after);
  const bool latency = before.latency && after.latency;
  const bool counters = !before.counters.empty() && !after.counters.empty();
  Comparison result{.before = merge_info(before.sources),
                    .after = merge_info(after.sources),
                    .scale = options.scale};
  for (const auto& note : before.notes) result.notes.push_back("before: " + note);
  for (const auto& note : after.notes) result.notes.push_back("after: " + note);
  if (contents(before) != contents(after)) {
    result.notes.push_back(
        fmt::format("only the {} are in both runs, and are compared", join_words(shared)));
  }

  std::vector<Gate> for_latency;
  std::vector<Gate> for_counters;
  for (const auto& gate : gates) {
    const bool of_latency = latency && is_latency_figure(gate.figure);
    if (!latency && !counters) {
      throw Error("--fail-if cannot judge samples",
                  "Count the event with readlat stat, and check those runs.", kUsageStatus);
    }
    if (!of_latency && !counters) {
      throw Error(fmt::format("--fail-if cannot judge '{}' of a latency", gate.figure),
                  "Use a percentile like p99 or p99.9, mean, or calls.", kUsageStatus);
    }
    (of_latency ? for_latency : for_counters).push_back(gate);
  }
  if (latency) {
    const auto runs = pair_runs(*before.latency, *after.latency, options.pairs, result);
    compare_latency(runs, before.latency_cut_off || after.latency_cut_off, for_latency, result);
    diagnose(runs, result);
  }
  if (counters) compare_counters(before.counters, after.counters, for_counters, result);
  if (!before.samples.empty() && !after.samples.empty()) {
    compare_profiles(before.samples, after.samples,
                     latency ? CompareOptions{.scale = options.scale} : options, result);
  }
  std::ranges::stable_sort(result.rows, std::greater(), [](const RowChange& row) {
    return std::pair(row.worst(), std::max(row.before.sum_ns, row.after.sum_ns));
  });
  return result;
}

}  // namespace readlat::model
