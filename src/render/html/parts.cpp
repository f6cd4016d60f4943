#include "render/html/parts.h"

#include <fmt/core.h>

#include "base/units.h"

namespace readlat::render::html {

std::string escape(std::string_view text) {
  std::string safe;
  safe.reserve(text.size());
  for (const char c : text) {
    if (c == '&' || c == '<' || c == '>' || c == '"' || c == '\'') {
      safe += fmt::format("&#{};", static_cast<int>(c));
    } else {
      safe += c;
    }
  }
  return safe;
}

std::string element(std::string_view tag, std::string_view text) {
  return fmt::format("<{0}>{1}</{0}>", tag, escape(text));
}

std::string section(std::string_view title, std::string_view subtitle, std::string_view markup) {
  return fmt::format("<section><h2>{} {}</h2>\n{}</section>\n", escape(title),
                     element("small", subtitle), markup);
}

std::string following_section(std::string_view title, std::string_view subtitle,
                              std::string_view markup) {
  return section(title, subtitle, markup)
      .insert(std::string_view("<section").size(), " data-follows");
}

std::string figure(std::string_view title, std::string_view markup, std::string_view caption) {
  return fmt::format("<figure>{}{}{}</figure>\n", element("h3", title), markup,
                     caption.empty() ? "" : element("figcaption", caption));
}

std::string date_and_time(int64_t ms) {
  const auto text = format_utc(ms);
  return text.substr(0, 10) + ' ' + text.substr(11, 8) + " UTC";
}

std::string tiles(const std::vector<Tile>& figures) {
  std::string markup = "<dl class=\"tiles\">";
  for (const auto& [label, value] : figures) {
    markup += "<div>" + element("dt", label) + element("dd", value) + "</div>";
  }
  return markup + "</dl>\n";
}

Cell text_cell(std::string_view text) {
  constexpr size_t kMaxUnbroken = 24;
  return {fmt::format("<td class=\"name{}\">{}</td>", text.size() > kMaxUnbroken ? " long" : "",
                      escape(text))};
}

Cell with_attributes(Cell cell, std::string_view markup) {
  cell.markup.insert(std::string_view("<td").size(), markup);
  return cell;
}

Cell number_cell(double value, std::string_view text, std::optional<double> share) {
  const auto bar = share ? fmt::format(R"( class="share" style="--share:{:.3f}")", *share) : "";
  return {fmt::format("<td data-value=\"{}\"{}>{}</td>", value, bar, escape(text))};
}

Cell count_cell(uint64_t count) {
  return number_cell(static_cast<double>(count), format_count(count));
}

Cell time_cell(std::optional<uint64_t> ns) {
  return ns ? number_cell(static_cast<double>(*ns), format_ns(*ns)) : missing_cell();
}

Cell missing_cell(std::string_view text) {
  return {fmt::format("<td class=\"missing\">{}</td>", escape(text))};
}

Table::Table(const std::vector<std::string>& names, const std::vector<std::string>& numbers,
             const std::vector<std::string>& others) {
  for (const auto& title : names)
    head_ += "<th class=\"name\">" + element("button", title) + "</th>";
  for (const auto& title : numbers) head_ += "<th>" + element("button", title) + "</th>";
  for (const auto& title : others) head_ += "<th class=\"name\">" + escape(title) + "</th>";
}

void Table::add(const std::vector<Cell>& cells) {
  ++rows_;
  if (full()) return;
  ++listed_;
  body_ += "<tr>";
  for (const auto& cell : cells) body_ += cell.markup;
  body_ += "</tr>\n";
}

std::string Table::html() const {
  auto markup = fmt::format(
      "<div class=\"table\" data-rows=\"{}\"><div "
      "class=\"scroll\"><table><thead><tr>{}</tr></thead><tbody>\n"
      "{}</tbody></table></div></div>\n",
      rows_, head_, body_);
  if (rows_ == listed_) return markup;
  return markup + element("p", fmt::format("These are the first {} of {}. --format json has all.",
                                           format_count(listed_), format_count(rows_, "row")));
}

}  // namespace readlat::render::html
