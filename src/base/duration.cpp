#include "base/duration.h"

#include <fmt/core.h>

#include <array>
#include <charconv>
#include <cmath>

#include "base/error.h"
#include "base/strings.h"
#include "base/units.h"

namespace readlat {

Duration parse_duration(std::string_view text, Duration min) {
  constexpr std::array<std::pair<std::string_view, double>, 8> kUnits{{{"ns", 1},
                                                                       {"us", 1e3},
                                                                       {"ms", 1e6},
                                                                       {"", 1e9},
                                                                       {"s", 1e9},
                                                                       {"m", 60e9},
                                                                       {"min", 60e9},
                                                                       {"h", 3600e9}}};
  constexpr double kYearNs = 365 * 24 * 3600e9;

  text = trim(text);
  const char* end = text.end();
  double number = 0;
  const auto [rest, error] = std::from_chars(text.begin(), end, number, std::chars_format::fixed);
  for (const auto& [unit, unit_ns] : kUnits) {
    if (error != std::errc() || !std::isfinite(number) || trim({rest, end}) != unit) continue;
    const double ns = std::round(number * unit_ns);
    if (ns < static_cast<double>(min.count()) || ns > kYearNs) {
      throw usage_error(fmt::format("'{}' is not from {} to a year", text,
                                    format_ns(static_cast<uint64_t>(min.count()))));
    }
    return Duration(static_cast<int64_t>(ns));
  }
  throw usage_error(fmt::format("'{}' is not a duration", text),
                    "Write seconds, or a number and a unit: 10, 0.5, 500ms, 2m.");
}

}  // namespace readlat
