#include "render/text/delays.h"

#include <fmt/core.h>

#include "base/units.h"
#include "render/words/blame.h"

namespace readlat::render {

std::string cpu_holder_lines(const model::Delays& delays) {
  constexpr size_t kMostHolders = 4;
  std::string text;
  for (const auto& holder : cpu_holders(delays, kMostHolders))
    text += fmt::format("  {:>6}  {}\n", format_share(holder.share), holder.who);
  return text.empty() ? "" : "Who had the CPU, by share of the time waited:\n" + text;
}

std::string cpu_holder_lines(const model::LatencyReport& report) {
  return cpu_holder_lines(runq_delays(report));
}

}  // namespace readlat::render
