#pragma once

#include <string>
#include <vector>

#include "model/top/ranking.h"
#include "view/frame.h"

/// What the view can show in place of its table.
namespace readlat::view {

/// Text for any width. It may hold anything.
struct Paragraph {
  std::string text;
  Look look = Look::kPlain;
  /// A line of a chart is cut where any other would be folded.
  bool is_chart = false;
  /// A command is continued with backslashes, so that it can be pasted into a shell.
  bool is_command = false;
};
using Page = std::vector<Paragraph>;

Frame lay_out(const Page& page, size_t width);

Page help_page();

/// A line's figures, its explanation and its histogram.
Page line_page(const model::TopLine& line, const model::Ranking& ranking,
               const model::LatencyReport& report);

/// The warnings and the notices in full, and what became of the calls of `report`.
Page notices_page(const model::LatencyReport& report, const std::vector<std::string>& warnings,
                  const std::vector<std::string>& notices);

}  // namespace readlat::view
