#include "render/words/reasons.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/strings.h"
#include "base/units.h"
#include "model/explain/tree.h"
#include "render/words/labels.h"
#include "render/words/phrases.h"

namespace readlat::render {
namespace {

using model::kAfter;
using model::kBefore;
using model::Shift;
using model::TimeCause;

/// A second cause gets a sentence if it has this share of the change.
constexpr double kShareOfSecondCause = 0.2;
/// A cause with up to this share of the change is all of it. Above that, other time made up for it.
constexpr double kGreatestShareOfAll = 1.1;

std::string mean_time_text(double ns) {
  return model::whole_ns(ns) == 0 ? "0" : format_ns(model::whole_ns(ns));
}

std::string mean_count_text(double count) {
  return format_mean({count, 1});
}

/// "a > b", or "a > ... > y > z".
std::string frames_path(const std::vector<std::string>& frames) {
  constexpr size_t kLastFrames = 3;
  std::vector<std::string> names;
  for (size_t i = 0; i < frames.size(); ++i) {
    if (i == 0 || i + kLastFrames >= frames.size()) {
      names.push_back(abridged(frames[i]));
    } else if (i == 1) {
      names.emplace_back("...");
    }
  }
  return join(names, " > ");
}

std::string cause_time_text(const TimeCause& cause, size_t side) {
  const bool is_bound = cause.lesser_is_bound && side != cause.greater_side();
  return (is_bound ? "at most " : "") + mean_time_text(cause.ns[side]);
}

/// The cause that gets a sentence besides the main one, if any.
const TimeCause* second_cause(const Shift& shift) {
  if (shift.causes[0].may_be_machine && shift.own_cause() != nullptr) return shift.own_cause();
  const bool matters =
      shift.causes.size() > 1 &&
      std::abs(shift.causes[1].change()) >= kShareOfSecondCause * std::abs(shift.change());
  return matters ? &shift.causes[1] : nullptr;
}

std::string caution_on(const TimeCause& cause) {
  if (!cause.may_be_machine)
    return cause.too_few_samples ? " The samples are too few to say where." : "";
  if (cause.kind != model::Cause::kOnCpu)
    return " That can come from the machine's load rather than from the code.";
  return fmt::format(" {} the processor may only have run at another speed.",
                     cause.too_few_samples ? "The samples are too few to say where, and"
                                           : "No function stands out, so");
}

std::string calls_sentence(const Shift& shift) {
  const auto& [before, after] = shift.mean_ns;
  if (shift.calls[kBefore] == 0)
    return fmt::format("These calls are new, and take {} on average.", mean_time_text(after));
  if (shift.calls[kAfter] == 0)
    return fmt::format("These calls are gone. They took {} on average.", mean_time_text(before));
  std::string calls = shift.ranks.words();
  calls[0] = 'T';
  return fmt::format("{} got {}, from {} to {} on average.", calls,
                     after > before ? "slower" : "faster", mean_time_text(before),
                     mean_time_text(after));
}

/// ", which is 80% of the change". It is empty for a cause that went against the change.
std::string share_clause(const TimeCause& cause, const Shift& shift) {
  const double share = cause.change() / shift.change();
  const char* bound = cause.lesser_is_bound ? "at least " : "";
  if (share <= 0) return "";
  if (share < 1) return fmt::format(", which is {}{} of the change", bound, format_share(share));
  if (share <= kGreatestShareOfAll) return ", which is all of the change";
  return fmt::format(", while other time {} by {}{}", cause.change() > 0 ? "shrank" : "grew", bound,
                     mean_time_text(std::abs(cause.change() - shift.change())));
}

std::string cause_sentence(const TimeCause& cause, const Shift& shift) {
  const auto label = cause_label(cause);
  const auto subject = "Time " + label + (label.find(',') == std::string::npos ? "" : ",");
  if (std::ranges::min(shift.calls) == 0) {
    return fmt::format("{} {} {} per call.", subject, shift.calls[kAfter] == 0 ? "was" : "is",
                       cause_time_text(cause, cause.greater_side()));
  }
  const auto before = cause_time_text(cause, kBefore);
  const auto after = cause_time_text(cause, kAfter);
  const auto part = share_clause(cause, shift);
  if (cause.ns[kAfter] == 0)
    return fmt::format("{} went away. It was {} per call{}.", subject, before, part);
  return fmt::format("{} {} from {} to {} per call{}.", subject,
                     cause.change() > 0 ? "grew" : "shrank", before, after, part);
}

std::string value_label(const model::ValueChange& change) {
  return value_words({.name = change.value.name, .value = change.value.value});
}

std::string value_sentence(const model::ValueChange& change) {
  const auto side = [&change](size_t which) -> std::string {
    if (!change.mean_ns[which]) return "were not seen";
    return fmt::format("were {} of the calls and took {} each",
                       format_share(change.share_of_calls[which]),
                       mean_time_text(*change.mean_ns[which]));
  };
  return fmt::format("Most of the change is in the calls with {}. Before, they {}; after, they {}.",
                     value_label(change), side(kBefore), side(kAfter));
}

Figure difference_figure(double change, std::string (*text_of)(double)) {
  const auto size = text_of(std::abs(change));
  return {change, size == "0" ? size : (change < 0 ? "-" : "+") + size};
}

/// The row that makes the causes add up to the calls' mean.
void add_rest_row(const Shift& shift, ChangeTable& table) {
  model::Sides<double> rest = shift.mean_ns;
  model::Sides<bool> is_bound{};
  for (const TimeCause& cause : shift.causes) {
    for (const size_t side : model::kSides) rest[side] -= cause.ns[side];
    is_bound[1 - cause.greater_side()] |= cause.lesser_is_bound;
  }
  const auto figure = [&](size_t side) {
    const double ns = std::max(rest[side], 0.0);
    return Figure{ns, (is_bound[side] ? "at least " : "") + mean_time_text(ns)};
  };
  if (shift.causes.empty() || std::ranges::max(rest) < 1) return;
  table.rows.push_back({{.text = "everything else"},
                        figure(kBefore),
                        figure(kAfter),
                        difference_figure(rest[kAfter] - rest[kBefore], mean_time_text)});
}

ChangeTable causes_table(const Shift& shift) {
  ChangeTable table{{"per call"}, {"before", "after", "change"}};
  if (std::ranges::min(shift.calls) == 0) return table;
  for (const TimeCause& cause : shift.causes) {
    table.rows.push_back({{.text = cause_label(cause)},
                          {cause.ns[kBefore], cause_time_text(cause, kBefore)},
                          {cause.ns[kAfter], cause_time_text(cause, kAfter)},
                          difference_figure(cause.change(), mean_time_text)});
  }
  add_rest_row(shift, table);
  for (const auto& [name, counts] : shift.counts) {
    table.rows.push_back({{.text = name},
                          {counts[kBefore], mean_count_text(counts[kBefore])},
                          {counts[kAfter], mean_count_text(counts[kAfter])},
                          difference_figure(counts[kAfter] - counts[kBefore], mean_count_text)});
  }
  return table;
}

std::string no_cause_sentence(const model::Comparison& comparison) {
  const auto& diagnoses = comparison.diagnoses;
  for (const auto& diagnosis : diagnoses) {
    if (!diagnosis.unproven) continue;
    const auto& [figure, ns] = *diagnosis.unproven;
    return fmt::format(
        "In {}, the {} went from {} to {}. Too few calls are behind that to tell it from chance, "
        "so no cause is named. Record longer runs.",
        row_title(diagnosis.id, diagnosis.by), figure, mean_time_text(ns[kBefore]),
        mean_time_text(ns[kAfter]));
  }
  for (const auto& row : comparison.rows) {
    for (const auto& figure : row.figures) {
      if (!is_main_latency(figure) || figure.clear_direction() == 0) continue;
      return fmt::format(
          "In {}, the {} went from {} to {}. That may be the usual difference between two runs, so "
          "no cause is named.{}",
          row_title(row.id, row.by), figure.name, mean_time_text(figure.before->value),
          mean_time_text(figure.after->value),
          figure.clear_direction() > 0
              ? fmt::format(" To look for one anyway, give --fail-if '{}>10%'.", figure.name)
              : "");
    }
  }
  if (std::ranges::all_of(diagnoses, &model::Diagnosis::too_few_calls))
    return "The calls are too few to say whether a cause changed. Record longer runs.";
  return "No latency clearly changed by more than two runs of the same code often differ, so no "
         "cause is named.";
}

}  // namespace

std::string cause_label(const TimeCause& cause) {
  if (cause.kind == model::Cause::kIrq) return "in interrupts";
  const auto path = frames_path(cause.path);
  if (cause.kind == model::Cause::kOnCpu) {
    if (!cause.is_own_code) return path.empty() ? "on the CPU" : "on the CPU in " + path;
    return fmt::format("on the CPU in {} itself", path.empty() ? "the target" : path);
  }
  const size_t more = cause.greater_side();
  WaitWords words = wait_words(cause.waits[more], cause.kind, cause.waits[1 - more]);
  if (!path.empty()) words.function = path;
  return words.placed() + words.held_by();
}

std::string shift_sentences(const Shift& shift) {
  std::vector<std::string> sentences{calls_sentence(shift)};
  const TimeCause* main = shift.main_cause();
  if (main == nullptr)
    return sentences[0] + " No cause stands out from chance. Longer runs may show one.";
  const TimeCause* second = second_cause(shift);
  const bool same_caution = second != nullptr && caution_on(*second) == caution_on(*main);
  sentences.push_back(cause_sentence(*main, shift) + (same_caution ? "" : caution_on(*main)));
  if (second != nullptr) sentences.push_back(cause_sentence(*second, shift) + caution_on(*second));
  if (shift.value) sentences.push_back(value_sentence(*shift.value));
  if (!shift.counts.empty()) {
    const auto& [name, counts] = shift.counts.front();
    sentences.push_back(fmt::format("The count of {} went from {} to {} per call.", name,
                                    mean_count_text(counts[kBefore]),
                                    mean_count_text(counts[kAfter])));
  }
  if (shift.is_tentative) {
    sentences.push_back(fmt::format(
        "This rests on only {}, so confirm it with longer runs.",
        format_count(static_cast<uint64_t>(std::round(std::ranges::min(shift.calls))), "call")));
  }
  return join(sentences, " ");
}

std::vector<Reason> reasons_of(const model::Comparison& comparison, size_t most) {
  std::vector<Reason> reasons;
  size_t changed = 0;
  for (const auto& diagnosis : comparison.diagnoses) {
    if (diagnosis.shifts.empty() || ++changed > most) continue;
    Reason& reason =
        reasons.emplace_back(Reason{"What changed in " + row_title(diagnosis.id, diagnosis.by)});
    for (const Shift& shift : diagnosis.shifts)
      reason.passages.push_back({shift_sentences(shift), causes_table(shift)});
  }
  if (changed > most) reasons.back().passages.push_back({more_line(changed, most, "change")});
  if (!reasons.empty() || comparison.diagnoses.empty()) return reasons;
  return {{"What changed", {{no_cause_sentence(comparison)}}}};
}

}  // namespace readlat::render
