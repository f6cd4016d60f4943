#include "report_writer.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "base/console.h"
#include "base/error.h"

namespace readlat::cli {

ReportWriter::ReportWriter(const OutputOptions& options, render::Style style)
    : format_(*options.format),
      output_(options.path),
      stderr_writer_(render::kTextWriter(
          {}, [](std::string_view lines) { say(lines.substr(0, lines.size() - 1)); })) {
  if (format_.has(render::kBinary) && isatty(output_.fd()) != 0) {
    throw usage_error("the " + format_.name + " format is binary, and would go to a terminal",
                      "Add -o profile" + format_.endings.at(0) + ".");
  }
  style.colour = wants_colour(output_.fd());
  writer_ = format_.make_writer(style, [this](std::string_view text) { append(text); });
}

void ReportWriter::leave_room_for(const std::vector<std::string>& messages) {
  for (const auto& message : messages) lines_kept_free_ += lines_of_warning(message);
}

void ReportWriter::measure_terminals() {
  auto terminal = terminal_at(output_.fd());
  if (terminal) terminal->lines -= std::min(terminal->lines, lines_kept_free_);
  writer_->fit_to(terminal);
  stderr_writer_->fit_to(terminal_at(STDERR_FILENO));
}

void ReportWriter::append(std::string_view text) {
  constexpr size_t kMaxPending = 1 << 18;
  if (!pending_) pending_.emplace();
  if (pending_->append(text).size() > kMaxPending) flush();
}

bool ReportWriter::flush() {
  if (!pending_) return has_reader_;
  std::fflush(stdout);  // What a plug-in of readlat sample has printed comes first.
  has_reader_ = has_reader_ && output_.write(*pending_);
  pending_.reset();
  return has_reader_;
}

bool ReportWriter::write(const std::vector<trace::SlowCall>& calls, const model::RunInfo& info) {
  measure_terminals();
  auto& writer = format_.has(render::kSlowCalls) ? *writer_ : *stderr_writer_;
  for (const auto& slow : calls) writer.write(slow.call, info);
  return flush();
}

}  // namespace readlat::cli
