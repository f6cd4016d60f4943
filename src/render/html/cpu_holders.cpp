#include "base/strings.h"
#include "base/units.h"
#include "render/html/parts.h"
#include "render/html/sections.h"
#include "render/words/blame.h"
#include "render/words/labels.h"

namespace readlat::render::html {
namespace {

constexpr size_t kListedHolders = 8;
/// This many rows of --runq are listed with who had their CPU.
constexpr size_t kRowsWithHolders = 100;
constexpr size_t kHoldersOfRow = 4;

}  // namespace

std::string cpu_holders_section(const model::LatencyReport& report) {
  const auto holders = cpu_holders(runq_delays(report), kListedHolders);
  if (holders.empty()) return "";
  Table all({"who"}, {"share", "longest wait"});
  for (const auto& holder : holders) {
    all.add({text_cell(holder.who),
             number_cell(holder.share, format_share(holder.share), holder.share),
             time_cell(holder.longest_ns)});
  }
  Table by_row(report.by, {"waited"}, {"who had the CPU"});
  size_t rows = 0;
  for (const auto* entry : report.ranked()) {
    const auto& [id, row] = *entry;
    if (id.target.name != model::kRunqTarget || !row.delays || row.delays->causes.empty()) continue;
    if (++rows > kRowsWithHolders) break;
    std::vector<Cell> cells;
    for (const auto& name : key_words(id, report.by)) cells.push_back(text_cell(name));
    std::vector<std::string> lines;
    for (const auto& holder : cpu_holders(*row.delays, kHoldersOfRow))
      lines.push_back(format_share(holder.share) + ' ' + holder.who);
    cells.insert(cells.end(), {time_cell(row.delays->lost_ns), text_cell(join(lines, "\n"))});
    by_row.add(cells);
  }
  return section("Who had the CPU", "by share of the time waited",
                 all.html() + (rows > 1 ? figure("For each row", by_row.html(), "") : "") +
                     element("p", "Short waits are sampled, so the shares are estimates."));
}

}  // namespace readlat::render::html
