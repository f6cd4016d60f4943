#pragma once

#include "common_options.h"
#include "run/output.h"
#include "trace/read/calls.h"

namespace readlat::cli {

/// Writes a command's results, as they come, in the chosen format and to the chosen place.
class ReportWriter {
 public:
  explicit ReportWriter(const OutputOptions& options, render::Style style = {});

  Output& output() { return output_; }
  bool needs_stdout_alone() const {
    return output_.is_stdout() && !format_.has(render::kForPeople);
  }
  void note(const std::string& text) { writer_->note(text); }

  /// Keeps lines of the terminal free for these messages, which will follow the next report.
  void leave_room_for(const std::vector<std::string>& messages);

  /// Takes the arguments of any render::Writer::write(). Its text may wait until flush().
  template <class... Report>
  void add(const Report&... report) {
    writer_->write(report...);
  }

  /// These return false once the reader has gone.
  bool flush();
  bool write(const auto& report) {
    measure_terminals();
    add(report);
    return flush();
  }
  /// Slow calls go to stderr if the format has no place for them.
  bool write(const std::vector<trace::SlowCall>& calls, const model::RunInfo& info);

 private:
  void measure_terminals();
  void append(std::string_view text);

  const render::Format& format_;
  Output output_;
  std::unique_ptr<render::Writer> writer_;
  std::unique_ptr<render::Writer> stderr_writer_;
  /// An empty text is written too, since the first write empties the file of -o.
  std::optional<std::string> pending_;
  bool has_reader_ = true;
  size_t lines_kept_free_ = 0;
};

}  // namespace readlat::cli
