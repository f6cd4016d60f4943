#include "serve/serve.h"

#include "commands.h"
#include "common_options.h"
#include "trace_options.h"

namespace readlat::cli {
namespace {

constexpr const char* kServeExamples = R"(Examples:
  readlat serve --func vfs_read --by comm        http://127.0.0.1:9436/metrics
  readlat serve --syscall fsync -e page-faults   with the events in the calls
  readlat serve --disk --by device --listen 10.0.0.5:9436)";

}  // namespace

int serve_command(const Arguments& arguments, const Inherited& inherited) {
  serve::Options options;
  Parser parser("readlat serve [OPTIONS] [-- COMMAND]",
                "Times calls, and serves their histograms to Prometheus.", kServeExamples);
  parser.most_used({"--func", "--syscall", "--span", "--disk", "--runq", "--reads", "--writes",
                    "--pid", "--children", "--comm", "--cgroup", "--container", "--max-keys",
                    "--by", "--event", "--listen", "--user"},
                   kServeExamples);
  add_request_options(parser, options.request);
  add_event_option(parser, options.request, "also count these events inside each call");
  add_duration_option(parser, options.timing);
  parser.group("Server");
  parser.option("--listen", "ADDRESS:PORT",
                "where to listen (default " + options.listen +
                    "); ADDRESS is numeric or localhost, and a port alone is on loopback. The port "
                    "is above 1023, or 0 for any that is free",
                [&](const std::string& text) { options.listen = text; });
  parser.option(
      "--retire-after", "TIME",
      "once --max-keys is reached, make room by ending each series that has had no call for this "
      "long (default 5m)",
      [&](const std::string& time) { options.request.retire_after = parse_duration(time); });
  parser.option("--user", "NAME",
                "run as this user once the probes are attached; by default, root becomes nobody",
                [&](const std::string& name) { options.user = name; });
  if (!parser.parse(arguments)) return 0;
  options.request.tasks.awaits_containers = true;
  return serve::serve(options, inherited);
}

}  // namespace readlat::cli
