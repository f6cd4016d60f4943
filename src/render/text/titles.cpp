#include "render/text/titles.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/strings.h"
#include "base/units.h"
#include "render/words/labels.h"
#include "render/words/substitutes.h"

namespace readlat::render {
namespace {

/// If there are more targets than this, they share one title.
constexpr size_t kMaxTitles = 4;
/// The same above a verdict, which has to end within the first 12 lines.
constexpr size_t kMaxTitlesAboveVerdict = 3;

std::string asked_name(const model::Target& target) {
  return target.substitute_for.value_or(target.name);
}

std::string title(const std::string& subject, const model::Histogram& calls,
                  const model::RunInfo& info, const Style& style) {
  auto text = fitted_line(fmt::format("{}: {} in {}", subject, format_count(calls.count(), "call"),
                                      format_seconds(info.seconds)),
                          style);
  text.pop_back();
  return emphasised(text, style) + '\n';
}

std::string family_subject(const std::vector<model::Target>& targets) {
  std::set<std::string> backends;
  size_t substitutes = 0;
  std::string reason;
  for (const auto& target : targets) {
    backends.insert(target.backend);
    substitutes += target.substitute_for ? 1 : 0;
    reason = target.substitute_reason.value_or(reason);
  }
  std::string how = join({backends.begin(), backends.end()}, ", ");
  if (substitutes > 0)
    how += fmt::format("; {}: {}", format_count(substitutes, "substitute"), reason);
  return fmt::format("{} ({})", format_count(targets.size(), "target"), how);
}

std::string substitute_line(const model::Target& target) {
  const auto calls = joined_names(target);
  return fmt::format("Timed as the system call{} {}{}.", calls.size() == 1 ? "" : "s",
                     join_words(calls),
                     target.substitute_reason ? ": " + *target.substitute_reason : "");
}

}  // namespace

std::string emphasised(const std::string& text, const Style& style) {
  return style.colour ? "\x1b[1m" + text + "\x1b[0m" : text;
}

std::string fitted_line(const std::string& text, const Style& style) {
  return hanging(text, 0, style.width());
}

bool is_explained(const model::LatencyReport& report) {
  return std::ranges::any_of(report.rows,
                             [](const auto& row) { return row.second.breakdown.has_value(); });
}

bool shares_title(const model::LatencyReport& report) {
  const size_t count = report.targets.size();
  return count > kMaxTitles || (count > kMaxTitlesAboveVerdict && is_explained(report));
}

std::string titles(const model::LatencyReport& report, const model::TargetExplanations& explained,
                   const Style& style) {
  if (shares_title(report))
    return title(family_subject(report.targets), report.total(), report.info, style);
  std::string text;
  auto targets = report.targets;
  std::ranges::stable_sort(targets, {}, [&](const model::Target& target) {
    return std::ranges::find(explained, asked_name(target), &model::TargetExplanation::name);
  });
  for (const auto& target : targets) {
    const auto calls = report.total(&target);
    if (style.terminal && target.substitute_for) {
      text += title(*target.substitute_for + " (substitute)", calls, report.info, style) +
              fitted_line(substitute_line(target), style);
    } else {
      text += title(target_title(target), calls, report.info, style);
    }
    if (!calls.empty()) text += fitted_line(percentiles_line(calls), style);
  }
  return text;
}

std::string target_cell(const model::Target& target, const model::LatencyReport& report,
                        const Style& style) {
  if (!target.substitute_for) return target.name;
  const auto& function = *target.substitute_for;
  if (!style.terminal)
    return shares_title(report) ? fmt::format("{} (for {})", target.name, function) : target.name;
  // Runs that were merged can have both a function and its substitute.
  const bool title_tells =
      !shares_title(report) && std::ranges::count(report.targets, function, asked_name) == 1;
  return title_tells ? function : function + " (substitute)";
}

}  // namespace readlat::render
