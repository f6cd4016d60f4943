#include <fnmatch.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <bitset>

#include "base/error.h"
#include "trace/spec/file_settings.h"

namespace readlat::trace {
namespace {

using Globs = std::vector<std::string>;
using States = std::bitset<size_t{GLOB_WORDS} * 64>;

States states_of(const __u64* words, unsigned count) {
  States states;
  for (size_t i = 0; i < count; i++) states |= States(words[i]) << (64 * i);
  return states;
}

/// Runs the automaton as files_abi.h defines it.
bool accepts(const Globs& globs, const std::string& path, const std::string& folder = "/home") {
  glob_set set{};
  const unsigned words = compile_globs(globs, folder, set);
  States states;
  // What an earlier path left in the buffer comes first.
  const std::string buffer = std::string("/srv/a.db") + '\0' + path;
  for (const unsigned char byte : buffer) {
    const glob_step& step = set.steps[byte];
    states = (states << 1 & states_of(step.reached, words)) |
             (states & states_of(step.kept, words)) | states_of(step.begun, words);
  }
  return (states & states_of(set.last, words)).any();
}

TEST(FileGlobs, AStarCrossesSlashes) {
  EXPECT_TRUE(accepts({"/srv/*.db"}, "/srv/a/b.db"));
  EXPECT_FALSE(accepts({"/srv/*.db"}, "/srv/a.db-wal"));
  EXPECT_FALSE(accepts({"/srv/*.db"}, "/x/srv/a.db"));
}

TEST(FileGlobs, OneWithoutASlashIsForANameAnywhere) {
  EXPECT_TRUE(accepts({"a.db"}, "/srv/a.db"));
  EXPECT_FALSE(accepts({"a.db"}, "/srv/data.db"));
  EXPECT_FALSE(accepts({"a.db"}, "/a.db/x"));
  EXPECT_TRUE(accepts({"data*"}, "/srv/data1"));
  EXPECT_FALSE(accepts({"data*"}, "/srv/data1/other"));
  EXPECT_FALSE(accepts({"*a?b"}, "/a/b"));
}

TEST(FileGlobs, ARelativeOneStartsInTheFolder) {
  EXPECT_TRUE(accepts({"./a"}, "/home/a"));
  EXPECT_TRUE(accepts({"../srv/*"}, "/srv/a"));
  EXPECT_FALSE(accepts({"./a"}, "/srv/home/a"));
  EXPECT_TRUE(accepts({"./a"}, "/b[1]\\/a", "/b[1]\\"));
  EXPECT_FALSE(accepts({"./a"}, "/bc/a", "/b*"));
}

TEST(FileGlobs, AFinalSlashMeansAllBelow) {
  EXPECT_TRUE(accepts({"/srv/"}, "/srv/a/b"));
  EXPECT_TRUE(accepts({"logs/"}, "/home/logs/a"));
  EXPECT_FALSE(accepts({"/srv/"}, "/srv2/a"));
}

TEST(FileGlobs, OneDoesNotRunOnIntoTheNext) {
  EXPECT_FALSE(accepts({"/a", "/b"}, "/a/b"));
  EXPECT_FALSE(accepts({"/a", "*b"}, "/ac"));
  EXPECT_TRUE(accepts({"/a", "/b"}, "/b"));
}

TEST(FileGlobs, TheLimitIsExact) {
  const std::string longest = "/" + std::string(254, 'x');
  EXPECT_TRUE(accepts({longest}, longest));
  EXPECT_FALSE(accepts({longest}, longest.substr(0, 254)));
  EXPECT_THROW(accepts({longest + "x"}, ""), Error);
  EXPECT_THROW(accepts({longest, "/"}, ""), Error);
}

std::string any_of(const Globs& parts, size_t most) {
  std::string text;
  for (auto count = *rc::gen::inRange<size_t>(0, most + 1); count > 0; count--)
    text += *rc::gen::elementOf(parts);
  return text;
}

RC_GTEST_PROP(FileGlobs, AgreeWithFnmatch, ()) {
  const Globs tokens{"a",
                     "b",
                     "*",
                     "*",
                     "?",
                     "/a",
                     "[ab]",
                     "[!a]",
                     "[^b]",
                     "[a-c]",
                     "[]a]",
                     "[[:digit:]]",
                     "[![:alpha:]1]",
                     "\\*",
                     "\\[",
                     "[\\]a]",
                     "\xff",
                     "]"};
  const Globs bytes{"a", "b", "/", "1", "*", "[", "]", "\xff"};
  // The start moves the states across the edges of the words.
  const std::string start = "/" + std::string(*rc::gen::resize(100, rc::gen::inRange(1, 70)), 'x');
  const Globs globs{start + any_of(tokens, 4), start + any_of(tokens, 4),
                    start + any_of(tokens, 4)};
  for (int trial = 0; trial < 12; trial++) {
    const std::string path = start + any_of(bytes, 4);
    const bool expected = std::ranges::any_of(
        globs, [&](const auto& glob) { return fnmatch(glob.c_str(), path.c_str(), 0) == 0; });
    RC_ASSERT(accepts(globs, path) == expected);
  }
}

}  // namespace
}  // namespace readlat::trace
