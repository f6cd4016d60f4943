#pragma once

#include <string>
#include <string_view>

#include "base/fd.h"
#include "base/stream.h"

namespace readlat {

/// Where results go: stdout, or the file of -o.
///
/// The file is opened at once, so that a bad path fails before anything starts, but it is emptied
/// only by the first write: a run that fails leaves an earlier result as it was.
class Output {
 public:
  /// An empty path, or "-", is stdout.
  explicit Output(std::string path = {});
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;
  ~Output();

  /// Unbuffered. False once the reader has gone, which should end the run quietly.
  bool write(std::string_view text);

  /// The backlog is what a stalled reader has not taken. flush() returns as write() does.
  bool has_backlog() const { return stream_.has_backlog(); }
  bool flush() { return check(stream_.flush()); }

  bool is_stdout() const { return is_stdout_; }
  int fd() const { return file_.get(); }
  /// For messages.
  const std::string& name() const { return path_; }

 private:
  Fd open_file();
  bool check(int code) const;

  bool is_stdout_;
  std::string path_;
  bool created_ = false;
  bool written_ = false;
  Fd file_;
  Stream stream_;
};

}  // namespace readlat
