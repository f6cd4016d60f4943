#pragma once

#include <functional>
#include <optional>

#include "command.h"
#include "support/environment.h"
#include "support/pods.h"
#include "support/process.h"

namespace readlat::test {

/// Someone who types the commands of one page into a shell, as root in a new folder. The folder has
/// ./app, ./goapp, and the two builds ./v1/app and ./v2/app. ./app also runs as the process that
/// the manual calls 1234.
class Reader {
 public:
  Reader();
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  /// Ends whatever the commands have left running.
  ~Reader();

  /// A command that would wait gets Ctrl-C once process 1234 has done a round of its work.
  /// `out` is the report wherever that went: to stdout, to a file, or over HTTP.
  Result type(const Command& command);

 private:
  std::string recorded(const std::string& name) const;
  void await(const std::function<bool()>& condition) const;
  /// Returns the metrics, if the command serves them.
  std::string work_and_interrupt(const Command& command);

  TempDir folder_;
  /// What each command leaves behind: its streams, its id and its status.
  TempDir records_;
  int typed_ = 0;
  int rounds_ = 0;
  std::optional<PodContainer> container_;
  std::optional<Process> app_;
  Process shell_{{"setsid", "bash"}};
};

}  // namespace readlat::test
