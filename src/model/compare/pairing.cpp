#include "model/compare/pairing.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/shell_word.h"
#include "base/strings.h"
#include "base/units.h"
#include "model/latency/merge.h"
#include "model/latency/stacks.h"
#include "model/top/ranking.h"

namespace readlat::model {
namespace {

using KeyNames = std::vector<std::string>;

KeyNames keys_to_compare(const LatencyReport& before, const LatencyReport& after,
                         Comparison& result) {
  // As top itself shows them. Two runs seldom have the same pids.
  if (has_keys_of_survey(before) && has_keys_of_survey(after)) return {"comm"};
  auto by = shared_keys(before.by, after.by);
  if (by.size() != before.by.size() || by.size() != after.by.size()) {
    result.notes.push_back(
        "the runs have different --by keys, and are compared by those that they share: " +
        (by.empty() ? "none" : list_briefly(by)));
  }
  return by;
}

Names target_names(const LatencyReport& report) {
  Names names;
  for (const auto& target : report.targets) names.insert(target.name);
  for (const auto& [id, row] : report.rows) names.insert(id.target.name);
  return names;
}

/// What has to be equal besides the name, for the rows of two targets to pair.
Target way_of_timing(const LatencyReport& report, const std::string& name) {
  const auto found = std::ranges::find(report.targets, name, &Target::name);
  Target way = found == report.targets.end() ? Target() : identity_of(*found);
  way.name.clear();
  return way;
}

Renames target_renames(const Sides<LatencyReport>& reports, const std::vector<std::string>& pairs) {
  Sides<Names> names{target_names(reports[kBefore]), target_names(reports[kAfter])};
  Renames renames;
  for (const auto& text : pairs) {
    const auto [before, after] = parse_pair(text, "target", names);
    names[kBefore].erase(before);
    names[kAfter].erase(after);
    if (way_of_timing(reports[kBefore], before) != way_of_timing(reports[kAfter], after)) {
      throw usage_error(
          fmt::format("--pair: {} and {} were timed in different ways", before, after),
          "Pair two user functions, two kernel functions or two system calls.");
    }
    if (before != after) renames[before] = after;
  }
  for (const auto& [before, after] : renames) {
    if (!names[kBefore].contains(after)) continue;
    throw usage_error(fmt::format("--pair: the run before has a {} of its own", after),
                      "Pair that with another target too, or record the run without it.");
  }
  renames.merge(pair_targets(names));
  return renames;
}

/// "app-1.2" and "app-v2" have one, but "worker-2" is another thread than "worker-1".
bool has_version(const std::string& comm) {
  return glob_matches("*[0-9].[0-9]*", comm) || glob_matches("*[-_]v[0-9]*", comm);
}

std::vector<Stem> comm_stems(const Renames& targets) {
  const auto comm_in = [](const std::string& target) {
    return comm_of(target.substr(0, target.find(':')));
  };
  Renames programs;
  for (const auto& [before, after] : targets) programs[comm_in(before)] = comm_in(after);
  return {[programs](const std::string& comm) { return renamed(programs, comm); },
          [](const std::string& comm) { return has_version(comm) ? without_numbers(comm) : ""; }};
}

/// The stem of a function, or of a stack of them.
std::string code_stem(const std::string& key) {
  auto frames = frames_of(key);
  for (auto& frame : frames) {
    frame.name = stable_frame(frame.name);
    if (frame.name.starts_with('[')) frame.name = without_numbers(frame.name);
  }
  return stack_key(frames);
}

Renames key_renames(const Sides<LatencyReport>& reports, size_t position, const Renames& targets) {
  const std::string& key = reports[kBefore].by[position];
  if (key != "comm" && !holds_code(key)) return {};
  Sides<Names> values;
  for (const size_t side : kSides) {
    for (const auto& [id, row] : reports[side].rows) {
      if (id.has_given_up(position) || row.latency.empty()) continue;
      if (const auto* text = std::get_if<std::string>(&id.key[position]))
        values[side].insert(*text);
    }
  }
  return pair_names(values, key == "comm" ? comm_stems(targets) : std::vector<Stem>{code_stem});
}

void rename_rows(LatencyReport& report, const Renames& targets, const std::vector<Renames>& keys) {
  for (auto& target : report.targets) target.name = renamed(targets, target.name);
  LatencyReport::Rows rows;
  for (const auto& [old_id, row] : report.rows) {
    RowId id = old_id;
    id.target.name = renamed(targets, id.target.name);
    for (size_t position = 0; position < id.key.size(); ++position) {
      if (auto* text = std::get_if<std::string>(&id.key[position]))
        *text = renamed(keys.at(position), *text);
    }
    merge_row(rows, std::move(id), row);
  }
  report.rows = std::move(rows);
}

std::set<Target> targets_with_calls(const LatencyReport& report) {
  std::set<Target> targets;
  for (const auto& [id, row] : report.rows) {
    if (!row.latency.empty()) targets.insert(identity_of(id.target));
  }
  return targets;
}

/// Nothing unless each run has calls of a target that the other did not time.
std::string advice_on_targets(const Sides<LatencyReport>& reports) {
  Sides<std::vector<std::string>> lone;
  std::vector<Target> all;
  for (const size_t side : kSides) {
    const Names others = target_names(reports[1 - side]);
    for (const auto& target : targets_with_calls(reports[side])) {
      if (others.contains(target.name)) continue;
      lone[side].push_back(target.name);
      all.push_back(target);
    }
  }
  if (lone[kBefore].empty() || lone[kAfter].empty()) return "";
  const auto fact = fmt::format("only the run before has {}, and only the run after has {}. ",
                                list_briefly(lone[kBefore]), list_briefly(lone[kAfter]));
  const Target& first = all.front();
  const Target& second = all[lone[kBefore].size()];
  if (first.backend != second.backend || first.substitute_for != second.substitute_for)
    return fact + "They were timed in different ways, so record both runs with the same options";
  return fact + "If two of them are the same code, pair them like this: --pair " +
         shell_word(first.name + '=' + second.name);
}

/// How many rows would be in one run only under the keys `by`, of targets that have calls in both.
size_t count_lone_rows(const Sides<LatencyReport>& reports, const KeyNames& by) {
  const auto positions = key_positions(reports[kBefore].by, by);
  std::map<RowId, Sides<bool>> seen;
  for (const size_t side : kSides) {
    const auto others = targets_with_calls(reports[1 - side]);
    for (const auto& [id, row] : reports[side].rows) {
      RowId joined{.target = identity_of(id.target)};
      if (row.latency.empty() || !others.contains(joined.target)) continue;
      for (const size_t position : positions)
        joined.key.push_back(id.has_given_up(position) ? GivenUp() : id.key[position]);
      seen[joined][side] = true;
    }
  }
  return static_cast<size_t>(
      std::ranges::count_if(seen, [](const auto& row) { return row.second[0] != row.second[1]; }));
}

/// Tries which keys have to go for every row to pair.
std::string advice_on_keys(const Sides<LatencyReport>& reports) {
  const KeyNames& by = reports[kBefore].by;
  const size_t lone = count_lone_rows(reports, by);
  if (lone == 0) return "";
  KeyNames kept;
  KeyNames dropped;
  for (const auto& key : by) {
    kept.push_back(key);
    if (count_lone_rows(reports, kept) == 0) continue;
    kept.pop_back();
    dropped.push_back(key);
  }
  return fmt::format(
      "{} {} in one run only, since the runs differ in {}. To compare those calls too, give --by "
      "{}",
      format_count(lone, "row"), lone == 1 ? "is" : "are", join_words(dropped),
      kept.empty() ? "none" : shell_word(join(kept, ",")));
}

}  // namespace

// A C++ name can have an = of its own, so each is tried.
std::pair<std::string, std::string> parse_pair(const std::string& text, const char* what,
                                               const Sides<Names>& names) {
  for (size_t at = text.find('='); at != std::string::npos; at = text.find('=', at + 1)) {
    std::pair both(text.substr(0, at), text.substr(at + 1));
    if (names[kBefore].contains(both.first) && names[kAfter].contains(both.second)) return both;
  }
  const auto list = [](const Names& side) {
    return side.empty() ? "none" : name_some({side.begin(), side.end()});
  };
  throw usage_error(
      fmt::format("--pair: '{}' is not a {} of each run, with = between them", text, what),
      fmt::format("The run before has {}, and the run after has {}.", list(names[kBefore]),
                  list(names[kAfter])));
}

bool differs_between_runs(const std::string& key) {
  return is_one_of(key, "pid tid cpu peer host");
}

bool holds_code(const std::string& key) {
  return key == "stack" || key == "caller" || key == "user caller" || key.starts_with("sym(");
}

PairedRuns pair_runs(const LatencyReport& before, const LatencyReport& after,
                     const std::vector<std::string>& pairs, Comparison& result) {
  const KeyNames by = keys_to_compare(before, after, result);
  PairedRuns runs{.reports = {regroup(before, by), regroup(after, by)}};
  runs.targets = target_renames(runs.reports, pairs);
  for (const auto& [from, to] : runs.targets) result.pairings.push_back({"target", from, to});
  std::vector<Renames> keys;
  for (size_t position = 0; position < by.size(); ++position) {
    keys.push_back(key_renames(runs.reports, position, runs.targets));
    for (const auto& [from, to] : keys.back()) result.pairings.push_back({by[position], from, to});
  }
  rename_rows(runs.reports[kBefore], runs.targets, keys);
  // Programs come and go on a machine, and so do the rows of top.
  if (has_keys_of_survey(before) && has_keys_of_survey(after)) return runs;
  for (const auto& advice : {advice_on_targets(runs.reports), advice_on_keys(runs.reports)}) {
    if (advice.empty()) continue;
    result.advice.push_back(advice);
    result.notes.push_back(advice);
  }
  return runs;
}

}  // namespace readlat::model
