#include "run/command_log.h"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <cstdlib>

#include "base/console.h"
#include "base/error.h"
#include "base/file.h"
#include "base/strings.h"

namespace readlat {

CommandLog::CommandLog() {
  const char* chosen = std::getenv("TMPDIR");
  const std::string folder = chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
  path_ = folder + "/readlat-output-XXXXXX";
  reader_ = Fd(mkostemp(path_.data(), O_CLOEXEC));
  if (reader_) writer_ = Fd(open(path_.c_str(), O_WRONLY | O_APPEND | O_NOFOLLOW | O_CLOEXEC));
  if (!writer_) {
    const int code = errno;
    if (reader_) unlink(path_.c_str());
    throw os_error("cannot make a file in " + folder + " for the command's output", code,
                   "Set TMPDIR to a folder that you can write, or give -d for one report.");
  }
  // The lock lasts until the last process that has inherited the descriptor closes it.
  flock(writer_.get(), LOCK_SH);
}

CommandLog::~CommandLog() {
  writer_.reset();
  const bool can_grow = flock(reader_.get(), LOCK_EX | LOCK_NB) != 0;
  if (can_grow) {
    notice("the command's output goes on in " + path_);
  } else if (skipped_ || size() > relayed_) {
    notice("all of the command's output is in " + path_);
  } else {
    unlink(path_.c_str());
  }
}

uint64_t CommandLog::size() const {
  return size_of(reader_.get());
}

CommandLog::Tail CommandLog::tail(uint64_t from, size_t most) const {
  constexpr uint64_t kMaxBytes = 1 << 15;
  const uint64_t end = size();
  // A command that opens /dev/stdout again can empty the file.
  if (from > end) from = 0;
  std::string text(std::min(end - from, kMaxBytes), '\0');
  const uint64_t start = end - text.size();
  text.resize(std::max<ssize_t>(
      0, pread(reader_.get(), text.data(), text.size(), static_cast<off_t>(start))));
  auto lines = split(text, '\n');
  if (!lines.empty() && lines.back().empty()) lines.pop_back();
  const auto first = lines.end() - static_cast<ptrdiff_t>(std::min(most, lines.size()));
  return {.lines = {first, lines.end()},
          .end = start + text.size(),
          .whole = start == from && first == lines.begin()};
}

void CommandLog::relay() {
  constexpr size_t kMaxLines = 20;
  const Tail news = tail(relayed_, kMaxLines);
  if (!news.whole) notice("the command's output ends with these lines");
  for (const auto& line : news.lines) say(line);
  relayed_ = news.end;
  skipped_ |= !news.whole;
}

}  // namespace readlat
