#include "render/html/latency_data.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <protozero/buffer_string.hpp>
#include <protozero/varint.hpp>

#include "model/latency/loss_causes.h"
#include "model/latency/merge.h"
#include "render/html/charts.h"
#include "render/html/document.h"
#include "render/stacks/gzip.h"

namespace readlat::render::html {
namespace {

using model::Timeline;

/// The rows over time may take this much even on a page that is too large without them.
constexpr size_t kLeastTimelineBytes = 500'000;

std::string base64(std::string_view bytes) {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (size_t at = 0; at < bytes.size(); at += 3) {
    const auto group = bytes.substr(at, 3);
    uint32_t bits = 0;
    for (size_t i = 0; i < 3; ++i)
      bits = bits << 8U | (i < group.size() ? static_cast<uint8_t>(group[i]) : 0U);
    for (size_t i = 0; i < 4; ++i)
      text += i <= group.size() ? kDigits[bits >> (18 - 6 * i) & 63U] : '=';
  }
  return text;
}

class Packer {
 public:
  void add(uint64_t number) { protozero::add_varint_to_buffer(&bytes_, number); }
  void add(const model::Histogram& calls) {
    for (const uint64_t number : histogram_numbers(calls)) add(number);
  }
  std::string text() const { return base64(gzip(bytes_)); }

 private:
  std::string bytes_;
};

/// The ids that a timeline has for the rows of one series.
using SeriesIds = std::vector<model::RowId>;

struct Series {
  std::vector<size_t> places;
  model::Histogram calls;
  SeriesIds ids;
};

std::vector<Series> series_of(const RowIndex& index) {
  std::vector<Series> all;
  std::map<std::vector<size_t>, size_t> unlisted;
  for (size_t row = 0; row < index.rows.size(); ++row) {
    auto places = index.places[row];
    // Targets are never joined.
    for (size_t key = 1; key < places.size(); ++key)
      places[key] = std::min(places[key], Table::kMaxRows);
    const size_t at =
        row < Table::kMaxRows ? row : unlisted.try_emplace(places, all.size()).first->second;
    if (at == all.size()) all.push_back({std::move(places)});
    const auto& [id, calls] = *index.rows[row];
    all[at].calls.merge(calls.latency);
    all[at].ids.push_back({model::identity_of(id.target), id.other, id.key});
  }
  return all;
}

/// For each series: its total's position for each key, its number of rows, and its calls.
std::string packed_series(const std::vector<Series>& all) {
  Packer packer;
  for (const Series& series : all) {
    for (const size_t place : series.places) packer.add(place);
    packer.add(series.ids.size());
    packer.add(series.calls);
  }
  return packer.text();
}

/// For each series: its number of cells, and for each of those its column's position and its calls.
std::string packed_cells(const Timeline& timeline, const std::vector<Series>& all) {
  std::map<int64_t, size_t> positions;
  for (const auto& [index, column] : timeline.columns()) positions.emplace(index, positions.size());
  Packer packer;
  for (const Series& series : all) {
    Timeline::Cells cells;
    for (const auto& id : series.ids) {
      const auto row = timeline.rows().find(id);
      if (row == timeline.rows().end()) continue;
      for (const auto& [column, calls] : row->second) cells[column].merge(calls);
    }
    packer.add(cells.size());
    for (const auto& [column, calls] : cells) {
      packer.add(positions.at(column));
      packer.add(calls);
    }
  }
  return packer.text();
}

nlohmann::json timeline_json(const Timeline& timeline, std::string cells) {
  auto columns = nlohmann::json::array();
  for (const auto& [index, column] : timeline.columns()) {
    auto spans = nlohmann::json::array();
    for (const auto& [start_ms, ms] : column.spans)
      spans.push_back({{"startMs", start_ms}, {"ms", ms}});
    columns.push_back({{"index", index}, {"spans", std::move(spans)}, {"lost", column.lost}});
  }
  return {{"originMs", timeline.origin_ms()},
          {"columnMs", timeline.column_ms()},
          {"columns", std::move(columns)},
          {"cells", std::move(cells)}};
}

nlohmann::json fitted_timeline_json(const Timeline& timeline, const std::vector<Series>& all,
                                    size_t max_bytes) {
  auto cells = packed_cells(timeline, all);
  if (cells.size() <= max_bytes) return timeline_json(timeline, std::move(cells));
  Timeline wider = timeline;
  while (cells.size() > max_bytes && wider.can_widen()) {
    wider.widen();
    cells = packed_cells(wider, all);
  }
  return timeline_json(wider, std::move(cells));
}

}  // namespace

LatencyData::LatencyData(const model::LatencyReport& report, const RowIndex& index,
                         const model::HeatMap& heat_map, size_t max_bytes) {
  const auto series = series_of(index);
  nlohmann::json data{{"seconds", report.info.seconds},
                      {"keys", index.totals.size()},
                      {"series", packed_series(series)},
                      {"losses", nlohmann::json::object()}};
  for (const auto& [reason, count] : report.ledger.lost)
    data["losses"][reason] = model::explain_loss(reason, report);
  std::vector<Series> targets;
  for (const KeyTotal& total : index.totals[0]) {
    data["targets"].push_back(total.name);
    targets.push_back({.ids = {{.target = model::identity_of(*total.target)}}});
  }
  data["overview"] = timeline_json(heat_map.targets(), packed_cells(heat_map.targets(), targets));

  const auto text = [&] {
    return data.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  };
  const size_t room = max_bytes - std::min(text().size(), max_bytes);
  data["steps"] =
      fitted_timeline_json(heat_map.rows(), series, std::max(room, kLeastTimelineBytes));
  step_ms_ = data["steps"]["columnMs"];
  column_ms_ = std::min(step_ms_, heat_map.targets().column_ms());
  if (column_ms_ == step_ms_) data.erase("overview");
  has_time_ = data[column_ms_ == step_ms_ ? "steps" : "overview"]["columns"].size() > 1;
  markup_ = data_block("latency", text());
}

}  // namespace readlat::render::html
