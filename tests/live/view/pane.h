#pragma once

#include <functional>
#include <string>

#include "support/environment.h"
#include "support/process.h"

namespace readlat::test {

/// A shell in a terminal of 80 by 24, on a tmux server of its own. The shell starts in folder(). It
/// is one that leaves the terminal's modes as a program has left them.
class Pane {
 public:
  Pane();
  Pane(const Pane&) = delete;
  Pane& operator=(const Pane&) = delete;
  ~Pane();

  const TempDir& folder() const { return folder_; }

  /// Types a line, and Enter.
  void enter(const std::string& line) const;
  /// Keys by tmux's names, such as "q", "Down" or "C-z".
  void press(const Argv& keys) const;
  void resize(int width, int height) const;
  /// Hangs the terminal up.
  void close() const;

  /// Starts readlat with the shell words `arguments`, after `prefix`, and gives its pid.
  pid_t start(const std::string& arguments, const std::string& prefix = "") const;

  /// With `attributes`, it has the escape sequences of colours and the like.
  std::string screen(bool attributes = false) const;

  /// These give the screen once it has a match of the POSIX extended `pattern`, or has none. After
  /// a minute they throw.
  std::string await(const std::string& pattern) const;
  std::string await_no(const std::string& pattern) const;
  void await_that(const std::string& what, const std::function<bool()>& holds) const;

  /// Waits until the shell takes commands again. It fails the test unless the terminal is as it was
  /// at first, and gives the last command's status.
  int await_shell();

 private:
  Result tmux(const Argv& arguments) const;
  std::string await(const std::string& pattern, bool wanted) const;
  std::string state() const;

  TempDir folder_;
  std::string first_state_;
  int prompts_ = 0;
};

}  // namespace readlat::test
