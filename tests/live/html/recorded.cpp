#include "recorded.h"

#include <fmt/core.h>

#include <map>

#include "base/error.h"
#include "base/file.h"
#include "support/environment.h"
#include "support/tally.h"

namespace readlat::test {
namespace {

std::string output_of(const Argv& arguments) {
  const auto result = run_readlat(arguments);
  if (result.status != 0) throw Error("readlat " + arguments[0] + " failed:\n" + result.err);
  return result.out;
}

std::string record(const Argv& options, const Argv& command, const std::string& format = "json") {
  const TempDir folder;
  output_of(options + Argv{"--format", format, "-o", folder / "run", "--"} + command);
  return read_file(folder / "run");
}

/// No compiler takes markup for a function's name, so it is put into the saved run.
std::string with_markup_for(const std::string& name, std::string run) {
  for (size_t at = run.find(name); at != std::string::npos; at = run.find(name, at)) {
    run.replace(at, name.size(), kLongMarkup);
  }
  return run;
}

}  // namespace

std::string rendered(const std::string& command, const std::vector<std::string>& runs,
                     const Argv& options) {
  const TempDir folder;
  Argv arguments{command};
  for (const auto& run : runs) {
    arguments.push_back(folder.write(fmt::format("run{}.json", arguments.size()), run));
  }
  return output_of(arguments + options);
}

std::string page_of(const std::vector<std::string>& runs, const Argv& options) {
  return rendered("report", runs, options + Argv{"--format", "html"});
}

std::string diff_page_of(const std::string& before, const std::string& after) {
  return rendered("diff", {before, after}, {"--format", "html"});
}

Json reported_rows(const std::string& run, const std::string& keys) {
  return json_lines(rendered("report", {run}, {"--by", keys, "--format", "json"})).back()["rows"];
}

namespace recorded {

const std::string& page_of_named_threads() {
  static const std::string page = [] {
    std::string script = fmt::format("name={} getppid=1 sleep=300 name=n3 read=55", kMarkup);
    for (int n = 2; n <= 14; ++n) script += fmt::format(" name=n{} getppid={}", n, n * 100);
    return record(words("--syscall getppid,read --by comm -i 0.1"), calls(script), "html");
  }();
  return page;
}

const std::string& too_many_keys() {
  static const auto run =
      record(words("--syscall getppid --by comm --max-keys 2"),
             calls("name=a getppid=5 name=b getppid=5 thread=40 [ numbered=c getppid=1 ] join"));
  return run;
}

const std::string& lost_calls() {
  static const auto run = record(words("--syscall read --by comm --max-threads 4"),
                                 calls("thread=100 [ park ] parked=100 release join"));
  return run;
}

const std::string& no_calls() {
  static const auto run = record(words("--syscall getppid --by comm -i 0.1"), calls("sleep=250"));
  return run;
}

const std::string& explained() {
  static const auto run = [] {
    const TempDir folder;
    const auto program = workload("culprits");
    const auto options = words("--explain --by comm -i 0.2 -e page-faults --slowest 5");
    return with_markup_for("rebuild_index",
                           record(Argv{"--func", program + ":handle"} + options,
                                  {program, "300", folder.path(), "helper", "tenant", "mutex"}));
  }();
  return run;
}

const std::string& top() {
  static const auto run = [] {
    const TempDir folder;
    return with_markup_for("flock.lock",
                           record({"top"}, {workload("culprits"), "500", folder.path(), "flock"}));
  }();
  return run;
}

const std::string& profile(int in_library) {
  static std::map<int, std::string> runs;
  auto& run = runs[in_library];
  if (!run.empty()) return run;
  const auto options = words("sample -e page-faults -c 1 --unwind fp") +
                       Argv{"--sym", "heavy", "--sym", "light", "--sym", "*db::store*"};
  const Argv command{"sh",
                     "-c",
                     R"("$0" deep 120; "$0" loads "$1" "$2"; "$0" shares 640)",
                     workload("faults_fp"),
                     std::to_string(in_library),
                     workload("libfaulty.so")};
  return run = with_markup_for("light", record(options, command));
}

const std::string& profile_by_data() {
  static const auto run =
      record(words("sample -e page-faults -c 1 --by data"), {workload("data"), "arrays"});
  return run;
}

const std::string& no_samples() {
  static const auto run = record(words("sample -e page-faults -c 1000000"), {"true"});
  return run;
}

const std::string& counters() {
  static const auto run = record(words("stat -e page-faults,task-clock,cycles -i 0.1"),
                                 calls("repeat=4 [ thread=20 [ read=1 ] join spin=20 sleep=130 ]"));
  return run;
}

}  // namespace recorded
}  // namespace readlat::test
