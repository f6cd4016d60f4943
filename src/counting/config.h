#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace readlat::counting {

/// One use of an option in a file.
struct ConfigEntry {
  size_t line = 0;
  /// As on the command line: "--set-counters", "-e".
  std::string option;
  std::optional<std::string> value;

  bool operator==(const ConfigEntry&) const = default;
};

/// Reads CLI11's format (`name = value`, `name = [a, b]`, `[stat]`) and wspy's
/// (`command --name value`). A usage error starts with "`file`:LINE: ".
///
/// CLI11's own reader is no use here: it knows no line numbers, and cuts "0:a,b" at the comma.
std::vector<ConfigEntry> parse_config(std::string_view text, const std::string& file);

/// The same for the file of that name, which may be a pipe.
std::vector<ConfigEntry> read_config(const std::string& file);

}  // namespace readlat::counting
