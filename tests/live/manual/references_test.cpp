// The manual's links, and the options that it names.
#include <gmock/gmock.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <map>

#include "base/file.h"
#include "base/strings.h"
#include "command.h"
#include "options.h"
#include "support/environment.h"

namespace readlat::test {
namespace {

/// Options of other programs, which the manual names without the program before them. Those
/// of tools/test need not be listed.
constexpr std::string_view kForeignOptions =
    "--prefix --component --wildcard --keep-symbol -L -R --rm";

std::vector<std::string> texts_of(const std::vector<Excerpt>& excerpts) {
  std::vector<std::string> texts;
  std::ranges::transform(excerpts, std::back_inserter(texts), &Excerpt::text);
  return texts;
}

bool is_option(const std::string& word) {
  const bool is_short = word.size() == 2 && word[0] == '-' && std::isalpha(word[1]) != 0;
  return is_short || (word.size() > 2 && word.starts_with("--"));
}

TEST(Pages, GiveUpTheirCommandsLinksAndAnchors) {
  using testing::ElementsAre;
  const auto page = parse_page("docs/a.md", R"(# `--by`: a key, or two
```
$ readlat top \
    -d 1
  readlat --suggested
# a comment, and [no](link)
$ make
```
See `readlat
doctor`, [`this`](b.md#c) and ![that](d.png), but not `a[0](x)`.
| `readlat list funcs \| head` | `-p` |
## --by a key or two)");
  EXPECT_THAT(texts_of(page.commands),
              ElementsAre("readlat top  -d 1", "readlat list funcs | head"));
  EXPECT_EQ(page.commands.back().place, "docs/a.md:11");
  EXPECT_THAT(texts_of(page.code), testing::IsSupersetOf({"readlat doctor", "-p"}));
  EXPECT_THAT(texts_of(page.links), ElementsAre("b.md#c", "d.png"));
  EXPECT_THAT(page.anchors, ElementsAre("--by-a-key-or-two", "--by-a-key-or-two-1"));
}

TEST(Pages, HaveNoBrokenLink) {
  for (const auto& page : manual()) {
    for (const auto& [place, link] : page.links) {
      if (link.find("://") != std::string::npos) continue;
      const auto parts = split(link, '#');
      const std::filesystem::path from = page.path;
      const std::string path =
          parts[0].empty() ? from : (from.parent_path() / parts[0]).lexically_normal();
      if (!path_exists(source_path(path))) {
        ADD_FAILURE() << place << ": there is no file " << path;
      } else if (parts.size() > 1) {
        const auto anchors = parse_page(path, read_file(source_path(path))).anchors;
        EXPECT_THAT(anchors, testing::Contains(std::string(parts[1]))) << place << ": " << link;
      }
    }
  }
}

TEST(Pages, CanEachBeReachedFromTheReadme) {
  const auto& readme = *std::ranges::find(manual(), "README.md", &Page::path);
  for (const auto& page : manual()) {
    if (&page == &readme) continue;
    EXPECT_THAT(texts_of(readme.links), testing::Contains(page.path));
  }
}

TEST(Pages, NameOnlyOptionsThatExist) {
  std::map<std::string, std::set<std::string>> known;
  std::set<std::string> of_any{"--version"};
  for (const auto& command : subcommands()) {
    const auto options = options_in(help_of(command, "--help-all"));
    of_any.insert(options.begin(), options.end());
    // Those of `list` count together.
    known[Command({"", command}).subcommand].insert(options.begin(), options.end());
  }
  known[""].insert("--version");
  const auto script = read_file(source_path("tools/test"));
  const auto is_foreign = [&script](const std::string& word) {
    return is_one_of(word, kForeignOptions) ||
           script.find("tools/test " + word + ' ') != std::string::npos;
  };

  for (const auto& page : manual()) {
    for (const auto& [place, code] : page.code) {
      // Such as `readlat top -d 5`, `top -d 5` or `-d 5`. Only the first two name a subcommand.
      const std::string first = code.substr(0, code.find(' '));
      const bool is_bare = first.starts_with('-');
      if (first != "readlat" && !is_bare && !known.contains(first)) continue;
      const Command command({place, first == "readlat" ? code : "readlat " + code});
      if (first == "readlat" && !known.contains(command.subcommand)) continue;
      const auto& options = is_bare ? of_any : known.at(command.subcommand);
      for (const auto& word : command.words) {
        if (!is_option(word) || (is_bare && is_foreign(word))) continue;
        EXPECT_TRUE(options.contains(word))
            << place << ": no option " << word << " in " << code
            << ". If it is another program's, add it to kForeignOptions.";
      }
    }
  }
}

}  // namespace
}  // namespace readlat::test
