#include "saved/byte_source.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <array>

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
  // JSON leaves ASCII only in its strings, and their escapes are UTF-16 already.
  const size_t high = encoding_ == Encoding::kUtf16Little ? 1 : 0;
  size_t at = 0;
  for (; at + 1 < raw_.size(); at += 2) {
    const unsigned unit = static_cast<unsigned char>(raw_[at + high]) * 256U +
                          static_cast<unsigned char>(raw_[at + 1 - high]);
    text_ += unit < 0x80 ? std::string(1, static_cast<char>(unit)) : fmt::format("\\u{:04x}", unit);
  }
  raw_.erase(0, at);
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
