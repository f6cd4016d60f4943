#include "render/json/line.h"

#include <cmath>

#include "base/escape.h"
#include "base/units.h"

namespace readlat::render {
namespace {

double rounded_to_us(double seconds) {
  return std::round(seconds * 1e6) / 1e6;
}

}  // namespace

Json json_header(const char* kind, const model::RunInfo& info) {
  Json object;
  object["format"] = kJsonFormat;
  object["kind"] = kind;
  object["scope"] = model::scope_name(info.scope);
  object["host"] = escape_controls(info.host);
  object["kernel"] = escape_controls(info.kernel);
  object["start"] = format_utc(info.start_ms);
  object["seconds"] = rounded_to_us(info.seconds);
  if (!info.id.empty()) object["run"] = info.id;
  if (!info.missed_cpus.empty()) object["missed_cpus"] = info.missed_cpus;
  if (info.parts.size() < 2) return object;
  for (const auto& part : info.parts) {
    object["merged"].push_back({{"run", part.id},
                                {"host", escape_controls(part.host)},
                                {"start", format_utc(part.start_ms)},
                                {"seconds", rounded_to_us(part.seconds)}});
  }
  return object;
}

Json key_json(const std::vector<std::string>& by, const std::vector<model::KeyValue>& key) {
  Json object = Json::object();
  for (size_t i = 0; i < key.size(); ++i) {
    if (std::holds_alternative<model::GivenUp>(key[i])) continue;
    Json& value = object[by.at(i)];
    if (const auto* number = std::get_if<int64_t>(&key[i])) value = *number;
    if (const auto* number = std::get_if<uint64_t>(&key[i])) value = *number;
    if (const auto* name = std::get_if<std::string>(&key[i])) value = *name;
  }
  return object;
}

Json counts_json(const model::EventCounts& counts, bool measured) {
  Json object = Json::object();
  for (const auto& [event, count] : counts) object[event] = measured ? or_null(count) : Json();
  return object;
}

std::string json_line(const Json& object) {
  return object.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace readlat::render
