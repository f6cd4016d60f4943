// What must agree with perf: its plug-ins, and its view of programs that nobody here wrote.
#include <algorithm>
#include <map>

#include "base/file.h"
#include "base/strings.h"
#include "sampled.h"

namespace readlat::test {
namespace {

using testing::HasSubstr;

/// Runs `perf record`, and then `reader` on what it recorded.
Result perf(const Argv& record, const Argv& reader) {
  const TempDir folder;
  const auto recorded = run(
      Argv{"perf", "record", "--no-buildid-cache", "--no-bpf-event", "-o", folder / "perf.data"} +
      record);
  EXPECT_EQ(recorded.status, 0) << recorded;
  return run(Argv{"env", "DEBUGINFOD_URLS=", "perf"} + reader + Argv{"-i", folder / "perf.data"});
}

Names lines_with(const std::string& text, std::string_view part) {
  Names lines;
  for (const auto line : split(text, '\n')) {
    if (line.find(part) != line.npos) lines.emplace_back(line);
  }
  return lines;
}

Argv printer(const Argv& arguments) {
  Argv options{"--dlfilter", workload("print_everything.so")};
  for (const auto& argument : arguments) options = options + Argv{"--dlarg", argument};
  return options;
}

TEST(Plugins, SeeWhatTheySeeUnderPerfScript) {
  const Argv command = faults("shares", 8, "faults_fp");
  const auto theirs = perf(Argv{"-e", "page-faults", "-c", "1", "-gd", "--sample-cpu"} + command,
                           Argv{"script"} + printer({"heavy"}));
  const auto ours = sample_every_fault(printer({"heavy"}) + command);
  EXPECT_THAT(ours.result.err, HasSubstr("same early=6 late=6"));
  EXPECT_EQ(lines_with(ours.result.err, "same "), lines_with(theirs.out, "same "));
  EXPECT_EQ(ours.json["samples"], 3);
  EXPECT_EQ(lines_with(theirs.out, " page-faults: ").size(), 3U);
}

TEST(Plugins, TheEarlyFilterComesBeforeReadlatsOwn) {
  const auto run =
      sample_every_fault(printer({"heavy"}) + Argv{"--sym", "light"} + faults("shares", 8));
  EXPECT_THAT(run.result.err, HasSubstr("same early=6 late=0"));
  EXPECT_EQ(run.json["samples"], 0);
}

TEST(Plugins, TheShippedOneKeepsASymbolInBothHosts) {
  const Argv plugin{"--dlfilter", build_path("dlfilters/keep-symbol.so"), "--dlarg", "light"};
  const auto ours = sample_every_fault(plugin + faults("shares", 400));
  EXPECT_EQ(ours.json["samples"], 100);
  EXPECT_EQ(ours.count({"light"}), 100);
  const auto theirs = perf(Argv{"-e", "page-faults", "-c", "1"} + faults("shares", 400),
                           Argv{"script", "-F", "ip,sym"} + plugin);
  EXPECT_THAT(lines_with(theirs.out, " "),
              testing::AllOf(testing::SizeIs(100), testing::Each(testing::EndsWith(" light"))));
}

TEST(Plugins, PerfsOwnAreListedAndRun) {
  const auto listed = run_readlat({"sample", "--list-dlfilters"});
  EXPECT_THAT(listed.out, HasSubstr("Keep the samples whose instruction pointer"));
  EXPECT_THAT(listed.out, HasSubstr("dlfilter-show-cycles.so"));
  EXPECT_THAT(run_readlat(Argv{"sample", "--list-dlfilters"} + printer({})).out,
              HasSubstr("    Print everything\n    First line.\n    Second line.\n"));
  const auto run =
      sample_every_fault(Argv{"--dlfilter", "dlfilter-show-cycles.so"} + faults("shares", 4));
  EXPECT_EQ(run.count({"heavy"}), 3);
}

TEST(Plugins, ANegativeResultIsAnError) {
  for (const std::string entry : {"start", "filter_event_early", "filter_event", "stop"}) {
    const auto result = run(every_fault(printer({"heavy", entry}) + faults("shares", 4)));
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(result.err, HasSubstr(entry + "() returned -22"));
  }
}

TEST(Plugins, AWrongFileIsAnErrorBeforeTheCommandRuns) {
  const TempDir folder;
  const std::string plugin = read_file(workload("print_everything.so"));
  folder.write("here.so", plugin);
  const std::vector<std::pair<std::string, std::string>> cases{
      {"here.so", "write ./here.so"},
      {"./missing.so", "No such file"},
      {folder.path(), "directory"},
      {folder.write("text.so", "int filter_event;"), "not a whole shared library"},
      {folder.write("cut.so", plugin.substr(0, 5000)), "not a whole shared library"},
      {workload("faults_fixed"), "cannot load the plug-in"},
      {workload("libfaulty.so"), "no filter_event"},
  };
  for (const auto& [file, message] : cases) {
    const auto result = run(Argv{"env", "-C", folder.path(), "LD_LIBRARY_PATH=."} +
                            every_fault({"--dlfilter", file, "--", "touch", "ran"}));
    EXPECT_EQ(result.status, 1) << file;
    EXPECT_THAT(result.err, HasSubstr(message));
  }
  EXPECT_FALSE(path_exists(folder / "ran"));
}

/// In glibc these are two names of one function, and each tool picks its own.
std::string without_alias(std::string name) {
  constexpr std::string_view kAlias = "__memmove_";
  return name.starts_with(kAlias) ? name.replace(0, kAlias.size(), "__memcpy_") : name;
}

/// Each of the three functions that either tool puts first has nearly that share in the other.
void expect_the_same_top_functions(const Argv& command) {
  const Argv event{"-e", "cpu-clock:u", "-c", "250000"};
  std::map<std::string, double> theirs;
  const auto script = perf(event + command, {"script", "-F", "ip,sym"});
  const auto lines = lines_with(script.out, " ");
  for (const auto& line : lines)
    theirs[without_alias(line.substr(line.rfind(' ') + 1))] += 1 / double(lines.size());
  theirs.erase("[unknown]");

  std::map<std::string, double> ours;
  const auto run = sample(event + command);
  for (const auto& row : run.json["rows"]) {
    const std::string leaf = row["frames"][0];
    const double share = row["count"].get<double>() / run.json["samples"].get<double>();
    if (leaf.find("+0x") == std::string::npos) ours[without_alias(leaf)] += share;
  }

  const auto top = [](const std::map<std::string, double>& shares) {
    Names names;
    for (const auto& [name, share] : shares) names.push_back(name);
    std::ranges::sort(names, std::greater(), [&](auto& name) { return shares.at(name); });
    names.resize(3);
    return names;
  };
  const Names our_top = top(ours);
  const Names their_top = top(theirs);
  EXPECT_EQ(our_top.front(), their_top.front());
  for (const auto& name : our_top + their_top) {
    EXPECT_NEAR(ours[name], theirs[name], 0.03 + theirs[name] / 4) << name;
  }
  EXPECT_LT(run.json["truncated"], run.json["samples"].get<int>() / 10);
}

TEST(RealPrograms, Sqlite3) {
  expect_the_same_top_functions(
      {"--", "sqlite3", ":memory:",
       "with recursive n(i) as (values(1) union all select i + 1 from n where i < 1500000) "
       "select sum(i * i % 7) from n"});
}

TEST(RealPrograms, Python3) {
  expect_the_same_top_functions(
      {"--", "/usr/bin/python3", "-c", "f = lambda n: n if n < 2 else f(n - 1) + f(n - 2); f(33)"});
}

}  // namespace
}  // namespace readlat::test
