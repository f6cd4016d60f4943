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

std::string json_line(const Json& object) {
  return object.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace readlat::render
