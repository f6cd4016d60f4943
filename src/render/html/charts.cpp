#include "render/html/charts.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace readlat::render::html {
namespace {

std::string calls_attribute(const char* name, const model::Histogram& calls) {
  return fmt::format(" data-{}=\"[{}]\"", name, fmt::join(histogram_numbers(calls), ","));
}

std::string distribution_with(const std::string& attribute) {
  return figure(
      "Distribution",
      R"(<p class="legend"><span><i class="calls"></i> calls</span>)"
      R"(<span><i class="time"></i> time spent in them</span></p><div class="histogram")" +
          attribute + "></div>",
      "Area shows the share of the calls, or of their time. Percentiles are within 6.25%.");
}

std::string overlay_with(const std::string& attributes) {
  return figure("Distribution",
                R"(<p class="legend"><span><i class="before"></i> before</span>)"
                R"(<span><i class="calls"></i> after</span></p><div class="histogram")" +
                    attributes + "></div>",
                "Area shows the share of each run's calls. Percentiles are within 6.25%.");
}

}  // namespace

std::vector<uint64_t> histogram_numbers(const model::Histogram& calls) {
  std::vector numbers{static_cast<uint64_t>(calls.buckets.end() - calls.buckets.begin())};
  if (calls.empty()) return numbers;
  model::Bucket last = 0;
  for (const auto& [bucket, count] : calls.buckets) {
    numbers.push_back(bucket - last);
    last = bucket;
  }
  for (const auto& [bucket, count] : calls.buckets) numbers.push_back(count);
  const auto extreme = [](uint64_t ns, uint64_t edge) { return ns == edge ? 0 : ns + 1; };
  numbers.push_back(calls.sum_ns);
  numbers.push_back(extreme(calls.min_ns, model::bucket_min(calls.buckets.begin()->first)));
  numbers.push_back(extreme(calls.max_ns, model::bucket_max(last)));
  return numbers;
}

std::string distribution_figure(const model::Histogram& calls) {
  return distribution_with(calls_attribute("calls", calls));
}

std::string blank_distribution_figure() {
  return distribution_with("");
}

std::string overlay_attributes(const model::Histogram& before, const model::Histogram& after) {
  return calls_attribute("before", before) + calls_attribute("after", after);
}

std::string overlay_chart(const model::Histogram& before, const model::Histogram& after) {
  return overlay_with(overlay_attributes(before, after));
}

std::string with_overlay_of_selected_row(std::string_view table_markup) {
  return fmt::format(R"(<div class="overlays">{}<div class="picked" hidden>{}</div></div>)",
                     table_markup, overlay_with(""));
}

Cell shape_cell(const model::Histogram& calls) {
  return {"<td class=\"shape\"" + (calls.empty() ? "" : calls_attribute("calls", calls)) +
          "></td>"};
}

}  // namespace readlat::render::html
