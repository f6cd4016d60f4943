#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/explain/explanation.h"

/// One more run that would tell more.
namespace readlat::render {

/// The words of the command line that made a report, from which another can be put together.
struct Invocation {
  using Words = std::vector<std::string>;

  /// The options that chose the targets, and those that chose among their calls.
  Words targets;
  Words filters;
  /// Those that chose the tasks, or that any run on this machine may need.
  Words scope;
  /// --by, --show, --event, --tail, --idle and --duration, each with one value.
  std::vector<std::pair<std::string, std::string>> details;
  Words command;
  /// For `readlat report`: the files that it read, if they can be read again.
  Words files;
};

struct Suggestion {
  /// "To see the idle calls".
  std::string purpose;
  std::vector<std::string> options;
  std::vector<std::string> traced;

  /// What follows "readlat".
  std::vector<std::string> arguments() const;
  model::NextRun next_run() const;
};

/// With the traced command, for the user who typed that.
std::string whole_command(const model::NextRun& run);

/// The best first. Only the tracer can tell which of those that name a function or a value work.
std::vector<Suggestion> suggestions(const model::TargetExplanation& target,
                                    const model::LatencyReport& report, const Invocation& ran);

/// The command that was chosen for the target from those, if any, for reports that are passed on.
/// It has COMMAND in place of the traced command, whose words can hold secrets.
std::optional<std::string> next_command(const model::TargetExplanation& target,
                                        const model::LatencyReport& report);

}  // namespace readlat::render
