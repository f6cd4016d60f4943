#include "top_recorder.h"

namespace readlat::cli {

model::LatencyReport TopRecorder::take_interval() {
  auto interval = tracing_.tracer().take_interval(tracing_.run().close_interval());
  interval.top = run_;
  totals_.add(interval);
  return interval;
}

std::vector<std::string> TopRecorder::take_news() {
  auto news = tracing_.tracer().take_news();
  for (const auto& text : news) keep_notice(text);
  return news;
}

void TopRecorder::keep_notice(std::string text) {
  constexpr size_t kMaxKept = 10;
  if (notices_.size() == kMaxKept) notices_.erase(notices_.begin());
  notices_.push_back(std::move(text));
}

model::LatencyReport TopRecorder::stop() {
  const auto stopped = tracing_.tracer().stop();
  take_interval();
  auto whole = total();
  whole.unended_spans = stopped.unended_spans;
  if (whole.lossy_rows.empty()) whole.lossy_rows = stopped.lossy_rows;
  whole.probes_lost |= stopped.probes_lost;
  return whole;
}

}  // namespace readlat::cli
