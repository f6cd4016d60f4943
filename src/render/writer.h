#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/terminal.h"
#include "base/width.h"
#include "model/runs.h"
#include "render/text/chart.h"

namespace readlat::model {
struct Comparison;
}

namespace readlat::render {

/// Takes output in pieces, for the formats that can be many times the size of what they show.
using Sink = std::function<void(std::string_view)>;

/// Hands `text` to `sink`, and empties it, once it is long enough to be worth a write.
inline void drain_if_long(std::string& text, const Sink& sink) {
  constexpr size_t kLong = 1 << 20;
  if (text.size() < kLong) return;
  sink(text);
  text.clear();
}

/// The options that shape the output. Each format heeds those that it has a use for.
struct Style {
  ChartUnit unit = ChartUnit::kNatural;
  /// The most rows in a table of text.
  size_t top = 10;
  bool time_of_day = false;
  bool colour = false;
  /// Whether to suggest --by filetype when vfs_read's time is mostly long waits.
  bool hint = true;
  /// What stands between the fields of counters in CSV.
  std::string separator = ",";
  /// How many rows of text get a chart, if the user has said so.
  std::optional<size_t> charts;
  /// The terminal that text has to fit. There is none with a fixed `unit`, whose text is the same
  /// wherever it goes.
  std::optional<Terminal> terminal;
  /// The user has given `top`, so it holds even where the text then outgrows a screen.
  bool top_is_chosen = false;

  size_t width() const { return terminal ? terminal->columns : kAnyWidth; }
};

/// Writes the reports of one command in one format, in the order in which they come. A format
/// overrides the methods for the reports that its row in formats.cpp says it holds.
class Writer {
 public:
  Writer(Style style, Sink sink) : style_(std::move(style)), sink_(std::move(sink)) {}
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  virtual ~Writer() = default;

  virtual void write(const model::LatencyReport& /*report*/) {}
  virtual void write(const model::Call& /*slow_call*/, const model::RunInfo& /*info*/) {}
  virtual void write(const model::CounterReport& /*report*/) {}
  /// A sampling run gives its Sampling, then perhaps each SampleLine, and last its Profile.
  virtual void write(const model::Sampling& /*sampling*/) {}
  virtual void write(const model::Sampling& /*sampling*/, const model::SampleLine& /*sample*/) {}
  virtual void write(const model::Profile& /*profile*/) {}
  virtual void write(const model::EventList& /*list*/) {}
  virtual void write(const model::Comparison& /*comparison*/) {}

  /// Writes each report of saved runs. An override throws if its format suits none of them.
  virtual void write(const model::Runs& runs) {
    if (runs.latency) write(*runs.latency);
    for (const auto& report : runs.counters) write(report);
    for (const auto& profile : runs.samples) write(profile);
    for (const auto& list : runs.events) write(list);
  }

  /// Keeps a notice or a warning with the results, in the formats that have a place for it.
  virtual void note(const std::string& /*text*/) {}

  /// Says where the reports go from here on. A terminal can change its size during a run.
  void fit_to(const std::optional<Terminal>& terminal) {
    if (style_.unit == ChartUnit::kNatural) style_.terminal = terminal;
  }

 protected:
  Style style_;
  const Sink sink_;
};

}  // namespace readlat::render
