#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "render/writer.h"

namespace readlat::render {

enum Trait : unsigned {
  // What a format can hold. A command offers the formats that hold what it produces.
  kLatency = 1U << 0U,
  kSlowCalls = 1U << 1U,
  kCounters = 1U << 2U,
  kProfile = 1U << 3U,
  kEachSample = 1U << 4U,
  kEventList = 1U << 5U,
  kComparison = 1U << 6U,
  kSavedRuns = 1U << 7U,
  /// Each interval, as a report of its own.
  kIntervals = 1U << 8U,

  /// The format is text for people. It heeds --top and the like, and can share stdout with a
  /// command. Every other format needs stdout alone.
  kForPeople = 1U << 9U,
  /// The format holds only the main figures of one report, so the ledger goes to stderr.
  kFiguresOnly = 1U << 10U,
  /// The format must not go to a terminal.
  kBinary = 1U << 11U,
  /// Of latencies, the format holds only the time of each stack: by that key, or from --explain.
  kOnlyStacks = 1U << 12U,
  /// The format can show the ranking and the findings of `top`.
  kTop = 1U << 13U,
};

using MakeWriter = std::unique_ptr<Writer> (*)(const Style& style, const Sink& sink);

template <class Type>
std::unique_ptr<Writer> make_writer(const Style& style, const Sink& sink) {
  return std::make_unique<Type>(style, sink);
}

/// A row of the table of output formats.
struct Format {
  std::string name;
  unsigned traits = 0;
  MakeWriter make_writer = nullptr;
  /// The endings of file names that suggest this format, the usual one first.
  std::vector<std::string> endings;
  /// How often a trace without -i reports, for a format that draws latency over time.
  std::optional<std::chrono::milliseconds> default_interval;

  bool has(Trait trait) const { return (traits & trait) != 0; }
};

/// The names of the formats with this trait, in the table's order.
std::vector<std::string> format_names(Trait trait);

/// `name` has to be in the table.
const Format& format_named(std::string_view name);

/// What `format` cannot show of `runs`, as lines for stderr.
std::vector<std::string> omissions(const Format& format, const model::Runs& runs);

/// Each of these is defined in the folder of its format.
extern const MakeWriter kTextWriter, kJsonWriter, kPerfJsonWriter, kCsvWriter, kHtmlWriter,
    kMarkdownWriter, kFoldedWriter, kFlameGraphWriter, kPprofWriter, kScriptWriter;

}  // namespace readlat::render
