// Every build of the BPF programs gives the general build's results.
#include <set>

#include "abi/features.h"
#include "support/json.h"
#include "ways.h"

namespace readlat::test {
namespace {

#define BUILD_NAME(name, ...) #name,

/// How many there are depends on where the kernel maps the program.
constexpr const char* kFaults = "mmap_fault";

/// All of a run that does not depend on timing or on ids, with a line for each row.
std::multiset<std::string> figures_under(const std::string& build, const Argv& options,
                                         const std::string& script) {
  const Trace traced = parse_trace(run(Argv{"/usr/bin/env", "READLAT_BUILD=" + build} +
                                       trace_command(options + Argv{"-v"}, calls(script))));
  EXPECT_THAT(traced.err, HasSubstr("loading the " + build + " build"));
  const Json total = json_lines(traced.out).back();
  const Json& ledger = total.at("ledger");
  std::multiset<std::string> figures{Json{traced.total.ledger.entered - traced.total.count(kFaults),
                                          ledger.at("in_flight"), ledger.at("lost")}
                                         .dump()};
  for (const auto& row : total.at("rows")) {
    if (row.at("target") == kFaults) continue;
    figures.insert(Json{row.at("target"), row.at("key").at("comm"), row.at("count"),
                        row.at("key").value("file", Json()), row.at("key").value("arg2", Json()),
                        row.value("bytes", Json()), row.value("self_ns", Json()) > 0}
                       .dump());
  }
  return figures;
}

/// `more` goes to the build that times several targets.
void expect_builds_agree(const Argv& target, const Argv& more, const std::string& script,
                         const std::string& one_row) {
  const std::map<std::string, Argv> uses_all_of{
      {"chosen", {"--by", "comm"}},
      {"keys", {"--by", "comm,pid,tid,cgroup,errno"}},
      {"explain", {"--by", "comm", "--explain"}},
      {"arguments", {"--by", "comm", "--explain", "--show", "arg2"}},
      {"families", {"--by", "comm,pid,tid"}},
      {"files", {"--by", "comm,file"}},
      {"values", {"--by", "comm,arg2", "--where", "ret >= 0"}}};
  for (const std::string build : {BUILDS(BUILD_NAME)}) {
    // The build `comm` is for the whole machine, and has a test of its own.
    // So have the two that need targets of their own.
    if (build == "general" || build == "comm" || build == "runq" || build == "top") continue;
    // --explain reads the descriptor that a system call takes, which needs the build `arguments`.
    if (build == "explain" && target.front() == "--syscall") continue;
    const Argv options = (build == "families" ? target + more : target) + uses_all_of.at(build);
    const auto general = figures_under("general", options, script);
    EXPECT_THAT(general, testing::Contains(HasSubstr(one_row))) << build;
    EXPECT_EQ(figures_under(build, options, script), general) << build;
  }
}

TEST(Builds, AgreeOnSystemCallsAndUserFunctions) {
  expect_builds_agree(
      {"--syscall", "read"},
      {"--syscall", "execve,exit_group", "--func", ":outer", "--func", ":leaf"},
      "name=first read=50 name=second read=7 thread=6 [ name=worker read=200 outer=9 ] "
      "fork [ name=child read=30 ] join thread=2 [ name=stuck park ] parked=2 exit=0",
      R"("read","child",30,)");
}

/// The rows of the JSON total that `options` give, under a build.
Json rows_under(const std::string& build, const Argv& options, const std::string& script) {
  const auto result = run(Argv{"/usr/bin/env", "READLAT_BUILD=" + build, readlat_path()} + options +
                          Argv{"-v", "--format", "json", "--"} + calls(script));
  EXPECT_THAT(result.err, HasSubstr("loading the " + build + " build"));
  return json_lines(result.out).back().at("rows");
}

uint64_t count_of(const Json& rows, const std::string& target, const std::string& comm) {
  uint64_t count = 0;
  for (const auto& row : rows) {
    if (row.at("target") == target && row.at("key").at("comm") == comm)
      count += row.at("count").get<uint64_t>();
  }
  return count;
}

TEST(BuildsGuest, AgreeOnTopAndOnWaitsForACpu) {
  const std::string script = "name=reader read=50 fork [ name=child read=30 ] join";
  for (const char* build : {"general", "top"}) {
    const Json rows = rows_under(build, {"top"}, script);
    EXPECT_EQ(count_of(rows, "read", "reader"), 50U) << build;
    EXPECT_EQ(count_of(rows, "read", "child"), 30U) << build;
  }
  // A new process waits for its first turn under its parent's name.
  for (const char* build : {"general", "runq"})
    EXPECT_GE(count_of(rows_under(build, {"--runq", "--by", "comm"}, script), "runq", "reader"),
              1U);
}

// A preemptible kernel whose BTF lacks the preempt count would need the general build.
TEST(BuildsGuest, AgreeOnEveryPathOfReading) {
  const Argv options{"--reads", "--by", "comm,file"};
  const std::string script = "name=reader read=50 pread=5 read_ebadf";
  const auto general = figures_under("general", options, script);
  EXPECT_THAT(general, testing::Contains(HasSubstr(R"("read","reader",50,"/dev/zero",null,50,)")));
  EXPECT_EQ(figures_under("files", options, script), general);
}

TEST(BuildsGuest, AgreeOnKernelFunctions) {
  for (const char* backend : {"fentry", "kprobe"}) {
    expect_builds_agree({"--func", "vfs_read", "--backend", backend}, {"--func", "ksys_read"},
                        "name=first read=50 name=second read=7 fork [ name=child read=30 ] join",
                        R"("vfs_read","child",30,)");
  }
}

TEST(BuildsGuest, TheOneForTheWholeMachineCountsEachProgram) {
  Tracer tracer({"--func", "vfs_read", "--by", "comm", "-v"});
  run(calls("name=first read=50 fork [ name=child read=30 ] join"));
  const auto result = tracer.stop();
  EXPECT_THAT(result.err, HasSubstr("loading the comm build"));
  EXPECT_THAT(result.total.counts_by("vfs_read", "comm"),
              testing::IsSupersetOf(Counts{{"first", 50}, {"child", 30}}));
}

TEST(Builds, OneThatLacksAFeatureIsRefused) {
  expect_refusal(run(Argv{"/usr/bin/env", "READLAT_BUILD=chosen"} +
                     trace_command({"--syscall", "read", "--by", "pid"}, calls("read"))),
                 2, {"READLAT_BUILD", "Use keys or general"});
}

}  // namespace
}  // namespace readlat::test
