#include "base/units.h"
#include "model/profile/keys.h"
#include "render/html/parts.h"
#include "render/html/sections.h"
#include "render/profile.h"

namespace readlat::render::html {

std::string samples_section(const model::Profile& profile) {
  const auto whole = static_cast<double>(model::total_of(profile).weight);
  const auto share_cell = [whole](const model::Amount& part) {
    const double share = whole > 0 ? static_cast<double>(part.weight) / whole : 0;
    return number_cell(share, format_share(share), share);
  };
  Table table({"function", "file"}, {"self", "total", "samples"});
  for (const auto& [frame, self, total] : model::rank_functions(profile)) {
    table.add({text_cell(frame->function),
               text_cell(frame->file.substr(frame->file.rfind('/') + 1)), share_cell(self),
               share_cell(total), count_cell(self.count)});
  }
  const bool data = model::key_index(profile, "data").has_value();
  Table keys(
      profile.keys, {"share", "samples"},
      data ? std::vector<std::string>{"offsets", "touched most by"} : std::vector<std::string>());
  for (const auto& total : model::rank_keys(profile)) {
    std::vector<Cell> cells;
    cells.reserve(total.key.size());
    for (const auto& value : total.key) cells.push_back(text_cell(value));
    cells.insert(cells.end(), {share_cell(total.amount), count_cell(total.amount.count)});
    if (data) {
      cells.insert(cells.end(),
                   {text_cell(offsets_text(total.offsets)),
                    text_cell(total.top_function ? total.top_function->function : "")});
    }
    keys.add(cells);
  }
  return section(
      "Samples", "on " + profile.info.host,
      flame_graph_element(profile) +
          (profile.rows.empty() || profile.keys.empty() ? "" : figure("By key", keys.html(), "")) +
          (profile.rows.empty() ? "" : figure("Functions", table.html(), "")));
}

}  // namespace readlat::render::html
