#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/fd.h"

namespace readlat::saved {

constexpr uint64_t kMaxFileBytes = uint64_t{1024} << 30U;

/// A file of JSON, piece by piece, in UTF-8 even if it was saved in UTF-16.
class ByteSource {
 public:
  /// "-" is stdin.
  explicit ByteSource(const std::string& path);

  /// For messages.
  const std::string& name() const { return name_; }

  /// Empty at the end. Valid until the next call.
  std::string_view next();

 private:
  enum class Encoding { kUnknown, kUtf8, kUtf16Little, kUtf16Big };

  bool read_more();
  void find_encoding();
  void convert();

  std::string name_;
  Fd file_;
  Encoding encoding_ = Encoding::kUnknown;
  uint64_t bytes_read_ = 0;
  std::string raw_;
  std::string text_;
};

}  // namespace readlat::saved
