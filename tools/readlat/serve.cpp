#include "serve/serve.h"

#include "commands.h"
#include "common_options.h"
#include "trace_options.h"

namespace readlat::cli {
namespace {

constexpr const char* kServeExamples = R"(Examples:
  readlat serve --func vfs_read --by comm              http://127.0.0.1:9436/metrics
  readlat serve --disk --by device --listen 10.0.0.5:9436
  readlat serve --syscall fsync -e page-faults         with the events inside the calls)";

}  // namespace

int serve_command(const Arguments& arguments, const Inherited& inherited) {
  serve::Options options;
  Parser parser("readlat serve [OPTIONS] [-- COMMAND]",
                "Times calls, and serves their histograms to Prometheus.", kServeExamples);
  add_request_options(parser, options.request);
  add_event_option(parser, options.request, "count these in each call too");
  add_duration_option(parser, options.timing);
  parser.group("Server");
  parser.option("--listen", "ADDRESS:PORT",
                "default " + options.listen + "; port 0 takes any that is free",
                [&](const std::string& text) { options.listen = text; });
  parser.option(
      "--retire-after", "TIME",
      "when keys need the room, end a series that is idle this long (default 5m)",
      [&](const std::string& time) { options.request.retire_after = parse_duration(time); });
  parser.option("--user", "NAME", "whom to become once attached; root becomes nobody by default",
                [&](const std::string& name) { options.user = name; });
  if (!parser.parse(arguments)) return 0;
  options.request.tasks.awaits_containers = true;
  return serve::serve(options, inherited);
}

}  // namespace readlat::cli
