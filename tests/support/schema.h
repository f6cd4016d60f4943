#pragma once

#include <string>

namespace readlat::test {

/// Fails the test unless each line fits docs/schema.json, and has no field that is not in it.
void expect_schema(const std::string& lines);

}  // namespace readlat::test
