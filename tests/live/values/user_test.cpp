// The arguments, results, callers and stacks of user functions.
#include "requests.h"

namespace readlat::test {
namespace {

Trace by(const std::string& function, const std::string& keys, const Argv& command,
         const Argv& more = {}) {
  return trace(Argv{"--func", ':' + function, "--by", keys} + more, command);
}

Result attempt(const std::string& program, const std::string& function, const Argv& options) {
  return run(trace_command(Argv{"--func", ':' + function} + options, {workload(program)}));
}

class Compiled : public testing::TestWithParam<std::string> {
 protected:
  static Argv scene(const char* name) { return {workload(GetParam()), name}; }
};

TEST_P(Compiled, EachValueIsShownByItsType) {
  EXPECT_EQ(keyed(by("dispatch", "arg0,args.tenant,args.kind,ret", scene("threads"))),
            (Counts{{R"(1|"red"|"GET"|1)", 240},
                    {R"(2|"blue"|"PUT"|1)", 160},
                    {R"-(-5|"(unreadable)"|"PURGE"|-5)-", 80}}));
}

TEST_P(Compiled, FieldsAreFollowed) {
  const auto result = by("dispatch",
                         "args.request->owner->name,args.request->level,args.request.shard & 0xff,"
                         "log2(args.request->size.bytes)",
                         scene("serve"), {"--where", "args.request->urgent == true"});
  EXPECT_EQ(keyed(result), (Counts{{R"-("ann"|-9|52|"[4K, 8K)")-", 50}}));
  EXPECT_EQ(total_of(result).at("where").at("unreadable"), 10);
}

TEST_P(Compiled, ArgumentsAreFoundInRegistersAndOnTheStack) {
  for (const char* returns : {"trampoline", "instructions"}) {
    const auto result = by("wide", "arg0,arg1,args.c,args.i", scene("places"),
                           {"--returns", returns, "--slowest", "1", "--show",
                            "args.f,args.g,hex(args.b),(int8)args.a"});
    EXPECT_EQ(keyed(result), (Counts{{"200|-2|18446744073709551614|-9", 1}}));
    const Json values = total_of(result).at("slowest").at(0).at("values");
    EXPECT_EQ((Json{values.at("args.f"), values.at("args.g"), values.at("hex(args.b)"),
                    values.at("(int8)args.a")}),
              (Json{6, 7, "0xfffe", -56}));
  }
  EXPECT_EQ(keyed(by("by_value", "args.pair.second,args.pair.third,args.after", scene("places"))),
            (Counts{{"-2|3|4", 1}}));
  EXPECT_EQ(keyed(by("returns_large", "args.seed", scene("places"))), (Counts{{"11", 1}}));
}

TEST_P(Compiled, ACompilersCopyIsReadWhereItHasTheArgument) {
  EXPECT_EQ(keyed(by("copied", "args.used", scene("places"))), (Counts{{"11", 1}, {"33", 1}}));
}

INSTANTIATE_TEST_SUITE_P(Each, Compiled,
                         testing::Values("arguments", "arguments_plain", "arguments_clang"),
                         [](const auto& program) { return program.param; });

TEST(UserValues, WhatIsNotWhereItIsExpectedIsRefused) {
  for (const char* program : {"arguments", "arguments_clang"})
    expect_refusal(attempt(program, "copied", {"--by", "args.constant"}), 2, {"the compiler has"});
  expect_refusal(attempt("arguments", "copied", {"--by", "ret"}), 2,
                 {"changed how this function is called"});
  expect_refusal(attempt("arguments_bare", "copied", {"--by", "arg0"}), 2, {"changed how"});
  expect_refusal(attempt("arguments", "wide", {"--by", "arg2"}), 2, {"floating-point"});
  expect_refusal(attempt("arguments_plain", "by_value", {"--by", "args.last"}), 2,
                 {"struct large"});
  expect_refusal(attempt("arguments", "nap", {"--by", "ret"}), 2, {"void"});
  expect_refusal(attempt("methods", "shop::price", {"--by", "arg0"}), 2, {"different types"});
}

TEST(UserValues, AnErrorPointsAtThePlaceAndListsWhatThereIs) {
  expect_refusal(attempt("arguments", "dispatch", {"--by", "args.tenat"}), 2,
                 {"\n    args.tenat\n         ^^^^^\n", "Did you mean tenant?",
                  "code, tenant, kind and request"});
  expect_refusal(attempt("arguments", "dispatch", {"--where", "args.request->ownr == 0"}), 2,
                 {"struct request has no such field", "id, owner, urgent"});
  expect_refusal(attempt("arguments_bare", "dispatch", {"--by", "args.tenant"}), 2,
                 {"no debug information", "argN"});
}

TEST(UserValues, WithoutTypesACastGivesTheWidth) {
  const auto result = by("dispatch", "(int32)arg0,(int)retval,str(arg1),*(int64 *)arg3",
                         {workload("arguments_bare"), "serve"});
  EXPECT_EQ(keyed(result), (Counts{{R"(1|1|"red"|7)", 30},
                                   {R"(2|1|"blue"|7)", 20},
                                   {R"-(-5|-5|"(unreadable)"|"(unreadable)")-", 10}}));
  EXPECT_THAT(result.err, Not(HasSubstr("64-bit register")));
  EXPECT_THAT(by("dispatch", "arg0", {workload("arguments_bare")}).err,
              HasSubstr("add a cast such as (int32)arg0"));
}

TEST(UserValues, MethodsHaveThisReferencesAndBases) {
  const Argv program{workload("methods")};
  EXPECT_EQ(keyed(by("shop::Cart::add",
                     "args.this->serial,args.state,args.item._M_dataplus._M_p,ret", program)),
            (Counts{{R"(41|"kOpen"|"apple"|1)", 1}, {R"(41|"kClosed"|"pear"|0)", 1}}));
  EXPECT_EQ(keyed(by("shop::Cart::describe", "args.width,arg0->count_", program)),
            (Counts{{"3|9", 1}}));
  EXPECT_EQ(keyed(by("shop::Basket::Basket", "arg1,args.second", program)), (Counts{{"11|22", 1}}));
  expect_refusal(attempt("methods", "shop::after_wide", {"--by", "args.last"}), 2, {"struct Wide"});
}

TEST(UserValues, StringsStayTextAndAreCut) {
  const auto result = by("measure", "args.text", {workload("arguments"), "strings"});
  EXPECT_EQ(result.total.counts_by(":measure", "args.text"),
            (Counts{{R"(\x28unreadable))", 1},
                    {R"(a\x0a\x1b[2J"<b>\xff)", 1},
                    {std::string(255, 'x') + "...", 1},
                    {"on disk", 1}}));
}

TEST(UserValues, AGlobDoesNotGuessTheEndOfAStringThatWasCut) {
  const auto outcome = [](const char* glob) {
    const auto result = trace({"--func", ":measure", "--where", std::string("arg0 ~ ") + glob},
                              {workload("arguments"), "strings"});
    return Json{result.total.ledger.entered, total_of(result).at("where").at("unreadable")};
  };
  EXPECT_EQ(outcome("*x"), (Json{0, 1}));
  EXPECT_EQ(outcome("xx*"), (Json{1, 0}));
  EXPECT_EQ(outcome("on*k"), (Json{1, 0}));
}

TEST(UserValues, AResultThatClangMayHaveLeftOutGetsANote) {
  EXPECT_THAT(by("private_sum", "ret", {workload("arguments_clang")}).err,
              HasSubstr("may mean nothing"));
  EXPECT_THAT(by("dispatch", "ret", {workload("arguments_clang")}).err,
              Not(HasSubstr("may mean nothing")));
}

TEST(UserStacks, TheRunsOfAProgramShareTheirKeys) {
  const auto script = "for i in $(seq 1500); do " + workload("arguments") + " near; done";
  const auto result = trace({"--syscall", "clock_nanosleep", "--by", "stack", "--max-keys", "200"},
                            {"sh", "-c", script});
  EXPECT_THAT(result.total.counts_by("clock_nanosleep", "stack"),
              testing::ElementsAre(Pair(HasSubstr(";main;from_near;nap;"), 1500)));
}

TEST(UserValues, SymNamesFunctionsAndVariables) {
  EXPECT_EQ(keyed(by("call_back", "sym(arg0)", {workload("arguments"), "places"})),
            (Counts{{R"("nap")", 1}, {R"("counters+0x8")", 1}}));
}

TEST(UserValues, ConditionsDropCallsBesideTheLedger) {
  const std::vector<std::pair<Argv, uint64_t>> cases{{{"ret < 0"}, 10},
                                                     {{"arg0 & 0x80000000 > 0"}, 10},
                                                     {{"ret >= 0"}, 50},
                                                     {{"arg0 > 1"}, 20},
                                                     {{"arg0 <= 1"}, 40},
                                                     {{"args.kind != PUT"}, 40},
                                                     {{"args.tenant == red"}, 30},
                                                     {{"args.tenant != 'red'"}, 20},
                                                     {{"args.tenant ~ \"*l?e\""}, 20},
                                                     {{"args.tenant == NULL"}, 10},
                                                     {{"arg0 & 2 == 2", "ret == 1"}, 20}};
  for (const auto& [conditions, passing] : cases) {
    Argv options{"--func", ":dispatch"};
    for (const auto& each : conditions) options = options + Argv{"--where", each};
    const auto result = trace(options, {workload("arguments"), "threads"});
    EXPECT_EQ(result.total.ledger.entered, 8 * passing) << conditions[0];
    EXPECT_EQ(result.total.ledger.recorded, 8 * passing) << conditions[0];
    EXPECT_EQ(total_of(result).at("where").at("dropped"), 8 * (60 - passing)) << conditions[0];
  }
}

TEST(UserValues, ASlowCallHasItsThreadItsColumnsAndASignedResult) {
  const auto result = run_readlat({"--func", ":dispatch", "--where", "arg0 < 0", "--slowest", "1",
                                   "--show", "args.kind", "--", workload("arguments"), "threads"});
  EXPECT_THAT(result.out, testing::ContainsRegex(R"(arguments\[[0-9]+/[0-9]+\] .* -5  PURGE)"))
      << result;
  EXPECT_THAT(result.out, HasSubstr("0 lost; --where arg0 < 0 dropped 400 calls"));
}

TEST(UserStacks, AProcessThatEndsAtOnceHasItsCallersNamed) {
  const auto script = "for i in 1 2 3 4 5; do " + workload("arguments") + " near; done";
  EXPECT_EQ(
      keyed(trace({"--func", workload("arguments") + ":nap", "--everywhere", "--by", "caller"},
                  {"sh", "-c", script})),
      (Counts{{R"("from_near")", 5}}));
}

TEST(UserStacks, DeepFramesOfOneSizeAreToldApartAndWeighedByTime) {
  const auto result =
      run_readlat({"--func", ":nap", "--format", "folded", "--", workload("arguments"), "stacks"});
  const auto time_from = [&result](const std::string& caller) {
    const std::string frames = ";main;" + caller + ";middle;nap ";
    const size_t at = result.out.find(frames);
    return at == std::string::npos ? 0 : std::stoull(result.out.substr(at + frames.size()));
  };
  EXPECT_GE(time_from("from_right"), 100 * kMillisecond) << result;
  EXPECT_GT(time_from("from_left"), 0U) << result;
  EXPECT_LT(time_from("from_left"), time_from("from_right"));
  const auto counts =
      by("nap", "stack", {workload("arguments"), "stacks"}).total.counts_by(":nap", "stack");
  EXPECT_THAT(counts, Contains(Pair(testing::EndsWith("main;from_left;middle;nap"), 22)));
  EXPECT_THAT(counts, Contains(Pair(testing::EndsWith("main;from_right;middle;nap"),
                                    testing::AnyOf(11, 12))));
}

TEST(UserStacks, TheyGoOnPastTheTrampolinesOfOuterCalls) {
  const auto result =
      by("descend", "caller,stack", {workload("arguments"), "nested"}, {"--returns", "trampoline"});
  EXPECT_EQ(result.total.counts_by(":descend", "caller"), (Counts{{"main", 1}, {"descend", 3}}));
  EXPECT_THAT(result.total.counts_by(":descend", "stack"),
              Contains(Pair(testing::EndsWith(";main;descend;descend;descend;descend"), 1)));
}

TEST(ListArgs, ShowsTheSignatureAndWhatCanBeUsed) {
  const auto list = [](const Argv& words) { return run_readlat(Argv{"list", "args"} + words).out; };
  const auto program = workload("arguments");
  EXPECT_THAT(
      list({program + ":dispatch"}),
      testing::AllOf(
          HasSubstr(
              "dispatch(int code, const char *tenant, enum kind kind, struct request *request)"),
          testing::ContainsRegex("arg1 +args.tenant +const char \\* +a string")));
  EXPECT_THAT(list({program + ":dispatch", "args.request"}), HasSubstr("args.request->owner"));
  EXPECT_THAT(list({program + ":copied"}),
              testing::ContainsRegex("args.constant .* cannot be used"));
  EXPECT_THAT(list({"openat"}),
              HasSubstr("long openat(int dfd, const char *filename, int flags, umode_t mode)"));
  EXPECT_THAT(list({"vfs_read"}), HasSubstr("args.file"));
  EXPECT_THAT(list({"softirq_entry,softirq_exit"}), HasSubstr("args.vec_nr"));
  expect_refusal(run_readlat({"list", "args", "no_such_thing"}), 1, {"FILE:SYMBOL"});
}

}  // namespace
}  // namespace readlat::test
