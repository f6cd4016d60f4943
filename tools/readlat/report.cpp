#include <algorithm>
#include <filesystem>

#include "base/console.h"
#include "base/error.h"
#include "base/strings.h"
#include "commands.h"
#include "invocation.h"
#include "model/top/ranking.h"
#include "render/words/labels.h"
#include "report_writer.h"
#include "saved/load.h"
#include "saved_options.h"

namespace readlat::cli {
namespace {

constexpr const char* kReportFooter = R"(Examples:
  readlat --func vfs_read --by comm -i 1 --format json -o run.json
  readlat report run.json --format html -o run.html
  readlat report db1.json db2.json --by host,comm
  zcat run.json.gz | readlat report -)";

struct ReportRequest {
  Arguments files;
  saved::Grouping by;
  OutputOptions output;
  render::Style style;
  TailOptions tail;
  render::Invocation invocation;
  bool intervals = false;
};

std::optional<ReportRequest> parse_report_request(const Arguments& arguments) {
  ReportRequest request;
  Parser parser("readlat report FILE... [OPTIONS]",
                "Shows saved runs in any format, and merges them. It needs no privileges.",
                kReportFooter);
  add_row_options(parser, request.by, request.style.top);
  parser.after_parse([&] { request.style.top_is_chosen = parser.given("--top"); });
  add_charts_option(parser, request.style);
  add_tail_options(parser, request.tail);
  parser.flag("--intervals",
              "print the intervals of one run before its total, in text, JSON or CSV",
              request.intervals);
  parser.flag("-u,--microseconds", "draw the histograms in microseconds",
              [&] { request.style.unit = render::ChartUnit::kMicroseconds; });
  parser.flag("-m,--milliseconds", "draw the histograms in milliseconds",
              [&] { request.style.unit = render::ChartUnit::kMilliseconds; });
  parser.flag("-T,--timestamp", "put the time of day before each report",
              request.style.time_of_day);
  add_output_options(parser, request.output, render::kSavedRuns);
  parser.after_parse([&] {
    remark_on_text_options(parser, request.output);
    if (parser.given("--microseconds") && parser.given("--milliseconds"))
      parser.remark("-u contradicts -m, and the last one counts");
  });
  auto files = parse_files(parser, arguments);
  if (!files) return std::nullopt;
  request.files = std::move(*files);
  if (request.files.empty()) {
    throw usage_error("report needs a FILE", "Save a run with --format json -o FILE; - is stdin.");
  }
  if (request.intervals && !request.output.format->has(render::kIntervals)) {
    throw usage_error("--intervals does not go with --format " + request.output.format->name,
                      "Use " + join_words(render::format_names(render::kIntervals), "or") + ".");
  }
  if (request.intervals && request.files.size() > 1) {
    throw usage_error("--intervals takes one FILE", "--format html draws many runs over time.");
  }
  protect_inputs(request.output, request.files);
  request.invocation = invocation_of(parser);
  // What came through a pipe cannot be read again.
  const auto is_file = [](const std::string& file) {
    std::error_code unused;
    return file != "-" && std::filesystem::is_regular_file(file, unused);
  };
  if (std::ranges::all_of(request.files, is_file)) request.invocation.files = request.files;
  return request;
}

void move_tail(model::Runs& runs, const TailOptions& options) {
  const auto explained = [](const auto& row) { return row.second.breakdown.has_value(); };
  if (!runs.latency || std::ranges::none_of(runs.latency->rows, explained)) {
    throw Error(std::string(options.given()) + " is for explained runs, and these are not",
                "Record them with --explain.");
  }
  runs.latency->tail = options.applied_to(runs.latency->tail);
}

}  // namespace

int report_command(const Arguments& arguments, const Inherited& /*inherited*/) {
  auto request = parse_report_request(arguments);
  if (!request) return 0;
  ReportWriter writer(request->output, request->style);
  saved::LoadOptions load{.by = request->by};
  if (request->intervals) {
    load.on_interval = [&](const model::Runs& interval) { writer.write(interval); };
  }
  auto runs = saved::load_runs(request->files, load);
  if (request->tail.given() != nullptr) move_tail(runs, request->tail);
  if (runs.latency)
    choose_next_runs(*runs.latency, request->invocation, [](const Arguments&) { return true; });
  if (request->intervals && runs.sources.size() > 1) {
    throw Error("--intervals takes one run, and this file holds several",
                "Leave out --intervals to merge them.");
  }
  if (request->by && runs.latency && model::has_keys_of_survey(*runs.latency))
    notice("top adds up the processes of a program; --by pid,comm gives each a line");
  for (const auto& note : runs.notes) notice(note);
  writer.write(runs);
  for (const auto& note : render::omissions(*request->output.format, runs)) notice(note);
  if (runs.latency) {
    for (const auto& warning : model::describe_overflows(*runs.latency)) warn(warning);
  }
  return 0;
}

}  // namespace readlat::cli
