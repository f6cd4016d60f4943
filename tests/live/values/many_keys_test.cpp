// More keys than there is room for, and values in every output.
#include <fmt/core.h>

#include "requests.h"

namespace readlat::test {
namespace {

void expect_late_file(const Trace& result, const std::string& busy) {
  uint64_t own_rows = 0;
  Counts by_comm;
  for (const auto& row : result.total.rows) {
    own_rows += row.other ? 0 : 1;
    by_comm[row.key.at("comm")] += row.count;
    EXPECT_EQ(row.key.contains("file"), !row.other);
  }
  EXPECT_EQ(own_rows, 1000U);
  EXPECT_THAT(by_comm, IsSupersetOf(Counts{{"even", 6000}, {"odd", 26000}}));
  const Row& late = result.total.row("pread64", {{"file", busy}});
  EXPECT_GE(late.count, 18000U);
  EXPECT_TRUE(late.partial);
  EXPECT_FALSE(std::ranges::any_of(result.total.rows,
                                   [](const Row& row) { return row.other && row.partial; }));
}

TEST_F(Requests, OverflowKeepsTheKeyWithFewValuesAndALateKeyGetsARow) {
  for (const char* keys : {"comm,file", "file,comm"}) {
    const auto result = trace({"--syscall", "pread64", "--by", keys}, scenes({"many"}));
    expect_late_file(result, folder_ / "busy");
    const auto saved = folder_.write("run.json", result.out);
    const auto text = run_readlat({"report", saved}).out;
    EXPECT_THAT(text, testing::ContainsRegex(R"(odd.*\(other files\)|\(other files\).*odd)"));
    EXPECT_THAT(text, testing::ContainsRegex(R"(19,[0-9]+\+ )"));
    EXPECT_THAT(text, HasSubstr("may lack some, which are in (other)"));
    EXPECT_THAT(run_readlat({"report", saved, "--by", "comm"}).out, Not(HasSubstr("(other")));
    EXPECT_THAT(run_readlat({"report", saved, "--format", "csv"}).out,
                testing::ContainsRegex(R"(odd,\(other\)|\(other\),odd)"));
  }
}

TEST_F(Requests, WhichKeyHasManyValuesIsFoundOutInTheRun) {
  const auto result =
      trace({"--syscall", "openat", "--by", "file,args.filename,args.mode", "--max-keys", "50"},
            scenes({"many"}));
  uint64_t created = 0;
  for (const auto& row : result.total.rows)
    created += row.key.at("args.mode") == "384" ? row.count : 0;
  EXPECT_EQ(created, 12001U);
  EXPECT_LT(result.total.rows.size(), 150U);
}

TEST_F(Requests, TheVerdictNamesTheProgramAndNotTheOverflow) {
  const auto result = run_readlat(
      Argv{"--syscall", "pread64", "--by", "comm,file", "--explain", "--"} + scenes({"many"}));
  EXPECT_EQ(result.status, 0) << result;
  EXPECT_THAT(result.out, Not(HasSubstr("comm (other")));
}

class ManyKeysGuest : public Requests {};

TEST_F(ManyKeysGuest, ALateKeyGetsARow) {
  expect_late_file(trace({"--syscall", "pread64", "--by", "comm,file"}, scenes({"many"})),
                   folder_ / "busy");
}

TEST(ValueOutputs, EachFormatHasTheKeysAsTheyWereTyped) {
  const TempDir folder;
  const auto record = [&](const char* file, const char* key, const char* condition) {
    return folder.write(file, trace({"--func", ":measure", "--func", ":dispatch", "--by", key,
                                     "--where", condition, "--slowest", "5", "--show", "caller"},
                                    {workload("arguments"), "strings", "serve"})
                                  .out);
  };
  const auto first = record("first.json", "(int8)arg0 & 0xF,stack", "ret != 3");
  const auto second = record("second.json", "(int8)arg0&0xF", "ret != 2");
  const auto report = [&](const Argv& options) {
    return run_readlat(Argv{"report", first} + options);
  };
  EXPECT_EQ(total_of(report({"--format", "json"})).at("slowest"),
            total_of(run({"cat", first})).at("slowest"));
  EXPECT_EQ(keyed(report({"--format", "json", "--by", "(int8)arg0&0xF"}), ":dispatch"),
            (Counts{{"1", 30}, {"2", 20}, {"11", 10}}));
  EXPECT_THAT(report({"--format", "csv"}).out, HasSubstr("target,(int8)arg0 & 0xF,stack,min_ns"));
  EXPECT_THAT(report({"--format", "html"}).out,
              testing::AllOf(HasSubstr("(int8)arg0 &#38; 0xF"), HasSubstr("Time by stack"),
                             HasSubstr("--where ret != 3")));
  EXPECT_THAT(report({"--format", "flamegraph"}).out,
              testing::ContainsRegex("<title>dispatch \\([0-9.]+.s in 30 calls"));
  report({"--format", "pprof", "-o", folder / "calls.pb.gz"});
  EXPECT_THAT(
      run({"zcat", folder / "calls.pb.gz"}).out,
      testing::AllOf(HasSubstr("latency"), HasSubstr("nanoseconds"), HasSubstr("dispatch")));
  const auto difference = run_readlat({"diff", first, second});
  EXPECT_THAT(difference.out + difference.err,
              testing::AllOf(HasSubstr("(int8)arg0 & 0xF 11"), HasSubstr("different --where")));
}

TEST(ValueOutputs, AHostileStringStaysText) {
  for (const char* format : {"text", "csv", "html", "flamegraph"}) {
    const auto result = run_readlat({"--func", ":measure", "--by", "arg0", "--format", format, "--",
                                     workload("arguments"), "strings"});
    EXPECT_THAT(result.out, HasSubstr(R"(a\x0a\x1b[2J)")) << format;
    EXPECT_THAT(result.out, Not(HasSubstr("\x1b"))) << format;
    EXPECT_EQ(result.out.find("<b>\\xff") == std::string::npos,
              std::string(format) == "html" || std::string(format) == "flamegraph")
        << format;
  }
}

TEST(ValueLimits, EachIsARefusal) {
  const auto refuse = [](const Argv& options, const std::vector<std::string>& words) {
    expect_refusal(run(trace_command(Argv{"--syscall", "openat"} + options, {"true"})), 2, words);
  };
  refuse({"--by", "arg0,arg1,arg2,arg3,ret"}, {"limit is 4 expressions"});
  refuse({"--by", "arg0" + std::string(400, ' ') + "& 1"}, {"limit is 400"});
  refuse({"--by", fmt::format("{}arg0{}", std::string(9, '('), std::string(9, ')'))},
         {"limit of 8"});
  refuse({"--by", "*******(char *******)arg1"}, {"limit of 6"});
  refuse({"--where", "arg1 == " + std::string(256, 'x')}, {"at most 255 bytes"});
  refuse({"--where", "arg1 ~ " + std::string(64, '?')}, {"at most 63 bytes"});
  refuse({"--show", "arg0"}, {"--slowest"});
  Argv many;
  for (int i = 0; i < 13; ++i) many = many + Argv{"--where", "arg0 != " + std::to_string(i)};
  refuse(many, {"limit is 12"});
}

}  // namespace
}  // namespace readlat::test
