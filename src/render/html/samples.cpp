#include <fmt/core.h>

#include "base/units.h"
#include "model/explain/call_set.h"
#include "model/profile/keys.h"
#include "render/html/parts.h"
#include "render/html/sections.h"
#include "render/profile.h"

namespace readlat::render::html {
namespace {

using model::Amount;
using model::Profile;

/// This many pages or cache lines are listed with what touched them.
constexpr size_t kListedBlocks = 30;
constexpr size_t kTouchesOfBlock = 100;

Cell weight_cell(const Amount& part, const Amount& whole) {
  const double share = model::ratio(part.weight, whole.weight);
  return number_cell(share, format_share(share), share);
}

std::string functions_figure(const Profile& profile, const Amount& whole) {
  Table table({"function", "file"}, {"self", "total", "samples"});
  for (const auto& [frame, self, total] : model::rank_functions(profile)) {
    table.add({text_cell(frame->function),
               text_cell(frame->file.substr(frame->file.rfind('/') + 1)), weight_cell(self, whole),
               weight_cell(total, whole), count_cell(self.count)});
  }
  return figure("Functions", table.html(),
                "Self and samples are of the function's own code. Total takes in what it calls.");
}

std::string keys_figure(const Profile& profile, const Amount& whole) {
  if (profile.keys.empty()) return "";
  const bool data = model::key_index(profile, "data").has_value();
  Table table(
      profile.keys, {"share", "samples"},
      data ? std::vector<std::string>{"offsets", "touched most by"} : std::vector<std::string>());
  for (const auto& total : model::rank_keys(profile)) {
    std::vector<Cell> cells;
    cells.reserve(total.key.size());
    for (const auto& value : total.key) cells.push_back(text_cell(value));
    cells.insert(cells.end(), {weight_cell(total.amount, whole), count_cell(total.amount.count)});
    if (data) {
      cells.insert(cells.end(),
                   {text_cell(offsets_text(total.offsets)),
                    text_cell(total.top_function ? total.top_function->function : "")});
    }
    table.add(cells);
  }
  return figure("By key", table.html(), "");
}

std::string touches_table(const model::Block& block) {
  Table table({"data", "function", "comm", "thread"}, {"samples"});
  const size_t listed = std::min(block.touches.size(), kTouchesOfBlock);
  for (size_t i = 0; i < listed; ++i) {
    const model::Touch& touch = block.touches[i];
    table.add({text_cell(touch.data + offsets_text(touch.offsets)), text_cell(touch.function),
               text_cell(touch.comm), text_cell(touch.tid), count_cell(touch.amount.count)});
  }
  const size_t rest = block.touches.size() - listed;
  return table.html() +
         (rest > 0 ? element("p", "And " + format_count(rest, "other row") + '.') : "");
}

std::string blocks_figure(const Profile& profile, const Amount& whole, bool lines) {
  const auto key = model::key_index(profile, lines ? "cacheline" : "page");
  if (!key) return "";
  const auto [blocks, all] = model::rank_blocks(profile, *key, kListedBlocks);
  std::string markup;
  for (size_t i = 0; i < blocks.size(); ++i) {
    markup += fmt::format("<details class=\"wait\"{}>{}{}</details>", i == 0 ? " open" : "",
                          element("summary", block_heading(blocks[i], lines, whole)),
                          touches_table(blocks[i]));
  }
  return figure(lines ? "Cache lines" : "Pages", markup,
                all > blocks.size() ? fmt::format("These are the {} with the most samples, of {}.",
                                                  blocks.size(), format_count(all))
                                    : "");
}

}  // namespace

std::string samples_section(const Profile& profile) {
  const Amount whole = model::total_of(profile);
  auto markup = flame_graph_element(profile);
  if (!profile.rows.empty()) {
    markup += blocks_figure(profile, whole, false) + blocks_figure(profile, whole, true) +
              keys_figure(profile, whole) + functions_figure(profile, whole);
  }
  return section("Samples", "on " + profile.info.host, markup);
}

}  // namespace readlat::render::html
