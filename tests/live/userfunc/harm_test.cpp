// Each workload checks itself, and trace() fails unless its status is 0.

#include "base/file.h"
#include "user.h"

namespace readlat::test {
namespace {

TEST(NoHarm, ToAFunctionThatThrows) {
  const auto result = trace(funcs(":may_throw :catches"), user("throws", "throw 10"));
  expect_counts(result, {{":may_throw", 10}, {":catches", 20}});
  EXPECT_EQ(result.total.ledger.lost, (Counts{{"never_returned", 10}}));
}

TEST(NoHarm, IsNotWhatTheReturnProbeWouldDo) {
  const auto options = funcs(":may_throw") + words_of("--returns trampoline");
  const auto result = run(trace_command(options, user("throws", "throw 1")));
  EXPECT_NE(result.status, 0) << result;
  EXPECT_THAT(result.err, HasSubstr("may crash the program"));
  EXPECT_THAT(result.err, HasSubstr("terminate called"));
}

TEST(NoHarm, ToAThrowThroughC) {
  const auto result =
      trace(funcs("libc:qsort libuser_library:library_visit"), user("throws", "qsort 4 library 3"));
  expect_counts(result, {{"libc:qsort", 4}, {"libuser_library:library_visit", 3}});
  EXPECT_EQ(result.total.ledger.lost, (Counts{{"never_returned", 7}}));
}

TEST(NoHarm, ToAThrowInARunningProcess) {
  Process process(user("throws", "wait 1 qsort 4"));
  expect_counts(trace_waiting(process, funcs("libc:qsort")), {{"libc:qsort", 4}});
}

TEST(NoHarm, ToAThrowInAProgramThatTheCommandStarts) {
  const auto result =
      trace(funcs("libc:qsort") + words_of("--by comm"), Argv{"env"} + user("throws", "qsort 4"));
  EXPECT_EQ(result.total.row("libc:qsort", {{"comm", "user_throws"}}).count, 4);
}

// A return probe acts in every process in which it is set, whether that one is traced or not.
TEST(NoHarm, ToAnotherUserOfTheLibrary) {
  Tracer tracer(funcs("libuser_library:library_visit"), user("plain", "wait 1 library 2"));
  EXPECT_EQ(run(user("throws", "library 1")).status, 0);
  expect_counts(parse_trace(tracer.finish()), {{"libuser_library:library_visit", 2}});
}

TEST(NoHarm, ToTheDestructorsOfACancelledThread) {
  const auto result = trace(funcs(":wait_forever libc:pause"), user("throws", "cancel 3"));
  EXPECT_EQ(result.total.ledger.entered, 6);
  EXPECT_EQ(result.total.ledger.all_lost(), 6);
}

TEST(NoHarm, ToFibres) {
  const auto result = trace(funcs(":step"), user("fibres", "fibres 2"));
  expect_counts(result, {{":step", 24}});
  expect_clean(result);
  EXPECT_GE(result.total.row(":step").min_ns, 2 * kMillisecond);
}

TEST(NoHarm, ToTheSwitchItself) {
  const auto result = trace(funcs("libc:swapcontext libc:getcontext"), user("fibres", "fibres 1"));
  expect_counts(result, {{"libc:getcontext", 3}});
  EXPECT_EQ(result.total.ledger.entered, 3 + 15 + 12);
}

TEST(NoHarm, ToFunctionsThatUseTheirReturnAddress) {
  const auto result = trace(funcs(":who_called libc:vfork libc:_setjmp"),
                            user("plain", "caller 2 vfork 3 longjmp 4"));
  // libc calls _setjmp once before main.
  expect_counts(result, {{":who_called", 2}, {"libc:vfork", 3}, {"libc:_setjmp", 5}});
}

TEST(NoHarm, WithEveryFunctionOfAProgramTraced) {
  const auto plain =
      trace(funcs(":*"), user("plain", "leaf 3 caller 1 vfork 1 longjmp 2 choose 1"));
  expect_counts(plain, {{":choose", 7}, {":main", 1}});
  EXPECT_THAT(plain.err, HasSubstr("left out :_start"));
  const auto throws = trace(funcs(":*"), user("throws", "names 1 throw 2 qsort 1 cancel 1"));
  expect_counts(throws, {{":catches", 4}, {":db::Table::get", 2}, {":main", 1}});
}

#if defined(__x86_64__)
class Hardened : public testing::TestWithParam<std::string> {};

TEST_P(Hardened, ProgramsRunAsTheyDoUntraced) {
  const TempDir folder;
  const auto program = workload("user_hardened_" + GetParam());
  const auto output = run({program}).out;
  for (const auto* way : {"auto", "instructions"}) {
    const auto options = funcs(":guarded :calls_pointer :jumps_to_pointer :catches :chooses") +
                         Argv{"--returns", way, "-o", folder / "json"};
    auto result = run(trace_command(options, {program}));
    ASSERT_EQ(result.status, 0) << result;
    EXPECT_EQ(result.out, output);
    result.out = read_file(folder / "json");
    const auto traced = parse_trace(result);
    expect_counts(traced,
                  {{":guarded", 4}, {":calls_pointer", 4}, {":catches", 5}, {":chooses", 5}});
    EXPECT_EQ(traced.total.ledger.entered, 25);
    EXPECT_EQ(traced.total.ledger.unmatched_returns, 0);
  }
}

INSTANTIATE_TEST_SUITE_P(NoHarm, Hardened,
                         testing::Values("trapv", "sanitize_trap", "type_signatures", "retpoline",
                                         "sections", "thunks", "inline_thunks", "static"),
                         [](const auto& build) { return build.param; });
#endif

TEST(UserGuest, ExceptionsAndFibresSurvive) {
  const auto fibres = workload("user_fibres"), throws = workload("user_throws");
  const auto result = trace({"--func", fibres + ":step", "--func", throws + ":may_throw"},
                            {"sh", "-c", R"("$0" fibres 1 && "$1" throw 5)", fibres, throws});
  expect_counts(result, {{fibres + ":step", 12}, {throws + ":may_throw", 5}});
  EXPECT_EQ(result.total.ledger.lost, (Counts{{"never_returned", 5}}));
}

TEST(UserGuest, EveryoneMayBeTraced) {
  Tracer tracer(funcs("libc:qsort") + words_of("--by comm"));
  EXPECT_EQ(run(user("throws", "qsort 4")).status, 0);
  EXPECT_EQ(tracer.stop().total.row("libc:qsort", {{"comm", "user_throws"}}).count, 4);
}

}  // namespace
}  // namespace readlat::test
