#pragma once

// Heavy: include it only in the files that write JSON.
#include <nlohmann/json.hpp>

#include <optional>
#include <string>

#include "model/run_info.h"

namespace readlat::render {

using Json = nlohmann::ordered_json;

/// The version of the saved-run format.
constexpr int kJsonFormat = 1;

/// An object with the fields that every kind shares, from "format" to "seconds".
Json json_header(const char* kind, const model::RunInfo& info);

/// The object on one line, with its line feed.
std::string json_line(const Json& object);

/// What was not measured is null.
template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json(nullptr);
}

}  // namespace readlat::render
