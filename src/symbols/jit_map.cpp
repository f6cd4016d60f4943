#include "symbols/jit_map.h"

#include <elf.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <array>

#include "base/console.h"
#include "base/file.h"
#include "base/strings.h"
#include "symbols/paths.h"

namespace readlat::symbols {
namespace {

/// The last number on a line of /proc/PID/status.
std::optional<uint64_t> last_number(std::string_view status, std::string_view field) {
  for (const auto line : split(status, '\n')) {
    if (line.starts_with(field)) return to_unsigned(split(line, '\t').back());
  }
  return std::nullopt;
}

std::optional<uint64_t> take_hex(std::string_view& line) {
  line = trim(line);
  std::string_view word = line.substr(0, line.find_first_of(" \t"));
  line.remove_prefix(word.size());
  if (word.starts_with("0x")) word.remove_prefix(2);
  return to_unsigned(word, 16);
}

}  // namespace

JitMap::JitMap(pid_t pid) : pid_(pid) {
  const auto status = try_read_file(fmt::format("/proc/{}/status", pid)).value_or("");
  path_ = fmt::format("/tmp/perf-{}.map", last_number(status, "NSpid:").value_or(pid));
  owner_ = last_number(status, "Uid:");
  struct stat theirs{};
  struct stat ours{};
  if (stat(proc_path(pid, "root/tmp").c_str(), &theirs) == 0) {
    shares_our_files_ =
        stat("/tmp", &ours) == 0 && ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino;
  }
}

void JitMap::open() {
  const auto path = shares_our_files_ ? path_ : proc_path(pid_, "root") + path_;
  // Anyone can write to /tmp, so neither a link nor another user's file is believed.
  const Fd handle(::open(path.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
  struct stat status{};
  if (!handle || fstat(handle.get(), &status) != 0 || !S_ISREG(status.st_mode)) return;
  if (status.st_uid != 0 && status.st_uid != owner_.value_or(geteuid())) return;
  file_ = open_regular_file(fmt::format("/proc/self/fd/{}", handle.get()));
}

void JitMap::refresh() {
  if (!file_) open();
  std::array<char, 1 << 14> block{};
  for (ssize_t size = 0; file_ && bytes_read_ <= kMaxReadBytes &&
                         (size = read(file_.get(), block.data(), block.size())) > 0;) {
    bytes_read_ += static_cast<size_t>(size);
    if (bytes_read_ <= kMaxReadBytes) {
      append({block.data(), static_cast<size_t>(size)});
    } else {
      unfinished_line_.clear();
      notice(over_limit(path_, kMaxReadBytes) + ", so its later names are left out");
    }
  }
}

void JitMap::append(std::string_view text) {
  constexpr size_t kLongestLine = 1 << 16;
  for (size_t end = 0; (end = text.find('\n')) != text.npos; text.remove_prefix(end + 1)) {
    add_line(std::exchange(unfinished_line_, {}).append(text.substr(0, end)));
  }
  if (unfinished_line_.size() < kLongestLine) unfinished_line_ += text;
}

void JitMap::add_line(std::string_view line) {
  const auto start = take_hex(line);
  const auto size = take_hex(line);
  if (!start || !size || *start + *size <= *start || trim(line).empty()) return;
  const Symbol* first = at(*start);
  by_start_.erase(by_start_.lower_bound(first != nullptr ? first->address : *start),
                  by_start_.lower_bound(*start + *size));
  by_start_[*start] =
      &symbols_.emplace_back(Symbol{names_.emplace_back(trim(line)), *start, *size, STB_GLOBAL});
}

const Symbol* JitMap::at(uint64_t address) const {
  const auto after = by_start_.upper_bound(address);
  if (after == by_start_.begin()) return nullptr;
  const Symbol* symbol = std::prev(after)->second;
  return address - symbol->address < symbol->size ? symbol : nullptr;
}

}  // namespace readlat::symbols
