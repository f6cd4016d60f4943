#include "base/units.h"

#include <fmt/format.h>

#include <array>
#include <ctime>

namespace readlat {
namespace {

std::string format_time(const std::tm& time, const char* pattern) {
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), pattern, &time)};
}

}  // namespace

std::string format_count(uint64_t count) {
  return fmt::format("{}", fmt::group_digits(count));
}

std::string format_count(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", format_count(count), noun, count == 1 ? "" : "s");
}

std::string format_ns(uint64_t ns) {
  if (ns < 1000) return fmt::format("{}ns", ns);
  double value = static_cast<double>(ns) / 1000;
  const char* unit = "us";
  for (const char* larger : {"ms", "s"}) {
    if (value < 999.5) break;
    value /= 1000;
    unit = larger;
  }
  return fmt::format("{:.{}f}{}", value, value < 9.95 ? 1 : 0, unit);
}

std::string format_power_of_two(uint64_t value) {
  std::string suffix;
  for (const char* larger : {"K", "M", "G", "T", "P", "E"}) {
    if (value < 1024) break;
    value /= 1024;
    suffix = larger;
  }
  return std::to_string(value) + suffix;
}

std::string format_seconds(double seconds) {
  return fmt::format("{:.{}f} s", seconds, seconds < 0.9995 ? 3 : 1);
}

std::string format_share(double share) {
  const double percent = share * 100;
  if (share <= 0) return "0%";
  if (percent < 0.05) return "<0.1%";
  if (share < 1 && percent >= 99.95) return ">99.9%";
  const bool fine = percent < 9.95 || (percent >= 99.5 && share < 1);
  return fmt::format("{:.{}f}%", percent, fine ? 1 : 0);
}

std::string format_utc(int64_t ms_since_1970) {
  const std::time_t seconds = ms_since_1970 / 1000;
  std::tm time{};
  gmtime_r(&seconds, &time);
  return fmt::format("{}.{:03}Z", format_time(time, "%Y-%m-%dT%H:%M:%S"), ms_since_1970 % 1000);
}

std::string format_time_of_day(int64_t ms_since_1970) {
  const std::time_t seconds = ms_since_1970 / 1000;
  std::tm time{};
  localtime_r(&seconds, &time);
  return format_time(time, "%H:%M:%S");
}

}  // namespace readlat
