#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/fd.h"
#include "base/process.h"

namespace readlat {

/// The user's command: forked at once, so that it has a pid to attach to, and run by start().
/// If readlat ends before start(), even by SIGKILL, the child ends too. Afterwards it is left
/// alone.
class Child {
 public:
  struct Options {
    /// Keeps the command's output out of results that a program will read.
    bool stdout_to_stderr = false;
    /// Keeps the command off the terminal: what it would write there goes to this descriptor, and
    /// what it would read there is empty. -1 for none.
    int instead_of_terminal = -1;
    /// Runs in the child, with no system call between it and the one execve.
    std::function<void(pid_t)> before_exec;
  };

  Child(const std::vector<std::string>& argv, const Inherited& inherited, const Options& options);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  pid_t pid() const { return pid_; }

  /// Readable once the command has ended.
  int pidfd() const { return pidfd_.get(); }

  /// Returns when the command has been executed, and throws if it could not be.
  void start();

  /// Waits for the end, and gives the status as a shell would. Call it once.
  int wait() const;

 private:
  std::string name_;
  pid_t pid_ = -1;
  Fd pidfd_;
  Fd gate_;
};

}  // namespace readlat
