#include "model/top/ranking.h"

#include <algorithm>
#include <numeric>

#include "model/explain/call_set.h"
#include "model/top/holdup.h"

namespace readlat::model {
namespace {

constexpr size_t kMaxFindings = 3;
/// One delay of this length is a finding. A routine one has to be longer.
constexpr uint64_t kLongDelayNs = 250'000'000;
constexpr uint64_t kLongRoutineDelayNs = 1'000'000'000;

/// Shorter delays are a finding if they add up to kLeastSumNs, and to this share of the run.
struct SumRule {
  uint64_t from_ns;
  double share_of_run;
};
constexpr SumRule kSumRules[] = {{kDelayLengthsNs[2], 0.05}, {kDelayLengthsNs[1], 0.5}};

/// Gives each row and each stuck call the key of its line.
class LineKeys {
 public:
  LineKeys(const LatencyReport& report, Grouping grouping) : by_(report.by) {
    if (!has_keys_of_survey(report)) {
      titles_ = by_;
      positions_.resize(by_.size());
      std::iota(positions_.begin(), positions_.end(), 0);
      return;
    }
    if (grouping == Grouping::kContainer) {
      add("container", "container");
    } else {
      add("program", "comm");
    }
    if (grouping != Grouping::kProcess) return;
    add("pid", "pid");
    name_processes(report);
  }

  const std::vector<std::string>& titles() const { return titles_; }

  std::vector<KeyValue> of(const std::vector<KeyValue>& row_key) const {
    std::vector<KeyValue> key;
    key.reserve(positions_.size());
    for (const size_t position : positions_) key.push_back(value_at(row_key, position));
    if (names_.empty()) return key;
    if (const auto name = names_.find(key.back()); name != names_.end())
      key[key.size() - 2] = name->second.comm;
    return key;
  }

  /// A stuck call knows its process, even if its row will not.
  std::vector<KeyValue> of(const Call& call) const {
    auto row_key = call.key;
    row_key.resize(by_.size(), call.key.empty() ? KeyValue() : GivenUp());
    if (const size_t comm = position_of("comm"); comm < by_.size()) row_key[comm] = call.comm;
    if (const size_t pid = position_of("pid"); pid < by_.size() && call.pid)
      row_key[pid] = *call.pid;
    return of(row_key);
  }

 private:
  struct Name {
    KeyValue comm;
    uint64_t calls = 0;
  };

  size_t position_of(std::string_view key) const {
    return static_cast<size_t>(std::ranges::find(by_, key) - by_.begin());
  }

  KeyValue value_at(const std::vector<KeyValue>& key, size_t position) const {
    if (position == by_.size()) return {};
    return position < key.size() ? key[position] : GivenUp();
  }

  void add(const char* title, const char* key) {
    titles_.emplace_back(title);
    positions_.push_back(position_of(key));
  }

  /// Threads have names of their own. A process goes by the one in its row with the most calls.
  void name_processes(const LatencyReport& report) {
    const size_t comm = position_of("comm"), pid = position_of("pid");
    for (const auto& [id, row] : report.rows) {
      const KeyValue process = value_at(id.key, pid);
      if (!std::holds_alternative<int64_t>(process) || id.has_given_up(comm)) continue;
      const uint64_t calls = row.latency.count();
      const auto [name, added] = names_.try_emplace(process);
      if (added || calls > name->second.calls) name->second = {id.key[comm], calls};
    }
  }

