#include "render/words/next_command.h"

#include "base/shell_word.h"

namespace readlat::render {

std::optional<std::string> next_command(const model::TargetExplanation& target,
                                        const model::LatencyReport& report) {
  if (report.invocation.files.empty() || target.explanation.set_aside.count == 0)
    return std::nullopt;
  std::string line = "readlat report";
  for (const auto& file : report.invocation.files) line += ' ' + shell_word(file);
  return line + " --idle keep";
}

}  // namespace readlat::render
