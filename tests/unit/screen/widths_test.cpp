// Text by its columns, and the histograms of one line.
#include <gmock/gmock.h>

#include "base/shell_word.h"
#include "base/terminal.h"
#include "base/width.h"
#include "render/text/sparkline.h"

namespace readlat::test {
namespace {

TEST(Width, CountsColumnsAndNotBytes) {
  EXPECT_EQ(display_width("naïve"), 5U);
  EXPECT_EQ(display_width("日本a"), 5U);
  EXPECT_EQ(display_width("e\u0301▁█"), 3U);
}

TEST(Width, ClippingKeepsTheEndAndWholeCharacters) {
  EXPECT_EQ(clipped("/srv/data.db", 12), "/srv/data.db");
  EXPECT_EQ(clipped("/srv/data.db", 10), "...data.db");
  EXPECT_EQ(clipped("日本日本日本", 8), "...日本");
  EXPECT_EQ(clipped("abcdef", 2), "..");
}

TEST(Width, ATerminalBreaksLongLinesAndColoursTakeNoRoom) {
  const Terminal terminal{.columns = 4};
  EXPECT_EQ(terminal.lines_of(""), 0U);
  EXPECT_EQ(terminal.lines_of("\x1b[1mabcd\x1b[0m\n\n"), 2U);
  EXPECT_EQ(terminal.lines_of("abcde\n日本日\n"), 4U);
}

TEST(Width, ACommandIsBrokenOnlyOutsideQuotes) {
  const std::string command = R"(readlat --comm 'it'\''s a b' --comm $'\x09\' c' -d 3)";
  EXPECT_EQ(shell_lines(command, kAnyWidth), "  " + command + "\n");
  EXPECT_EQ(shell_lines(command, 18), R"(  readlat --comm \
    'it'\''s a b' \
    --comm \
    $'\x09\' c' \
    -d 3
)");
}

model::Histogram histogram_of(const std::map<uint64_t, uint64_t>& counts) {
  model::Histogram calls;
  for (const auto& [ns, count] : counts) calls.record(ns, count);
  return calls;
}

TEST(Sparklines, PutEachCallUnderItsLabel) {
  const auto all = histogram_of({{1'100, 1000}, {110'000, 500}, {9'000'000, 1}});
  const render::Sparklines ascii(all, 40, false);
  EXPECT_EQ(ascii.axis(), "1us   10us  100us   10ms");
  EXPECT_EQ(ascii.line(all), "@           =          .");
  EXPECT_EQ(ascii.line(histogram_of({{110'000, 2}})), "            @           ");
  EXPECT_EQ(render::Sparklines(all, 12, true).line(all), "█     ▄    ▁");
}

TEST(Sparklines, HaveTheirWidthForAnyLatencies) {
  for (const auto& all :
       {model::Histogram{}, histogram_of({{0, 1}}), histogram_of({{500, 1}}),
        histogram_of({{UINT64_MAX, 1}}), histogram_of({{0, 1}, {UINT64_MAX, 1}})}) {
    for (const size_t room : {0, 12, 17, 500}) {
      const render::Sparklines lines(all, room, true);
      EXPECT_LE(lines.width(), std::max(room, render::Sparklines::kMinWidth));
      EXPECT_EQ(lines.axis().size(), lines.width());
      EXPECT_THAT(lines.axis(), testing::MatchesRegex("10*[num]?s( +10*[num]?s)+"));
      EXPECT_EQ(display_width(lines.line(all)), lines.width());
    }
  }
}

}  // namespace
}  // namespace readlat::test