  const std::vector<std::string>& by_;
  std::vector<std::string> titles_;
  std::vector<size_t> positions_;
  /// By pid.
  std::map<KeyValue, Name> names_;
};

std::vector<TopLine> gather_lines(const LatencyReport& report, const LineKeys& keys) {
  std::vector<TopLine> lines;
  lines.reserve(report.rows.size() + report.running.size());
  std::map<std::pair<std::string_view, std::vector<KeyValue>>, size_t> places;
  const auto line_of = [&](const Target& target, std::vector<KeyValue> key) -> TopLine& {
    const auto [at, added] = places.try_emplace({target.name, key}, lines.size());
    if (added) lines.push_back({.target = target, .key = std::move(key)});
    return lines[at->second];
  };
  for (const auto& [id, row] : report.rows) {
    TopLine& line = line_of(id.target, keys.of(id.key));
    line.latency.merge(row.latency);
    if (!row.delays) continue;
    line.lost = line.lost_ns() + row.delays->lost_ns;
    if (!row.delays->causes.empty()) line.row_delays.push_back(&*row.delays);
  }
  for (const Call& call : report.running) {
    if (!call.lost_ns) continue;
    TopLine& line = line_of(call.target, keys.of(call));
    line.lost = line.lost_ns() + *call.lost_ns;
    line.stuck.push_back(call);
  }
  for (TopLine& line : lines)
    std::ranges::stable_sort(line.stuck, std::greater(), &Call::latency_ns);
  return lines;
}

/// Whether delays of these lengths are a finding, in a line that lost `lost_ns` in `sampled_ns`.
bool is_enough(const DelayTime& time, uint64_t sampled_ns, uint64_t lost_ns, double seconds) {
  const double scale = std::min(1.0, ratio(lost_ns, sampled_ns));
  return time.longest_ns >= kLongDelayNs || std::ranges::any_of(kSumRules, [&](SumRule rule) {
           return static_cast<double>(time.from(rule.from_ns)) * scale >=
                  std::max<double>(kLeastSumNs, rule.share_of_run * seconds * 1e9);
         });
}

std::vector<size_t> choose_findings(const std::vector<TopLine>& lines, double seconds) {
  std::vector<std::pair<uint64_t, size_t>> found;
  for (size_t i = 0; i < lines.size() && lines[i].lost_ns() >= kLeastSumNs; ++i) {
    // No later line can have more time that matters than it has lost.
    if (found.size() == kMaxFindings && found.back().first >= lines[i].lost_ns()) break;
    const uint64_t ns = delays_that_matter(lines[i], seconds).lost_ns;
    if (ns == 0) continue;
    found.emplace_back(ns, i);
    std::ranges::stable_sort(found, std::greater(), &std::pair<uint64_t, size_t>::first);
    found.resize(std::min(found.size(), kMaxFindings));
  }
  std::vector<size_t> places;
  places.reserve(found.size());
  for (const auto& [ns, place] : found) places.push_back(place);
  return places;
}

}  // namespace

DelayCause stuck_cause(const Call& call) {
  return {.wait = call.wait.value_or(Wait()), .file = call.file, .pid = call.pid};
}

Delays TopLine::delays() const {
  Delays sum;
  for (const Delays* part : row_delays) sum.merge(*part);
  for (const Call& call : stuck) {
    const uint64_t ns = call.lost_ns.value_or(0);
    sum.causes[stuck_cause(call)].add(ns, ns);
  }
  sum.lost_ns = lost_ns();
  return sum;
}

Delays delays_that_matter(const TopLine& line, double seconds) {
  const uint64_t lost_ns = line.lost_ns();
  DelayTime all;
  for (const Delays* part : line.row_delays) {
    for (const auto& [cause, time] : part->causes) all.merge(time);
  }
  for (const Call& call : line.stuck) all.add(call.lost_ns.value_or(0), call.lost_ns.value_or(0));
  // Most lines end here, before any stack is looked at.
  if (!is_enough(all, all.from(), lost_ns, seconds)) return {};
  Delays kept = line.delays();
  const size_t routine = std::erase_if(kept.causes, [](const auto& cause) {
    return cause.second.longest_ns < kLongRoutineDelayNs && is_routine(holdup_of(cause.first));
  });
  if (routine == 0) return kept;
  DelayTime counted;
  for (const auto& [cause, time] : kept.causes) counted.merge(time);
  if (!is_enough(counted, all.from(), lost_ns, seconds)) return {};
  const double share = ratio(counted.from(), std::max(all.from(), lost_ns));
  kept.lost_ns = static_cast<uint64_t>(share * static_cast<double>(lost_ns));
  return kept;
}

bool has_keys_of_survey(const LatencyReport& report) {
  using Keys = std::vector<std::string>;
  return report.top && !report.top->has_targets &&
         (report.by == Keys{"comm", "pid"} || report.by == Keys{"comm", "pid", "container"});
}

Ranking rank_delays(const LatencyReport& report, Grouping grouping) {
  const LineKeys keys(report, grouping);
  auto lines = gather_lines(report, keys);
  const bool has_targets = report.top && report.top->has_targets;
  std::vector<TopLine*> order;
  for (TopLine& line : lines) {
    if (line.lost_ns() > 0 || (has_targets && !line.latency.empty())) order.push_back(&line);
  }
  std::ranges::stable_sort(order, std::greater(), [](const TopLine* line) {
    return std::pair(line->lost_ns(), line->latency.sum_ns);
  });
  Ranking ranking{.by = keys.titles()};
  ranking.lines.reserve(order.size());
  for (TopLine* line : order) ranking.lines.push_back(std::move(*line));
  ranking.findings = choose_findings(ranking.lines, report.info.seconds);
  return ranking;
}

}  // namespace readlat::model
