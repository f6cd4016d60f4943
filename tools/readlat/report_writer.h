#pragma once

#include "common_options.h"
#include "render/html/page.h"
#include "render/text/latency.h"
#include "run/output.h"
#include "trace/read/calls.h"

namespace readlat::cli {

/// Writes what a trace gives, as it comes, in the chosen format.
class ReportWriter {
 public:
  ReportWriter(const OutputOptions& output, const render::LatencyTextOptions& text);

  Output& output() { return output_; }
  bool needs_stdout_alone() const { return output_.is_stdout() && format_ != "text"; }

  /// Keeps a notice or a warning with the results, in the formats that have a place for it.
  void note(const std::string& text) { page_.note(text); }

  /// These return false once the reader has gone.
  bool write(const model::LatencyReport& report);
  bool write(const std::vector<trace::SlowCall>& calls, const model::RunInfo& info);

 private:
  enum class Last { kNothing, kReport, kSlowCall };

  Output output_;
  std::string format_;
  render::LatencyTextOptions text_;
  render::HtmlPage page_;
  Last last_ = Last::kNothing;
  bool has_csv_header_ = false;
};

}  // namespace readlat::cli
