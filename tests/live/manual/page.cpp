#include "page.h"

#include <cctype>
#include <filesystem>

#include "base/file.h"
#include "base/strings.h"
#include "support/environment.h"

namespace readlat::test {
namespace {

constexpr std::string_view kTutorial = "docs/tutorial.md";

void add_anchor(Page& page, std::string_view heading) {
  std::string name;
  for (const unsigned char c : to_lower(trim(heading.substr(heading.find(' '))))) {
    if (c == ' ') name += '-';
    if (std::isalnum(c) != 0 || c == '-' || c == '_') name += static_cast<char>(c);
  }
  std::string unique = name;
  for (int n = 1; !page.anchors.insert(unique).second; ++n) unique = name + '-' + std::to_string(n);
}

void add_fenced_line(Page& page, const std::string& place, std::string_view line) {
  const bool has_prompt = line.starts_with("$ ");
  if (has_prompt) line.remove_prefix(2);
  if (line.starts_with("sudo readlat ")) line.remove_prefix(line.find("readlat"));
  if (line.starts_with("readlat ") || (has_prompt && page.path == kTutorial))
    page.commands.push_back({place, std::string(line)});
}

/// `in_code` says whether a backtick is open, which it can be from one line to the next.
void add_prose_line(Page& page, const std::string& place, std::string_view line, bool& in_code) {
  const auto pieces = split(line, '`');
  for (size_t i = 0; i < pieces.size(); ++i) {
    std::string text(pieces[i]);
    if (i > 0) in_code = !in_code;
    if (in_code && i == 0) {
      page.code.back().text += ' ' + text;
    } else if (in_code) {
      for (size_t at; (at = text.find("\\|")) != std::string::npos;) text.erase(at, 1);
      page.code.push_back({place, text});
      if (line.starts_with('|') && text.starts_with("readlat "))
        page.commands.push_back({place, text});
    } else {
      for (size_t at = 0; (at = text.find("](", at)) != std::string::npos;) {
        at += 2;
        page.links.push_back({place, text.substr(at, text.find(')', at) - at)});
      }
    }
  }
}

}  // namespace

Page parse_page(const std::string& path, const std::string& markdown) {
  Page page{.path = path};
  bool fenced = false;
  bool in_code = false;
  bool continues = false;
  int number = 0;
  for (const auto line : split(markdown, '\n')) {
    const auto place = path + ':' + std::to_string(++number);
    const size_t earlier = page.commands.size();
    if (trim(line).starts_with("```")) {
      fenced = !fenced;
    } else if (continues) {
      page.commands.back().text.back() = ' ';
      page.commands.back().text += trim(line);
    } else if (fenced) {
      add_fenced_line(page, place, line);
    } else {
      if (line.starts_with('#') && line.find("# ") != std::string::npos) add_anchor(page, line);
      add_prose_line(page, place, line, in_code);
    }
    continues = (continues || page.commands.size() > earlier) && line.ends_with('\\');
  }
  return page;
}

const std::vector<Page>& manual() {
  static const auto kPages = [] {
    std::set<std::string> paths{"README.md"};
    for (const auto& entry : std::filesystem::directory_iterator(source_path("docs"))) {
      if (entry.path().extension() == ".md") paths.insert("docs" / entry.path().filename());
    }
    std::vector<Page> pages;
    pages.reserve(paths.size());
    for (const auto& path : paths) pages.push_back(parse_page(path, read_file(source_path(path))));
    return pages;
  }();
  return kPages;
}

}  // namespace readlat::test
