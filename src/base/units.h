#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace readlat {

/// "1,043".
std::string format_count(uint64_t count);

/// "1 call", "1,043 calls".
std::string format_count(uint64_t count, std::string_view noun);

/// Two or three digits and a unit: "870ns", "4.6us", "122us", "1.5s".
std::string format_ns(uint64_t ns);

/// As bpftrace writes it: "512", "1K", "2M".
std::string format_power_of_two(uint64_t value);

/// "10.0 s", "0.042 s".
std::string format_seconds(double seconds);

/// "12%", "0.4%". Only none is "0%", and only all is "100%".
std::string format_share(double share);

/// "2026-01-02T03:04:05.678Z".
std::string format_utc(int64_t ms_since_1970);

/// "03:04:05", in the local time zone.
std::string format_time_of_day(int64_t ms_since_1970);

}  // namespace readlat
