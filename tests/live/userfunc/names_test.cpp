#include "user.h"

namespace readlat::test {
namespace {

void shell(const std::string& script) {
  const auto result = run_shell("set -e; " + script);
  ASSERT_EQ(result.status, 0) << result;
}

TEST(UserNames, OfClonesAndNamesakes) {
  const auto result =
      trace(funcs(":lonely :cloned :split :twin :picked"),
            user("plain", "lonely 2 cloned 3 cloned_copy 7 split 4 twins 3 picked 5"));
  expect_counts(result,
                {{":lonely", 2}, {":cloned", 10}, {":split", 4}, {":twin", 6}, {":picked", 5}});
  EXPECT_THAT(result.err, HasSubstr("lonely.isra.0"));
}

TEST(UserNames, OfCxx) {
  const auto result = trace(funcs(":db::Table::get :db::twice :db::Table::~Table :hidden"),
                            user("throws", "names 3"));
  expect_counts(
      result,
      {{":db::Table::get", 6}, {":db::twice", 6}, {":db::Table::~Table", 3}, {":hidden", 3}});
  expect_counts(trace(funcs(":db::Table::get(int)"), user("throws", "names 3")),
                {{":db::Table::get(int)", 3}});
}

TEST(UserNames, InLibc) {
  const auto result =
      trace(funcs("libc:pthread_create libc:malloc"), user("plain", "thread 3 malloc 500"));
  expect_counts(result, {{"libc:pthread_create", 3}});
  EXPECT_THAT(result.total.count("libc:malloc"),
              testing::AllOf(testing::Ge(500), testing::Lt(520)));
  expect_clean(result);
}

TEST(UserNames, AnIfuncIsFoundWhateverTheProcessPicked) {
  const Argv without_avx{"env", "GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX2,-AVX512VL"};
  Process process(without_avx + user("plain", "wait 1 strings 100"));
  EXPECT_GE(trace_waiting(process, funcs("libc:strlen")).total.count("libc:strlen"), 100);
  const auto result = trace(funcs("libc:strlen"), without_avx + user("plain", "strings 1000"));
  EXPECT_GE(result.total.count("libc:strlen"), 1000);
}

TEST(UserNames, AliasesInAFamilyCountOnce) {
  EXPECT_EQ(trace(funcs(":leaf*"), user("plain", "leaf 4")).total.ledger.entered, 4);
}

TEST(UserNames, ByRegularExpression) {
  const auto result =
      trace(funcs(":^(lonely|twin)$") + Argv{"-r"}, user("plain", "lonely 2 twins 1 leaf 1"));
  expect_counts(result, {{":lonely", 2}, {":twin", 2}});
  EXPECT_EQ(result.total.ledger.entered, 4);
}

TEST(UserNames, AreListed) {
  const auto result = run_readlat({"list", "funcs", "libc:str*"});
  EXPECT_EQ(result.status, 0) << result;
  EXPECT_THAT(result.out, HasSubstr("libc:strlen\n"));
  EXPECT_THAT(result.out, testing::Not(HasSubstr(".cold")));
}

TEST(UserNames, ThatAreWrongGetOneError) {
  const auto refusal = [](const std::string& spec) {
    return run(trace_command(funcs(spec), user("plain", "wait 1")));
  };
  expect_refusal(refusal(":recurze"), 1, {"recurse?", "inlined"});
  expect_refusal(refusal("libnothing:f"), 1, {"libnothing", "path"});
  expect_refusal(refusal("libc:"), 2, {"names no function"});
  expect_refusal(refusal("libc:*"), 1, {"matches", "limit"});
}

TEST(UserFiles, StrippedWithADebugLink) {
  for (const auto* program : {"user_plain", "user_fixed"}) {
    const TempDir folder;
    shell("cd " + folder.path() + "; cp '" + workload(program) + "' app; " +
          "objcopy --only-keep-debug app app.debug; objcopy -S --add-gnu-debuglink=app.debug app");
    const Argv command{folder / "app", "leaf", "7"};
    expect_counts(trace(funcs(":leaf"), command), {{":leaf", 7}});
    shell("rm " + folder / "app.debug");
    expect_refusal(run(trace_command(funcs(":leaf"), command)), 1, {"stripped", "debug file"});
  }
}

TEST(UserFiles, StrippedWithADebugFileByBuildId) {
  // Only libc6-dbg names this function.
  const auto result = trace(funcs("libc:create_thread"), user("plain", "thread 3"));
  EXPECT_EQ(result.total.count("libc:create_thread"), 3) << result;
}

TEST(UserFiles, ReplacedWhileTheyRun) {
  const TempDir folder;
  const auto app = folder / "app";
  shell("cp '" + workload("user_plain") + "' " + app);
  Process process({app, "wait", "1", "leaf", "7", "lonely", "2"});
  process.await_out("ready");
  shell("rm " + app + "; cp '" + workload("user_fixed") + "' " + app);
  const auto result = trace_waiting(process, funcs(app + ":leaf :lonely"));
  expect_counts(result, {{app + ":leaf", 7}, {":lonely", 2}});
  EXPECT_THAT(result.err, HasSubstr("was replaced"));
}

TEST(UserFiles, InAContainer) {
  // The same path is another file outside.
  const TempDir folder;
  const auto app = folder / "app";
  shell("cp '" + workload("user_fixed") + "' " + app);
  const auto* script =
      R"(mount -t tmpfs none "$0" && cp "$1" "$0/app" && exec "$0/app" wait 1 leaf 7)";
  Process process(
      {"unshare", "--mount", "sh", "-c", script, folder.path(), workload("user_plain")});
  expect_counts(trace_waiting(process, funcs(app + ":leaf")), {{app + ":leaf", 7}});
}

TEST(UserFiles, OfOneProcessOnly) {
  Process chosen(user("plain", "wait 1 threads 1")), other(user("plain", "wait 1 leaf 9"));
  chosen.await_out("ready");
  Tracer tracer(funcs(":leaf") + Argv{"-p", std::to_string(chosen.pid())});
  EXPECT_EQ(other.finish().status, 0);
  EXPECT_EQ(chosen.finish().status, 0);
  expect_counts(parse_trace(tracer.finish()), {{":leaf", 4000}});
}

TEST(UserGuest, ARunningProcessAndItsLaterThreads) {
  Process process(user("plain", "wait 1 threads 1"));
  const auto result = trace_waiting(process, funcs(":leaf"));
  expect_counts(result, {{":leaf", 4000}});
  expect_clean(result);
}

}  // namespace
}  // namespace readlat::test
