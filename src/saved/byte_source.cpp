#include "saved/byte_source.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <utf8.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "base/error.h"
#include "base/file.h"

namespace readlat::saved {
namespace {

struct Packing {
  std::string_view magic;
  const char* unpacker;
};

constexpr std::array kPackings{Packing{"\x1f\x8b", "zcat"}, Packing{"\x28\xb5\x2f\xfd", "zstdcat"},
                               Packing{"\xfd\x37zX", "xzcat"}};

Error too_large(const std::string& name) {
  return Error(over_limit(name, kMaxFileBytes),
               "Give only its last line, which is the run's total, or a part of its lines.");
}

}  // namespace

ByteSource::ByteSource(const std::string& path)
    : name_(path == "-" ? "standard input" : path),
      file_(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                        : open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY)) {
  if (!file_) {
    const int code = errno;
    throw os_error("cannot read " + name_, code);
  }
  if (size_of(file_.get()) > kMaxFileBytes) throw too_large(name_);
}

bool ByteSource::read_more() {
  std::array<char, 65536> piece;
  ssize_t size = 0;
  while ((size = read(file_.get(), piece.data(), piece.size())) < 0) {
    const int code = errno;
    if (code != EINTR) throw os_error("cannot read " + name_, code);
  }
  bytes_read_ += static_cast<uint64_t>(size);
  if (bytes_read_ > kMaxFileBytes) throw too_large(name_);
  raw_.append(piece.data(), static_cast<size_t>(size));
  return size > 0;
}

void ByteSource::find_encoding() {
  while (raw_.size() < 4 && read_more()) {
  }
  for (const auto& [magic, unpacker] : kPackings) {
    if (!raw_.starts_with(magic)) continue;
    throw Error(name_ + " is compressed",
                fmt::format("Unpack it with {}; a FILE of - reads stdin.", unpacker));
  }
  encoding_ = raw_.starts_with("\xff\xfe")   ? Encoding::kUtf16Little
              : raw_.starts_with("\xfe\xff") ? Encoding::kUtf16Big
                                             : Encoding::kUtf8;
  if (encoding_ != Encoding::kUtf8) raw_.erase(0, 2);
}

void ByteSource::convert() {
  if (encoding_ == Encoding::kUtf8) {
    text_.swap(raw_);
    return;
  }
  std::u16string units(raw_.size() / 2, 0);
  std::memcpy(units.data(), raw_.data(), 2 * units.size());
  if (encoding_ == Encoding::kUtf16Big) std::ranges::transform(units, units.begin(), ntohs);
  // The first half of a surrogate pair waits for the next piece of the file.
  if (!units.empty() && (units.back() & 0xfc00U) == 0xd800) units.pop_back();
  raw_.erase(0, 2 * units.size());
  try {
    text_ = utf8::utf16to8(units);
  } catch (const utf8::invalid_utf16&) {
    throw Error(name_ + " is not valid UTF-16", "Use the file as readlat wrote it, in UTF-8.");
  }
}

std::string_view ByteSource::next() {
  if (encoding_ == Encoding::kUnknown) find_encoding();
  text_.clear();
  do {
    convert();
  } while (text_.empty() && read_more());
  return text_;
}

}  // namespace readlat::saved
