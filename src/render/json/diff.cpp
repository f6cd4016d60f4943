#include "render/diff.h"
#include "base/units.h"
#include "render/json/line.h"

namespace readlat::render {
namespace {

/// An infinite change becomes null, as JSON has no such number.
Json estimate_json(const std::optional<model::Estimate>& estimate) {
  if (!estimate) return nullptr;
  return {{"value", estimate->value},
          {"low", or_null(estimate->low)},
          {"high", or_null(estimate->high)}};
}

Json side_json(const model::RunInfo& info) {
  return {{"host", info.host},
          {"kernel", info.kernel},
          {"start", format_utc(info.start_ms)},
          {"seconds", info.seconds}};
}

Json row_change_json(const model::RowChange& row) {
  Json object;
  object["target"] = row.id.target.name;
  object["substitute_for"] = or_null(row.id.target.substitute_for);
  object["key"] = key_json(row.by, row.id.key);
  if (row.id.other) object["other"] = true;
  Json& figures = object["figures"] = Json::array();
  for (const auto& figure : row.figures) {
    figures.push_back({{"figure", figure.name},
                       {"unit", figure.unit},
                       {"before", estimate_json(figure.before)},
                       {"after", estimate_json(figure.after)},
                       {"change", estimate_json(figure.change())}});
  }
  Json& checks = object["checks"] = Json::array();
  for (const auto& check : row.checks) {
    checks.push_back({{"figure", check.gate.figure},
                      {"limit", check.gate.limit},
                      {"verdict", model::verdict_name(check.verdict)},
                      {"reason", check.reason.empty() ? Json() : Json(check.reason)}});
  }
  return object;
}

}  // namespace

std::string diff_json(const model::Comparison& comparison) {
  Json object = json_header("diff", comparison.after);
  object["before"] = side_json(comparison.before);
  object["confidence"] = model::Comparison::kConfidence;
  object["verdict"] = comparison.checks() == 0
                          ? Json()
                          : Json(model::verdict_name(comparison.rows.front().worst()));
  object["notes"] = comparison.notes;
  Json& rows = object["rows"] = Json::array();
  for (const auto& row : comparison.rows) rows.push_back(row_change_json(row));
  return json_line(object);
}

}  // namespace readlat::render
