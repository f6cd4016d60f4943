#include <sys/utsname.h>

#include <chrono>

#include "commands.h"
#include "common_options.h"
#include "counting/survey.h"
#include "report_writer.h"

namespace readlat::cli {
namespace {

model::RunInfo here_and_now() {
  utsname names{};
  uname(&names);
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return {.host = names.nodename,
          .kernel = names.release,
          .start_ms = std::chrono::duration_cast<std::chrono::milliseconds>(now).count()};
}

}  // namespace

int list_events_command(const Arguments& arguments, const Inherited& /*inherited*/) {
  std::vector<std::string> counterinfo;
  OutputOptions options;
  Parser parser("readlat list events [OPTIONS] [PATTERN...]",
                "Lists events with their encodings, and whether each opens here.",
                "A PATTERN is a part of a name, a glob, or any event: r01c2, cpu/event=0x3c/.");
  parser.option(
      "--counterinfo", "DIR",
      "read events of your own from this folder, which is laid out like a PMU in sysfs; repeatable",
      [&counterinfo](const std::string& folder) { counterinfo.push_back(folder); });
  add_output_options(parser, options, render::kEventList);

  // Options may follow a pattern.
  Arguments patterns;
  Arguments words = arguments;
  parser.rest(words);
  while (!words.empty()) {
    if (!parser.parse(Arguments(words))) return 0;
    if (words.empty()) break;
    patterns.push_back(words.front());
    words.erase(words.begin());
  }

  ReportWriter writer(options);
  writer.write(model::EventList{here_and_now(),
                                counting::survey_events(events::Catalogue(counterinfo), patterns)});
  return 0;
}

}  // namespace readlat::cli
