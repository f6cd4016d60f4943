// Arguments and results, in Go's register convention.
#include "base/strings.h"
#include "traced.h"

namespace readlat::test {
namespace {

class GoValues : public GoTrace {
 protected:
  /// The keys of the one call that the function gets, with "|" between them.
  static std::string keys(const std::string& function, const std::string& by,
                          const std::string& variant = "plain") {
    const auto traced = trace({"--func", ":" + function, "--by", by}, command("values 1", variant));
    const Key& key = traced.total.row(":" + function).key;
    std::string all;
    for (const auto name : split(by, ',')) all += "|" + key.at(std::string(name));
    return all.substr(1);
  }
};
READLAT_GO_SUITE(GoValues);

TEST_P(GoValues, ComeFromRegistersAndTheStack) {
  EXPECT_EQ(keys("main.Server.Get", "args.s.Name,args.key,args.limit,ret"), "shop|colour|10|16");
  EXPECT_EQ(keys("main.place", "args.order.ID,args.order.Item,args.order.At.Y,args.count"),
            "7|tea|-4|9");
  EXPECT_EQ(keys("main.many", "args.h,args.text,args.last"), "8|nine|10");
  EXPECT_EQ(keys("main.blanks", "args.kept,args.last"), "2|4");
}

TEST_P(GoValues, AreRegistersInAStrippedProgram) {
  EXPECT_EQ(keys("main.greet", "str(arg0),arg2,stack", "stripped"),
            "gopher|2|runtime.goexit;runtime.main;main.main;main.runValues;main.greet");
}

TEST_P(GoValues, FilterCallsOfEachInstantiation) {
  const auto traced =
      trace({"--func", ":main.Pick", "--where", "args.index == 2", "--by", "args.items.len"},
            command("values 5"));
  EXPECT_EQ(traced.total.counts_by(":main.Pick", "args.items.len"), (Counts{{"3", 5}}));
}

TEST_P(GoValues, AnErrorIsZeroForNil) {
  const auto traced = trace({"--func", ":main.verify", "--where", "ret != 0"}, command("values 5"));
  EXPECT_EQ(traced.total.count(":main.verify"), 2);
}

TEST_P(GoValues, AreRefusedIfTheyCannotBeRead) {
  const auto result =
      run(trace_command(words("--func :main.scale --by args.factor"), command("values")));
  EXPECT_NE(result.status, 0);
  EXPECT_THAT(result.err, HasSubstr("floating-point"));
}

}  // namespace
}  // namespace readlat::test
