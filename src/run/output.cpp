#include "run/output.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/error.h"

namespace readlat {

Output::Output(std::string path)
    : is_stdout_(path.empty() || path == "-"),
      path_(is_stdout_ ? "standard output" : std::move(path)),
      file_(open_file()),
      stream_(file_.get()) {}

Fd Output::open_file() {
  constexpr int kFlags = O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY;
  // A copy, so that descriptor 1 can be pointed elsewhere for a plug-in.
  Fd file(is_stdout_ ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                     : open(path_.c_str(), kFlags | O_EXCL, 0666));
  created_ = file && !is_stdout_;
  if (!file && errno == EEXIST) file = Fd(open(path_.c_str(), kFlags, 0666));
  if (file) return file;
  const int code = errno;
  throw os_error("cannot write to " + path_, code, "Give -o a file that you can write.");
}

Output::~Output() {
  if (created_ && !written_) unlink(path_.c_str());
}

bool Output::write(std::string_view text) {
  struct stat status{};
  if (!written_ && !is_stdout_ && fstat(fd(), &status) == 0 && S_ISREG(status.st_mode) &&
      ftruncate(fd(), 0) != 0) {
    const int code = errno;
    throw os_error("cannot empty " + path_, code);
  }
  written_ = true;
  return check(stream_.write(text));
}

bool Output::check(int code) const {
  if (code == 0 || code == EPIPE) return code == 0;
  throw os_error("cannot write to " + path_, code,
                 "The results are incomplete. Make room, or send them elsewhere with -o.");
}

}  // namespace readlat
