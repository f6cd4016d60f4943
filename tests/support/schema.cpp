#include "support/schema.h"

#include <gtest/gtest.h>

#include "support/environment.h"
#include "support/process.h"

namespace readlat::test {

void expect_schema(const std::string& lines) {
  const TempDir folder;
  const Result result = run({"bash", "-ec", R"(cd "$1"
      jq '."$defs" |= walk(if type == "object" and has("properties")
                           then .additionalProperties = false else . end)' "$2" >schema
      split --lines=1 "$3" line.
      /usr/bin/python3 -m jsonschema $(printf -- '-i %s ' line.*) schema)",
                             "bash", folder.path(), source_path("docs/schema.json"),
                             folder.write("run.json", lines)});
  EXPECT_EQ(result.status, 0) << result;
}

}  // namespace readlat::test
