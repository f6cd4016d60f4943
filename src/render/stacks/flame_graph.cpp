#include <fmt/core.h>

#include <algorithm>

#include "base/units.h"
#include "render/profile.h"
#include "render/stacks/flame_parts.h"

namespace readlat::render {
namespace {

/// For the stacks and their names. The widest frames are kept.
constexpr size_t kMaxDataBytes = 4'000'000;
constexpr size_t kLeastDataBytes = 100'000;

constexpr std::string_view kFlameStyle =
#include "flame_graph.css.inc"
    ;

constexpr std::string_view kFlameScript =
#include "flame_graph.js.inc"
    ;

constexpr std::string_view kFlameControls = R"(<div class="flame-bar">
<input type="search" name="flame-search"
placeholder="Function or file" aria-label="Search the flame graph"/>
<button type="button" class="flame-next" autocomplete="off" disabled="">Next match</button>
<button type="button" class="flame-reset" autocomplete="off" disabled="">Reset zoom</button>
<output></output></div>
<div class="flame-view" tabindex="0" role="application" aria-label="Flame graph. The arrow keys
move between frames, Enter zooms in, and Escape resets the zoom."><svg
xmlns="http://www.w3.org/2000/svg" width="100%" height="0"></svg></div>
<div class="flame-readout" aria-live="polite"><b></b><span>Callers stand above their callees. Point
at a frame to read it.</span></div>
<div class="flame-note">Click or tap to zoom. Arrow keys move, Enter zooms, and Escape resets.</div>
<noscript>The flame graph needs scripts.</noscript>
)";

constexpr std::string_view kChangeLegend = R"(<span class="flame-legend">
<span class="flame-grew">▲ grew, or new</span><span class="flame-same">the same</span>
<span class="flame-shrank">▼ shrank, or gone</span></span>
<span>A frame's width is before plus after.</span>)";

void limit_size(Flames& flames) {
  const size_t all = flames.tree.count_frames();
  // The tree can only estimate its size, and what stands in for left-out frames takes room too.
  for (size_t bytes = kMaxDataBytes; bytes >= kLeastDataBytes; bytes = bytes * 2 / 3) {
    flames.tree.shrink_to(bytes);
    if (flame_data(flames).size() <= kMaxDataBytes) break;
  }
  const size_t lost = all - flames.tree.count_frames();
  if (lost == 0) return;
  flames.notes.push_back(fmt::format(
      "Left out: {} of {}, the narrowest. They are summed by file in frames named [left out]. "
      "--format folded has them all.",
      format_count(lost), format_count(all, "frame")));
}

Flames::Figures figures_of(const model::Profile& profile) {
  if (profile.explained_calls) return Flames::Figures::kPerCall;
  return profile.ledger_of_calls ? Flames::Figures::kCalls : Flames::Figures::kSamples;
}

Flames flames_of(const model::Profile& profile) {
  Flames flames{.tree = FlameTree(profile),
                .figures = figures_of(profile),
                .is_time = profile.sampling.unit == "ns",
                .heading = profile_heading(profile),
                .notes = {profile_ledger(profile)}};
  if (flames.tree.paths.empty()) flames.notes.push_back(no_samples_text(profile));
  limit_size(flames);
  return flames;
}

/// The one called `first` comes first, if the profiles allow it.
std::vector<FlameMeasure> measures_of(const model::Profile& before, const model::Profile& after,
                                      std::string_view first) {
  const auto per = [](double whole) { return whole > 0 ? 1 / whole : 0; };
  const auto per_weight = [&per](const model::Profile& profile) {
    return per(static_cast<double>(model::total_of(profile).weight));
  };
  const bool per_call = after.explained_calls.has_value();
  std::vector<FlameMeasure> measures{
      {"total", per_call ? "time per call" : "the total of each run", {1, 1}}};
  if (!per_call && before.info.seconds > 0 && after.info.seconds > 0) {
    measures.push_back(
        {"rate", "a rate per second", {per(before.info.seconds), per(after.info.seconds)}});
  }
  measures.push_back({"share", "a share of each profile", {per_weight(before), per_weight(after)}});
  std::ranges::stable_partition(measures, [first](auto& it) { return it.name == first; });
  return measures;
}

Flames flames_of(const model::Profile& before, const model::Profile& after,
                 std::string_view measure) {
  const auto measures = measures_of(before, after, measure);
  Flames flames{.tree = FlameTree(before, after, measures[0].factors),
                .figures = figures_of(after),
                .is_time = after.sampling.unit == "ns",
                .measures = measures,
                .heading = "What changed in " + profile_subject(after)};
  for (const auto& [name, profile] : {std::pair("Before", &before), std::pair("After", &after)}) {
    flames.notes.push_back(fmt::format("{}: {}. {}", name, profile_heading(*profile),
                                       profile->rows.empty() ? no_samples_text(*profile) : ""));
  }
  limit_size(flames);
  return flames;
}

std::string measure_bar(const std::vector<FlameMeasure>& measures) {
  if (measures.empty()) return "";
  std::string options;
  for (const auto& measure : measures)
    options += fmt::format(R"(<option value="{}">{}</option>)", measure.name, measure.words);
  return fmt::format(
      "<div class=\"flame-bar\"><label>Compared as <select "
      "name=\"flame-measure\">{}</select></label>{}</div>\n",
      options, kChangeLegend);
}

/// It is valid as HTML and as XML.
std::string element_of(const Flames& flames) {
  std::string markup = fmt::format(
      "<div xmlns=\"http://www.w3.org/1999/xhtml\" class=\"flame\"><style>{}</style>\n"
      "<div class=\"flame-heading\">{}</div>\n",
      kFlameStyle, flame_text(flames.heading));
  for (const auto& note : flames.notes)
    markup += "<div class=\"flame-note\">" + flame_text(note) + "</div>\n";
  if (flames.tree.paths.empty()) return markup + "</div>\n";
  return markup + fmt::format(
                      "{}{}<script type=\"application/json\">{}</script>\n"
                      "<script>//<![CDATA[\n(() => {{\n\"use strict\";\n{}}})();\n//]]></script>"
                      "</div>\n",
                      measure_bar(flames.measures), kFlameControls, flame_data(flames),
                      kFlameScript);
}

/// Where scripts run, the element takes the place of the still picture.
std::string file_of(const Flames& flames) {
  const auto [picture, height] = flame_picture(flames);
  return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<svg xmlns="http://www.w3.org/2000/svg" width="100%" height="{}" font-family="sans-serif"
 font-size="12" style="background:#fff">
{}<foreignObject width="100%" height="100%" display="none">
<meta xmlns="http://www.w3.org/1999/xhtml" name="viewport" content="width=device-width"/>
{}</foreignObject>
</svg>
)",
                     height, picture, element_of(flames));
}

}  // namespace

std::string flame_graph_element(const model::Profile& profile) {
  return element_of(flames_of(profile));
}

std::string flame_graph_file(const model::Profile& profile) {
  return file_of(flames_of(profile));
}

std::string differential_flame_graph_element(const model::Profile& before,
                                             const model::Profile& after,
                                             std::string_view measure) {
  return element_of(flames_of(before, after, measure));
}

std::string differential_flame_graph_file(const model::Profile& before, const model::Profile& after,
                                          std::string_view measure) {
  return file_of(flames_of(before, after, measure));
}

}  // namespace readlat::render
