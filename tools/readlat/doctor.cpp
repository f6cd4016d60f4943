#include <fmt/core.h>

#include <array>

#include "commands.h"
#include "common_options.h"
#include "run/output.h"
#include "selftest/selftest.h"
#include "trace/checkup.h"

namespace readlat::cli {
namespace {

int run_tests(const kernel::LoadOptions& load) {
  constexpr std::array kWords{"passed", "FAILED", "skipped"};
  Output output;
  std::array<size_t, kWords.size()> counts{};
  for (const auto test : {selftest::test_events, selftest::test_backends}) {
    for (const auto& outcome : test(load)) {
      const auto verdict = static_cast<size_t>(outcome.verdict);
      ++counts.at(verdict);
      output.write(
          fmt::format("{:<20}{:<9}{}\n", outcome.subject, kWords.at(verdict), outcome.detail));
      if (!outcome.remedy.empty()) output.write(fmt::format("{:<29}{}\n", "", outcome.remedy));
    }
  }
  const auto [passed, failed, skipped] = counts;
  output.write(fmt::format("\n{} passed, {} failed, {} skipped\n", passed, failed, skipped));
  if (failed > 0) {
    throw Error("on this machine, do not rely on the figures of the tests that failed",
                "Stop other profilers and heavy work, and run it again.");
  }
  if (passed == 0) throw Error("no test could run", "readlat doctor says what is missing.");
  return 0;
}

}  // namespace

int doctor_command(const Arguments& arguments, const Inherited& /*inherited*/) {
  Parser parser("readlat doctor [OPTIONS]",
                "Tries each thing that readlat can use, and says how to get what is missing.", "");
  kernel::LoadOptions load;
  bool test = false;
  parser.flag("--test",
              "measure workloads whose answers are known, and check the figures; exit with status "
              "1 if one is wrong",
              test);
  add_load_options(parser, load.btf_path, load.verbose);
  if (!parser.parse(arguments)) return 0;
  if (test) return run_tests(load);

  std::string text;
  for (const auto& finding : trace::check_machine(load)) {
    text += fmt::format("{:<19}{:<5}{}\n", finding.subject, finding.works ? "yes" : "no",
                        finding.detail);
    if (!finding.remedy.empty()) text += fmt::format("{:<24}{}\n", "", finding.remedy);
  }
  Output().write(text);
  return 0;
}

}  // namespace readlat::cli
