#include "report_writer.h"

#include <utility>

#include "base/console.h"
#include "render/csv/latency.h"
#include "render/json/latency.h"
#include "render/text/calls.h"

namespace readlat::cli {

ReportWriter::ReportWriter(const OutputOptions& output, const render::LatencyTextOptions& text)
    : output_(output.path), format_(output.format), text_(text) {
  text_.colour = wants_colour(output_.fd());
}

bool ReportWriter::write(const model::LatencyReport& report) {
  const bool total = report.info.scope == model::Scope::kTotal;
  if (format_ == "json") return output_.write(render::latency_json(report));
  if (format_ == "csv") {
    const auto header =
        std::exchange(has_csv_header_, true) ? "" : render::latency_csv_header(report);
    return output_.write(header + render::latency_csv(report));
  }
  if (format_ == "html") {
    page_.add(report);
    return !total || output_.write(page_.text());
  }
  const Last last = std::exchange(last_, Last::kReport);
  const char* gap =
      last == Last::kReport && total ? "\nTotal:\n" : (last == Last::kNothing ? "" : "\n");
  return output_.write(gap + render::latency_text(report, text_));
}

bool ReportWriter::write(const std::vector<trace::SlowCall>& calls, const model::RunInfo& info) {
  std::string text;
  if (format_ == "json") {
    for (const auto& slow : calls) text += render::slow_call_json(slow.call, info);
    return output_.write(text);
  }
  const Last last = std::exchange(last_, Last::kSlowCall);
  if (last != Last::kSlowCall)
    text = (last == Last::kReport ? "\n" : "") + render::slow_call_header();
  for (const auto& slow : calls) text += render::slow_call_line(slow.call);
  if (format_ == "text") return output_.write(text);
  say(text.substr(0, text.size() - 1));  // The other formats have no place for it.
  return true;
}

}  // namespace readlat::cli
