// From the names that people write to the probes of Go functions.
#include <gmock/gmock.h>

#include "base/error.h"
#include "support/go.h"
#include "symbols/elf_file.h"
#include "userfunc/go_body.h"
#include "userfunc/go_names.h"
#include "userfunc/go_runtime.h"
#include "userfunc/resolve.h"

namespace readlat::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(GoName, IsWrittenAsInTheSource) {
  using userfunc::go_written_name;
  EXPECT_EQ(go_written_name("main.(*Box[go.shape.[]int]).Put"), "main.(*Box).Put");
  EXPECT_EQ(go_written_name("gopkg.in/yaml%2ev2.Marshal"), "gopkg.in/yaml.v2.Marshal");
  EXPECT_EQ(go_written_name("type:.eq.[2]string"), "type:.eq.[2]string");
  EXPECT_FALSE(userfunc::is_go_glob("main.(*Box[...]).Put"));
  EXPECT_TRUE(userfunc::is_go_glob("main.(*Box).*"));
}

class GoNames : public GoTest {
 protected:
  /// Each row, and after a space its number of bodies.
  static std::vector<std::string> rows(const std::string& symbol) {
    const auto file = symbols::ElfFile::open(program("stripped"));
    std::vector<std::string> all;
    for (const auto& [name, functions] :
         match_go(*file->go_table(), symbol, userfunc::Syntax::kNameOrGlob).rows)
      all.push_back(name + " " + std::to_string(functions.size()));
    return all;
  }

  static std::string refusal(const std::string& symbol) {
    try {
      userfunc::resolve({.spec = program("stripped") + ":" + symbol});
      return "";
    } catch (const Error& error) {
      return error.what() + (" " + error.remedy());
    }
  }
};
READLAT_GO_SUITE(GoNames);

TEST_P(GoNames, MatchMethodsGenericsAndPackages) {
  EXPECT_THAT(rows("main.(*Server).*"),
              ElementsAre("main.(*Server).Anonymous 1", "main.(*Server).Get 1"));
  EXPECT_THAT(rows("main.Server.Get"), ElementsAre("main.Server.Get 1"));
  // Its wrapper for a pointer would count each call through an interface twice.
  EXPECT_THAT(rows("main.*.Sum"), ElementsAre("main.Point.Sum 1"));
  EXPECT_THAT(rows("main.*.Count"), ElementsAre("main.(*Inner).Count 1"));
  EXPECT_THAT(rows("main.Pick"), ElementsAre("main.Pick 2"));
  EXPECT_THAT(rows("*lib.v2.*"), ElementsAre("readlat.test/go/work/lib.v2.Twice 1"));
}

TEST_P(GoNames, AreRefusedWithAReason) {
  EXPECT_THAT(refusal("main.inlined"), HasSubstr("inlined"));
  EXPECT_THAT(refusal("runtime.memmove"), HasSubstr("assembly"));
  EXPECT_THAT(refusal("handle"), HasSubstr("Did you mean main.handle?"));
}

TEST_P(GoNames, GetProbesOnBothProcessors) {
  using userfunc::GoEvent;
  using userfunc::Returns;
  for (const auto* variant : {"stripped", "foreign"}) {
    const auto file = symbols::ElfFile::open(program(variant));
    userfunc::Code code(*file);
    const auto plan = [&](const std::string& name, Returns returns = Returns::kAuto) {
      const auto found = match_go(*file->go_table(), name, userfunc::Syntax::kNameOrGlob);
      return plan_go_body(code, *found.rows.at(name).at(0), returns);
    };
    const auto handle = plan("main.handle").body, empty = plan("main.empty").body;
    EXPECT_EQ(handle.restarts.size(), 1) << variant;
    EXPECT_GT(handle.past_restarts, handle.entry);
    EXPECT_LT(handle.past_restarts, handle.returns.at(0).offset);
    EXPECT_THAT(empty.returns, ElementsAre(userfunc::ReturnPoint{.offset = empty.entry}));
    EXPECT_THAT(plan("main.(*Outer).Count").refusal, HasSubstr("with a jump"));
    EXPECT_EQ(plan("main.(*Outer).Count", Returns::kNone).refusal, "");

    const auto runtime = find_go_runtime(code).value();
    EXPECT_EQ(runtime.no_switches_because, "");
    EXPECT_EQ(std::ranges::count(runtime.unwinding, GoEvent::Kind::kExit, &GoEvent::kind), 1);
    EXPECT_EQ(runtime.endings.size(), 1);
  }
}

}  // namespace
}  // namespace readlat::test
