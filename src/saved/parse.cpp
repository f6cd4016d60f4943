#include "saved/parse.h"

#include <fmt/core.h>

#include <algorithm>
#include <ctime>
#include <set>

#include "base/units.h"

namespace readlat::saved {
namespace {

constexpr uint64_t kNewestFormat = 1;
constexpr double kMaxSeconds = 1e9;
constexpr size_t kMaxKeys = 32;

double parse_seconds(const Field& field) {
  if (field.number() > kMaxSeconds) throw field.error("is over 30 years");
  return field.number();
}

}  // namespace

int64_t parse_utc_us(const Field& field) {
  auto text = field.text();
  if (text.size() > 10 && text[10] == ' ') text[10] = 'T';
  std::tm time{};
  const char* rest = strptime(text.c_str(), "%Y-%m-%dT%H:%M:%S", &time);
  int64_t us = 0;
  if (rest != nullptr && *rest == '.') {
    ++rest;
    for (int64_t worth = 100'000; *rest >= '0' && *rest <= '9'; worth /= 10, ++rest) {
      us += (*rest - '0') * worth;
    }
  }
  std::tm zone{};
  if (rest != nullptr) rest = strptime(rest, "%z", &zone);
  const int64_t seconds = timegm(&time);
  // Writing it again shows up a day that the month does not have.
  if (rest == nullptr || *rest != '\0' || seconds < std::max(zone.tm_gmtoff, 0L) ||
      !format_utc(seconds * 1000).starts_with(text.substr(0, 19))) {
    throw field.error("is not a time like 2026-01-02T03:04:05.678Z");
  }
  return (seconds - zone.tm_gmtoff) * 1'000'000 + us;
}

void check_format(const Field& object) {
  const auto format = object.find("format");
  if (!format || format->is_text() || format->count() == 0) {
    throw Error("this is JSON, but not a saved run: it has no \"format\" number",
                "Save a run with --format json -o FILE.");
  }
  if (format->count() > kNewestFormat) {
    throw Error(fmt::format("format {} is newer than format {}, which this readlat reads",
                            format->count(), kNewestFormat),
                "Use a readlat as new as the one that saved the run.");
  }
}

model::RunInfo parse_info(const Field& object) {
  const auto scope = object["scope"].text();
  if (scope != "total" && scope != "interval") {
    throw object["scope"].error(R"(is neither "total" nor "interval")");
  }
  model::RunInfo info{.scope = scope == "total" ? model::Scope::kTotal : model::Scope::kInterval,
                      .host = object["host"].text(),
                      .kernel = object["kernel"].text(),
                      .start_ms = parse_utc_us(object["start"]) / 1000,
                      .seconds = parse_seconds(object["seconds"]),
                      .id = object.optional_text("run").value_or("")};
  for (const auto& cpu : object.optional_items("missed_cpus"))
    info.missed_cpus.insert(static_cast<int>(cpu.count(INT32_MAX)));
  for (const auto& part : object.optional_items("merged")) {
    info.parts.push_back({part["run"].text(), part["host"].text(),
                          parse_utc_us(part["start"]) / 1000, parse_seconds(part["seconds"])});
  }
  return info;
}

std::vector<std::string> parse_key_names(const Field& object, const char* list) {
  std::vector<std::string> names;
  if (const auto given = object.find(list)) {
    names = given->texts();
  } else {
    object.for_each_row([&](const Field& row) {
      const auto key = row.find("key");
      if (!names.empty() || !key || row.optional_flag("other")) return;
      for (const auto& [name, value] : key->members()) names.push_back(name);
    });
  }
  if (names.size() > kMaxKeys) throw object.error(fmt::format("has over {} keys", kMaxKeys));
  if (std::set(names.begin(), names.end()).size() != names.size()) {
    throw object.error("names a key twice");
  }
  return names;
}

std::vector<Field> exactly(size_t size, const Field& array) {
  auto items = array.items();
  if (items.size() != size) throw array.error("does not hold " + std::to_string(size) + " numbers");
  return items;
}

}  // namespace readlat::saved
