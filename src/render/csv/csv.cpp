#include "render/csv/csv.h"

namespace readlat::render {

std::string csv_text(std::string_view text) {
  const size_t first = text.find_first_not_of(' ');
  const bool formula = first != std::string_view::npos &&
                       std::string_view("=+-@'").find(text[first]) != std::string_view::npos;
  std::string cell = formula ? "'" : "";
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  // Where the comma is the decimal sign, spreadsheets split at semicolons.
  return text.find_first_of(",;\"") == std::string_view::npos ? cell : '"' + cell + '"';
}

}  // namespace readlat::render
