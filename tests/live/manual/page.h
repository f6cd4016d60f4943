#pragma once

#include <set>
#include <string>
#include <vector>

namespace readlat::test {

/// A piece of a page.
struct Excerpt {
  /// Like "docs/usage.md:12".
  std::string place;
  std::string text;
};

/// What the tests need of one Markdown file.
struct Page {
  /// From the top of the source tree.
  std::string path;
  /// The lines of fenced blocks that start with "readlat " or "$ readlat ", and the code in tables
  /// that starts with "readlat ". In the tutorial, every line that starts with "$ " is one.
  std::vector<Excerpt> commands;
  /// Everything between backticks, outside the fenced blocks.
  std::vector<Excerpt> code;
  /// What each link and each image points to.
  std::vector<Excerpt> links;
  /// The names that GitHub gives the headings.
  std::set<std::string> anchors;
};

Page parse_page(const std::string& path, const std::string& markdown);

/// README.md and docs/*.md.
const std::vector<Page>& manual();

}  // namespace readlat::test
