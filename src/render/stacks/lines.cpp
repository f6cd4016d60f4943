// The formats that other tools read line by line: folded stacks, and perf's script.
#include <fmt/core.h>

#include <iterator>

#include "render/profile.h"
#include "render/stacks/paths.h"

namespace readlat::render {
namespace {

/// A semicolon in a name, as Java's have, would split the frame in two. flamegraph.pl takes a line
/// that ends in two numbers for a difference, so a name must not end in a space and a number.
std::string folded_name(const std::string& name) {
  const size_t before_number = name.find_last_not_of("0123456789.");
  const bool ends_in_number = before_number != std::string::npos && before_number + 1 < name.size();
  std::string folded;
  for (size_t i = 0; i < name.size(); ++i) {
    const bool escape = name[i] == ';' || (name[i] == ' ' && ends_in_number && i == before_number);
    folded += escape ? fmt::format("\\x{:02x}", name[i]) : std::string(1, name[i]);
  }
  return folded;
}

/// With source lines, perf follows each frame with a line of its own, unless it knows neither the
/// function nor the file. stackcollapse-perf.pl --srcline counts on that.
void append_frame(std::string& text, const model::SampleLine::Place& place, bool with_lines) {
  const auto& [frame, position, distance] = place;
  const auto out = std::back_inserter(text);
  const bool named = distance || frame->function == model::kTruncatedFrame;
  fmt::format_to(out, "\t{:16x} {}", position, named ? frame->function : model::kUnknownFrame);
  if (distance) fmt::format_to(out, "+{:#x}", *distance);
  fmt::format_to(out, " ({})\n", frame->file);
  if (!frame->source.empty()) {
    fmt::format_to(out, "  {}:{}\n", frame->source, frame->line);
  } else if (with_lines && (named || frame->file != model::kUnknownFrame)) {
    fmt::format_to(out, "  {}[{:x}]\n", frame->file.substr(frame->file.rfind('/') + 1), position);
  }
}

}  // namespace

void profile_folded(const model::Profile& profile, const Sink& sink) {
  StackPaths stacks(profile);
  for (auto& label : stacks.labels) label = folded_name(label);
  // The format has no comments, so the label has to be a frame.
  const auto first = model::has_substitute(profile.sampling)
                         ? folded_name(model::event_label(profile.sampling)) + ";"
                         : "";
  std::string text;
  for (const auto& [labels, amount] : stacks.paths) {
    text += first;
    for (const uint32_t label : labels) text.append(stacks.labels[label]) += ';';
    text.back() = ' ';
    text += std::to_string(model::size_of(amount, profile.sampling)) + '\n';
    drain_if_long(text, sink);
  }
  sink(text);
}

std::string script_header(const model::Sampling& sampling) {
  if (!sampling.substitute_for && !sampling.during) return {};
  return fmt::format("# ========\n# event : name = {}\n# ========\n#\n",
                     model::event_label(sampling));
}

std::string script_sample(const model::Sampling& sampling, const model::SampleLine& sample) {
  constexpr uint64_t kSecond = 1'000'000'000;
  std::string text = fmt::format(
      "{} {:5} [{:03}] {:5}.{:06}: {:10} {}: ", visible_comm(sample.comm), sample.tid, sample.cpu,
      sample.time_ns / kSecond, sample.time_ns % kSecond / 1000, sample.period, sampling.event);
  if (sample.address) text += fmt::format("{:16x} {}", *sample.address, sample.data);
  text += '\n';
  for (const auto& place : sample.places) append_frame(text, place, sample.with_lines);
  if (sample.truncated) {
    const model::Frame end{.function = model::kTruncatedFrame, .file = model::kUnknownFrame};
    append_frame(text, {&end, 0}, sample.with_lines);
  }
  return text + "\n";
}

}  // namespace readlat::render
