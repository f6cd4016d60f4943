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

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

/// The workloads' folder gets a fixed name, so that the layout does not depend on the checkout.
std::string relocated(const std::string& run) {
  return replaced(run, workload(""), "/opt/shop/bin/");
}

std::string record(const Argv& options, const Argv& command) {
  const TempDir folder;
  output_of(options + Argv{"--format", "json", "-o", folder / "run", "--"} + command);
  return relocated(read_file(folder / "run"));
}

/// `command` has to wait for a line on stdin, which it gets after a few intervals, and to print
/// nothing. So the run has enough of them for a heat map, however the machine stalls.
std::string record_over_time(const Argv& options, const Argv& command) {
  constexpr int kLeastIntervals = 4;
  Process process(trace_command(options + Argv{"-i", "0.1"}, command));
  while (std::ranges::count(process.await_out("\n"), '\n') < kLeastIntervals) process.await_more();
  process.send("\n");
  const auto result = process.finish();
  if (result.status != 0) throw Error("readlat failed:\n" + result.err);
  return relocated(result.out);
}

/// No compiler takes markup for a function's name, so it is put into the saved run.
std::string with_markup_for(const std::string& name, const std::string& run) {
  return replaced(run, name, kLongMarkup);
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

const std::string& named_threads() {
  static const auto run = [] {
    auto script = fmt::format("name={} getppid=1 name=waiter wait=1 name=n3 read=55", kMarkup);
    for (int n = 2; n <= 14; ++n) script += fmt::format(" name=n{} getppid={}", n, n * 100);
    return record_over_time(words("--syscall getppid,read --by comm --not-comm waiter"),
                            calls(script));
  }();
  return run;
}

const std::string& too_many_keys() {
  static const auto run =
      record(words("--syscall getppid --by comm --max-keys 2"),
             calls("name=a getppid=5 name=b getppid=5 thread=40 [ numbered=c getppid=1 ] join"));
  return run;
}

const std::string& lost_calls() {
  static const auto run =
      record_over_time(words("--syscall read --by comm --max-threads 4"),
                       calls("thread=100 [ park ] parked=100 release join wait=1"));
  return run;
}

const std::string& no_calls() {
  static const auto run = record(words("--syscall getppid --by comm -i 0.1"), calls("sleep=250"));
  return run;
}

const std::string& explained(bool planted) {
  static std::map<bool, std::string> runs;
  auto& run = runs[planted];
  if (!run.empty()) return run;
  const TempDir folder;
  const auto program = workload("culprits");
  const auto options =
      Argv{"--func", program + ":handle"} + words("--explain --by comm -e page-faults --slowest 5");
  const auto command =
      Argv{"sh", "-c", R"(read -r go; exec "$0" "$@" >/dev/null)", program, "300", folder.path()} +
      words(planted ? "helper tenant mutex" : "no-helper no-tenant no-mutex");
  const auto saved = replaced(record_over_time(options, command), R"("comm":"no-)", R"("comm":")");
  return run = with_markup_for("rebuild_index", saved);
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
