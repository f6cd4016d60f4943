#include "render/html/document.h"

namespace readlat::render::html {
namespace {

constexpr std::string_view kStyles =
#include "page.css.inc"
    ;
constexpr std::string_view kScripts =
#include "page.js.inc"
    ;

constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
)";

constexpr std::string_view kWithoutScripts =
    "<noscript><p>Scripts are off, so the charts are missing and nothing can be selected.</p>"
    "</noscript>\n";

}  // namespace

std::string document(std::string_view title, std::string_view header_markup,
                     std::string_view body_markup) {
  std::string page(kHead);
  page.append(element("title", title)).append("\n<style>\n").append(kStyles);
  page.append("</style>\n</head>\n<body>\n<main>\n");
  page.append(header_markup).append(kWithoutScripts).append(body_markup);
  page.append("</main>\n<script>\n\"use strict\";\n").append(kScripts);
  page.append("</script>\n</body>\n</html>\n");
  return page;
}

std::string header(std::string_view heading, const std::vector<Tile>& facts) {
  std::string markup = "<header><p class=\"brand\">readlat report</p>" + element("h1", heading) +
                       "<dl class=\"facts\">";
  for (const auto& [label, value] : facts)
    markup += "<div>" + element("dt", label) + element("dd", value) + "</div>";
  return markup + "</dl></header>\n";
}

std::string data_block(std::string_view kind, std::string_view json) {
  std::string markup = R"(<script type="application/json" data-kind=")" + escape(kind) + "\">";
  // JSON has a < only within a string, where the escape means the same.
  for (const char c : json) {
    if (c == '<') {
      markup += "\\u003c";
    } else {
      markup += c;
    }
  }
  return markup + "</script>\n";
}

}  // namespace readlat::render::html
