#include "render/diff.h"
#include "base/units.h"
#include "render/json/line.h"
#include "render/words/reasons.h"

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

Json compared_row_json(const model::RowId& id, const std::vector<std::string>& by) {
  Json object;
  object["target"] = id.target.name;
  object["substitute_for"] = or_null(id.target.substitute_for);
  object["key"] = key_json(by, id.key);
  if (id.other) object["other"] = true;
  return object;
}

Json sides_json(const Json& before, const Json& after) {
  return {{"before", before}, {"after", after}};
}

template <class Value>
Json sides_json(const model::Sides<Value>& both) {
  return sides_json(both[model::kBefore], both[model::kAfter]);
}

/// A mean over no calls is null.
Json per_call_json(const model::Shift& shift, const model::Sides<double>& means) {
  const auto of = [&](size_t side) { return shift.calls[side] > 0 ? Json(means[side]) : Json(); };
  return sides_json(of(model::kBefore), of(model::kAfter));
}

Json shift_json(const model::Shift& shift) {
  Json object{{"text", shift_sentences(shift)},
              {"from_rank", shift.ranks.from},
              {"to_rank", shift.ranks.to},
              {"tentative", shift.is_tentative},
              {"mean_ns", per_call_json(shift, shift.mean_ns)}};
  Json& causes = object["causes"] = Json::array();
  for (const auto& cause : shift.causes) {
    causes.push_back({{"cause", model::cause_name(cause.kind)},
                      {"text", cause_label(cause)},
                      {"path", cause.path},
                      {"ns", per_call_json(shift, cause.ns)},
                      {"lesser_is_bound", cause.lesser_is_bound}});
  }
  object["value"] = nullptr;
  if (const auto& value = shift.value) {
    object["value"] = {{"name", value->value.name},
                       {"value", value->value.value},
                       {"mean_ns", sides_json(or_null(value->mean_ns[model::kBefore]),
                                              or_null(value->mean_ns[model::kAfter]))},
                       {"share", sides_json(value->share_of_calls)}};
  }
  Json& counts = object["counts"] = Json::array();
  for (const auto& count : shift.counts)
    counts.push_back({{"name", count.name}, {"per_call", sides_json(count.per_call)}});
  return object;
}

Json diagnosis_json(const model::Diagnosis& diagnosis) {
  Json object = compared_row_json(diagnosis.id, diagnosis.by);
  object["too_few_calls"] = diagnosis.too_few_calls;
  Json& shifts = object["shifts"] = Json::array();
  for (const auto& shift : diagnosis.shifts) shifts.push_back(shift_json(shift));
  return object;
}

Json weight_json(const model::WeightChange& change) {
  return {{"weight", sides_json(change.weight)},
          {"samples", sides_json(change.samples)},
          {"margin", change.margin},
          {"clear", change.is_clear}};
}

Json profile_change_json(const model::ProfileChange& change) {
  const auto& sampling = change.profiles[model::kAfter].sampling;
  Json object{{"event", sampling.event},
              {"unit", sampling.unit},
              {"scale", model::scale_name(change.scale)},
              {"text", profile_sentences(change)},
              {"all", weight_json(change.whole)}};
  Json& functions = object["functions"] = Json::array();
  for (const auto& function : change.functions) {
    functions.push_back({{"function", function.frame.function},
                         {"file", function.frame.file},
                         {"self", weight_json(function.self)},
                         {"total", weight_json(function.total)}});
  }
  return object;
}

Json row_change_json(const model::RowChange& row) {
  Json object = compared_row_json(row.id, row.by);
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
  Json& pairings = object["pairings"] = Json::array();
  for (const auto& [what, before, after] : comparison.pairings)
    pairings.push_back({{"what", what}, {"before", before}, {"after", after}});
  Json& diagnoses = object["diagnoses"] = Json::array();
  for (const auto& diagnosis : comparison.diagnoses) diagnoses.push_back(diagnosis_json(diagnosis));
  Json& profiles = object["profiles"] = Json::array();
  for (const auto& profile : comparison.profiles) profiles.push_back(profile_change_json(profile));
  return json_line(object);
}

}  // namespace readlat::render
