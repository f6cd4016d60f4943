#pragma once

// Heavy: include it only in the files that write JSON.
#include <nlohmann/json.hpp>

#include <optional>
#include <string>

#include "model/latency/report.h"

namespace readlat::render {

using Json = nlohmann::ordered_json;

/// The version of the saved-run format.
constexpr int kJsonFormat = 1;

/// An object with the fields that every kind shares, from "format" to "seconds".
Json json_header(const char* kind, const model::RunInfo& info);

/// A row's key, as an object with a member for each name in `by`.
Json key_json(const std::vector<std::string>& by, const std::vector<model::KeyValue>& key);

/// An object with a member for each -e event. All are null unless they were `measured`.
Json counts_json(const model::EventCounts& counts, bool measured = true);

/// The object on one line, with its line feed.
std::string json_line(const Json& object);

/// What was not measured is null.
template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json(nullptr);
}

}  // namespace readlat::render
