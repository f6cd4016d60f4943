#include "top_options.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/strings.h"
#include "invocation.h"
#include "trace/spec/top.h"
#include "trace/validate.h"
#include "trace_options.h"

namespace readlat::cli {
namespace {

constexpr const char* kTopFooter =
    R"(Without a target, it watches every system call, page faults and the waits for a CPU.
On a terminal it is a live view, in which ? lists the keys. With -d, -o or --format, or when stdout
is no terminal, it prints one report. That covers 5 s, unless -d or a command sets its length.
--by and the options that choose calls need a target.

Examples:
  readlat top                             the whole machine, live
  readlat top -d 10                       one report, after 10 seconds
  readlat top -p 1234                     one process
  readlat top --func vfs_read --by comm   these rows, live
  readlat top -d 60 --format json -o top.json)";

/// Without targets, `top` has keys of its own, and looks at every call.
void refuse_options_for_targets(const Parser& parser) {
  for (const char* name : {"--by", "--where", "--file", "--filetype", "--fs"}) {
    if (!parser.given(name)) continue;
    throw usage_error(
        fmt::format("top takes {} only with a target", name),
        name == std::string_view("--by")
            ? "Add one, such as --syscall read. In the live view, g groups by program, process or "
              "container."
            : "Add one, such as --syscall read or --reads.");
  }
}

}  // namespace

bool parse_top_options(const Arguments& arguments, TopOptions& options) {
  Parser parser("readlat top [OPTIONS] [-- COMMAND]",
                "Shows who is being delayed, for how long, and by what. It needs no target.",
                kTopFooter);
  parser.most_used({"--func", "--syscall", "--not-syscall", "--pid", "--children", "--comm",
                    "--cgroup", "--container", "--duration", "--top", "--format", "--output"},
                   kTopFooter);
  add_request_options(parser, options.request);
  add_duration_option(parser, options.timing,
                      "By default the live view runs until you quit it, and a report covers 5 s");
  parser.option(
      "--top", "N",
      "how many rows the report's text shows; the default is 10, or fewer to fit the screen",
      [&style = options.style](const std::string& count) {
        style.top = parse_number(count, 1, 1'000'000);
        style.top_is_chosen = true;
      });
  add_output_options(parser, options.output, render::kTop);
  parser.after_parse([&parser, &output = options.output] {
    if (output.format->name != "text")
      parser.remark_no_effect({"--top"}, "with --format " + output.format->name);
  });
  if (!parser.parse(arguments)) return false;
  options.run = top_run_of(parser, options.request);
  if (!options.run.has_targets) refuse_options_for_targets(parser);
  options.wants_report =
      options.timing.duration || parser.given("--format") || parser.given("--output");
  options.request = trace::for_top(std::move(options.request));
  trace::validate(options.request);  // Before the output is opened.
  return true;
}

}  // namespace readlat::cli
