#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/strings.h"
#include "base/units.h"
#include "model/explain/tree.h"
#include "render/words/labels.h"
#include "render/words/phrases.h"
#include "render/words/reasons.h"

namespace readlat::render {
namespace {

using model::FunctionChange;
using model::ProfileChange;
using model::WeightChange;
using Measure = WeightChange FunctionChange::*;

constexpr const char* kColumnsCaption =
    "The error is how far sampling alone can move a change. A change is clear if it exceeds that, "
    "and the usual difference between runs.";

std::string weight_text(double weight, const ProfileChange& change) {
  if (change.scale == model::ProfileScale::kShare) return format_share(weight);
  if (weight == 0) return "0";
  const bool is_time = change.profiles[model::kAfter].sampling.unit == "ns";
  return (is_time ? format_ns(model::whole_ns(weight)) : format_mean({weight, 1})) +
         (change.scale == model::ProfileScale::kRate ? "/s" : "");
}

/// Two shares differ by percentage points.
std::string difference_text(double size, const ProfileChange& change) {
  auto text = weight_text(size, change);
  if (text.ends_with('%')) text.replace(text.size() - 1, 1, " points");
  return text;
}

/// "grew from 1.2s to 2.0s".
std::string movement(const WeightChange& weights, const ProfileChange& change) {
  return fmt::format("{} from {} to {}", weights.change() > 0 ? "grew" : "shrank",
                     weight_text(weights.weight[model::kBefore], change),
                     weight_text(weights.weight[model::kAfter], change));
}

/// The clear changes first, and the greatest of them first.
std::vector<const FunctionChange*> ranked_changes(const ProfileChange& change, Measure measure) {
  std::vector<const FunctionChange*> ranked;
  for (const auto& function : change.functions) {
    // A total says nothing new if it is the function's own time, one callee's, or that of all the
    // nameless code in a file.
    const bool repeats = function.only_passes_on || function.frame.function.starts_with('[') ||
                         function.total.samples == function.self.samples;
    if (std::ranges::max((function.*measure).samples) > 0 &&
        (measure == &FunctionChange::self || (!repeats && function.total.is_clear)))
      ranked.push_back(&function);
  }
  std::ranges::stable_sort(ranked, std::greater(), [measure](const FunctionChange* function) {
    return std::pair((function->*measure).is_clear, std::abs((function->*measure).change()));
  });
  return ranked;
}

ChangeTable functions_table(const ProfileChange& change, Measure measure, size_t most) {
  const std::string name = measure == &FunctionChange::self ? "self" : "total";
  ChangeTable table{
      {"function", "file"}, {name + " before", "after", "change", "error"}, {"clear"}};
  for (const FunctionChange* function : ranked_changes(change, measure)) {
    if (table.rows.size() == most) break;
    const WeightChange& weights = function->*measure;
    const auto figure = [&change](double weight) {
      return Figure{weight, weight_text(weight, change)};
    };
    const auto difference = [&change](double weight, const char* sign) {
      return Figure{weight, (weight == 0 ? "" : sign) + difference_text(std::abs(weight), change)};
    };
    table.rows.push_back({{.text = function->frame.function},
                          {.text = model::file_name_of(function->frame.file)},
                          figure(weights.weight[model::kBefore]),
                          figure(weights.weight[model::kAfter]),
                          difference(weights.change(), weights.change() < 0 ? "-" : "+"),
                          difference(weights.margin, "±"),
                          {.text = weights.is_clear ? "yes" : "no"}});
  }
  return table;
}

/// The function with the greatest clear change in a direction, if there is one.
const FunctionChange* leader_of(const ProfileChange& change, Measure measure, bool growth) {
  for (const FunctionChange* function : ranked_changes(change, measure)) {
    const WeightChange& weights = function->*measure;
    if (weights.is_clear && (weights.change() > 0) == growth) return function;
  }
  return nullptr;
}

std::string leaders_sentence(const ProfileChange& change, bool growth) {
  const FunctionChange* self = leader_of(change, &FunctionChange::self, growth);
  const FunctionChange* total = leader_of(change, &FunctionChange::total, growth);
  std::string text;
  if (self != nullptr) {
    text = fmt::format(" In its own code, {} {}.", abridged(self->frame.function),
                       movement(self->self, change));
  }
  if (total == nullptr || total == self ||
      (self != nullptr && std::abs(total->total.change()) <= std::abs(self->self.change())))
    return text;
  return text + fmt::format(" With its callees, {} {}.", abridged(total->frame.function),
                            movement(total->total, change));
}

}  // namespace

std::string profile_sentences(const ProfileChange& change) {
  const WeightChange& whole = change.whole;
  const auto& event = change.profiles[model::kAfter].sampling.event;
  std::string text;
  if (change.scale != model::ProfileScale::kShare) {
    text = whole.is_clear ? fmt::format("In all, {} {}.", event, movement(whole, change))
                          : fmt::format("In all, {} went from {} to {}, which is no clear change.",
                                        event, weight_text(whole.weight[model::kBefore], change),
                                        weight_text(whole.weight[model::kAfter], change));
  }
  const bool grew = whole.change() >= 0;
  const auto leaders = leaders_sentence(change, grew) + leaders_sentence(change, !grew);
  text += leaders.empty() ? " No function stands out." : leaders;
  return fmt::format("{} The runs have {} and {}.", trim(text),
                     format_count(whole.samples[model::kBefore]),
                     format_count(whole.samples[model::kAfter], "sample"));
}

Reason profile_reason(const ProfileChange& change, size_t most) {
  return {"Samples of " + model::event_label(change.profiles[model::kAfter].sampling),
          {{profile_sentences(change), functions_table(change, &FunctionChange::self, most),
            "In each function's own code", kColumnsCaption},
           {"", functions_table(change, &FunctionChange::total, most), "With its callees",
            "A function whose change is all in one callee, or in its own code, is left out."}}};
}

}  // namespace readlat::render
