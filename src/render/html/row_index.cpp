#include "render/html/row_index.h"

#include <algorithm>
#include <map>

#include "render/words/labels.h"

namespace readlat::render::html {
namespace {

/// What the rows of one total have in common.
model::RowId total_id(const model::RowId& id, size_t key) {
  if (key == 0) return {.target = id.target};
  return {.key = {id.has_given_up(key - 1) ? model::GivenUp() : id.key[key - 1]}};
}

struct Members {
  KeyTotal total;
  std::vector<size_t> rows;
};

std::vector<Members> members_by(const std::vector<const RowEntry*>& rows, size_t key,
                                const std::vector<std::string>& by) {
  std::map<model::RowId, Members> groups;
  for (size_t i = 0; i < rows.size(); ++i) {
    const auto& [id, row] = *rows[i];
    auto& [total, members] = groups[total_id(id, key)];
    if (total.rows++ == 0) total.target = &id.target;
    if (total.target != nullptr && *total.target != id.target) total.target = nullptr;
    total.sum.latency.merge(row.latency);
    members.push_back(i);
  }
  // An overflow row that gave up this key can hold calls of any of its values.
  const bool lacks_calls = groups.contains({.key = {model::GivenUp()}});
  std::vector<Members> ranked;
  for (auto& [id, group] : groups) {
    group.total.name = key == 0 ? target_name(id.target) : key_words(id, {by[key - 1]})[0];
    group.total.given_up = key > 0 && id.has_given_up(0);
    group.total.sum.partial = lacks_calls && !group.total.given_up;
    ranked.push_back(std::move(group));
  }
  std::ranges::stable_sort(ranked, std::greater(),
                           [](const Members& group) { return group.total.sum.latency.sum_ns; });
  return ranked;
}

}  // namespace

RowIndex::RowIndex(const model::LatencyReport& report)
    : rows(rows_with_calls(report)), totals(report.by.size() + 1), places(rows.size()) {
  for (size_t key = 0; key < totals.size(); ++key) {
    for (auto& group : members_by(rows, key, report.by)) {
      for (const size_t row : group.rows) places[row].push_back(totals[key].size());
      totals[key].push_back(std::move(group.total));
    }
  }
}

std::string target_name(const model::Target& target) {
  return target.name + (target.substitute_for ? " (for " + *target.substitute_for + ")" : "");
}

}  // namespace readlat::render::html
