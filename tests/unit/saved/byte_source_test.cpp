#include "saved/byte_source.h"

#include <gmock/gmock.h>

#include "base/error.h"
#include "support/environment.h"

namespace readlat::test {
namespace {

/// Saves `text` in UTF-16 with a byte-order mark, and reads it back.
std::string through_utf16(const std::u16string& text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : u'\xfeff' + text) {
    const auto high = static_cast<char>(unit >> 8), low = static_cast<char>(unit);
    bytes += big_endian ? std::string{high, low} : std::string{low, high};
  }
  const TempDir folder;
  saved::ByteSource source(folder.write("run.json", bytes));
  std::string read;
  for (auto piece = source.next(); !piece.empty(); piece = source.next()) read += piece;
  return read;
}

TEST(ByteSource, JoinsASurrogatePairThatIsSplitBetweenTwoReads) {
  // A read takes 32,768 units, and the byte-order mark is the first.
  for (const size_t before : {32765, 32766, 32767}) {
    for (const bool big_endian : {false, true}) {
      EXPECT_EQ(through_utf16(std::u16string(before, u'a') + u"😀é", big_endian),
                std::string(before, 'a') + "😀é");
    }
  }
}

TEST(ByteSource, TakesUtf16ThatIsCutShortAndRefusesHalfAPairElsewhere) {
  EXPECT_EQ(through_utf16({u'a', 0xd83d}, false), "a");
  for (const char16_t half : {u'\xd83d', u'\xde00'}) {
    EXPECT_THAT([&] { through_utf16({half, u'a'}, false); },
                testing::ThrowsMessage<Error>(testing::HasSubstr("is not valid UTF-16")));
  }
}

}  // namespace
}  // namespace readlat::test
