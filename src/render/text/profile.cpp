#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "base/units.h"
#include "model/profile/keys.h"
#include "render/profile.h"
#include "render/text/table.h"
#include "render/words/labels.h"

namespace readlat::render {
namespace {

using model::Amount;
using model::Profile;

std::string percent(const Amount& part, const Amount& whole) {
  const double share = static_cast<double>(part.weight) / static_cast<double>(whole.weight);
  return share > 0 && share < 0.0005 ? "<0.1%" : fmt::format("{:.1f}%", 100 * share);
}

std::string base_name(const std::string& path) {
  return path.substr(path.rfind('/') + 1);
}

std::string more(size_t all, size_t top, std::string_view noun) {
  if (all <= top) return {};
  return fmt::format("... and {}; --top shows more\n", format_count(all - top, noun));
}

std::string key_table(const Profile& profile, const Amount& whole, size_t top) {
  const auto ranked = model::rank_keys(profile);
  const bool data = model::key_index(profile, "data").has_value();
  std::vector<Table::Column> columns{{"share"}, {"samples"}};
  for (const auto& key : profile.keys) columns.push_back({key, kLeft});
  if (data) columns.insert(columns.end(), {{"offsets", kLeft}, {"touched most by", kLeft}});
  Table table(columns);
  for (const auto& total : std::span(ranked).first(std::min(top, ranked.size()))) {
    std::vector<std::string> cells{percent(total.amount, whole), format_count(total.amount.count)};
    cells.insert(cells.end(), total.key.begin(), total.key.end());
    if (data) {
      cells.insert(cells.end(), {offsets_text(total.offsets),
                                 total.top_function ? total.top_function->function : ""});
    }
    table.add(std::move(cells));
  }
  return table.text() + more(ranked.size(), top, "other row") + "\n";
}

std::string block_text(const model::Block& block, bool is_line, const Amount& whole, size_t top) {
  Table table({{"  samples"}, {"thread"}, {"comm", kLeft}, {"data", kLeft}, {"function", kLeft}});
  for (const auto& touch : std::span(block.touches).first(std::min(top, block.touches.size()))) {
    table.add({format_count(touch.amount.count), touch.tid, touch.comm,
               touch.data + offsets_text(touch.offsets), touch.function});
  }
  return block_heading(block, is_line, whole) + "\n" + table.text() +
         more(block.touches.size(), top, "other row") + "\n";
}

/// Pages and cache lines are shown with what touches them, and other keys in one table.
std::string keys_text(const Profile& profile, const Amount& whole, size_t top) {
  std::string text;
  for (const bool lines : {false, true}) {
    const auto key = model::key_index(profile, lines ? "cacheline" : "page");
    if (!key) continue;
    const auto [blocks, all] = model::rank_blocks(profile, *key, top);
    for (const auto& block : blocks) text += block_text(block, lines, whole, top);
    if (all > top) text += more(all, top, lines ? "other cache line" : "other page") + "\n";
  }
  return text.empty() && !profile.keys.empty() ? key_table(profile, whole, top) : text;
}

std::string function_table(const Profile& profile, const Amount& whole, size_t top) {
  const auto functions = model::rank_functions(profile);
  // The name comes last, because one C++ name can be wider than the terminal.
  Table table({{"self"}, {"total"}, {"samples"}, {"file", kLeft}, {"function", kLeft}});
  for (const auto& function : std::span(functions).first(std::min(top, functions.size()))) {
    table.add({percent(function.self, whole), percent(function.total, whole),
               format_count(function.self.count), base_name(function.frame->file),
               function.frame->function});
  }
  return table.text() + more(functions.size(), top, "other function") + "\n";
}

std::string stack_text(const Profile& profile, const model::StackRow& row, const Amount& whole) {
  std::string text = fmt::format("{} ({}) in {}", percent(row.amount, whole),
                                 format_count(row.amount.count, "sample"), row.stack.comm);
  for (size_t i = 0; i < profile.keys.size(); ++i) {
    if (profile.keys[i] != "comm")
      text += fmt::format(", {} {}", profile.keys[i], row.stack.key[i]);
    if (profile.keys[i] == "data") text += offsets_text(row.offsets);
  }
  const auto& frames = row.stack.frames;
  for (size_t i = 0, next = 0; i < frames.size(); i = next) {
    while (next < frames.size() && frames[next] == frames[i]) ++next;
    const auto& frame = profile.frames[frames[i]];
    text += "\n    " + model::frame_label(frame);
    if (frame.kernel) text += " " + (frame.file == "[kernel.kallsyms]" ? "[kernel]" : frame.file);
    if (next - i > 1) text += fmt::format(" ({} times)", next - i);
  }
  if (row.stack.truncated) text += fmt::format("\n    {}", model::kTruncatedFrame);
  return text + "\n\n";
}

/// " (3 lost, 1 skipped)", of those that are not 0.
std::string of_which(std::initializer_list<std::pair<uint64_t, const char*>> parts) {
  std::string text;
  for (const auto& [count, what] : parts) {
    if (count == 0) continue;
    text += fmt::format("{}{} {}", text.empty() ? " (" : ", ", format_count(count), what);
  }
  return text.empty() ? text : text + ")";
}

std::string undecided_text(const model::SampleLedger& ledger) {
  return format_count(ledger.undecided()) + " undecided" +
         of_which({{ledger.undecided_running, "in calls still running"},
                   {ledger.undecided_unmatched, "near calls that are lost or have no thread"},
                   {ledger.undecided_no_room, "with no room to wait"}});
}

std::string calls_text(const model::SampleLedger& ledger) {
  return format_count(ledger.calls, "call") + " entered" +
         of_which({{ledger.calls_lost, "lost"},
                   {ledger.calls_skipped, "skipped"},
                   {ledger.calls_unseen, "more returned with no entry seen"},
                   {ledger.probes_missed.value_or(0), "probes skipped by the kernel"},
                   {ledger.unprobed_processes, "descendants not probed"}});
}

}  // namespace

std::string block_heading(const model::Block& block, bool is_line, const Amount& whole) {
  std::string text = fmt::format("{} ({}) in {} {}", percent(block.amount, whole),
                                 format_count(block.amount.count, "sample"),
                                 is_line ? "cache line" : "page", block.name);
  if (!block.pid.empty()) text += " of process " + block.pid;
  if (const size_t threads = block.threads(); threads > 1) {
    text += ", shared by " + format_count(threads, "thread");
    const bool is_one_line = is_line && block.name.find("0x") != std::string::npos;
    if (is_one_line && block.threads_keep_apart())
      text += " at different offsets: false sharing, if one of them writes";
  }
  return text;
}

std::string offsets_text(const model::Extent& offsets) {
  if (offsets.empty()) return {};
  if (offsets.first == offsets.last) return fmt::format("+{:#x}", offsets.first);
  return fmt::format("+{:#x}..{:#x}", offsets.first, offsets.last);
}

std::string profile_subject(const model::Profile& profile) {
  model::Sampling sampling = profile.sampling;
  if (profile.explained_calls) sampling.event = "time per call";
  return model::event_label(sampling);
}

std::string profile_heading(const Profile& profile) {
  const auto& sampling = profile.sampling;
  if (profile.explained_calls) {
    return fmt::format("{}: {}; {} on the CPU", profile_subject(profile), *profile.explained_calls,
                       format_count(model::total_of(profile).count, "sample"));
  }
  if (profile.ledger_of_calls) {
    const auto whole = model::total_of(profile);
    return fmt::format("{}: {} in {}, which took {}", model::event_label(sampling),
                       format_count(whole.count, "call"), format_seconds(profile.info.seconds),
                       format_ns(whole.weight));
  }
  const uint64_t period = sampling.period.value_or(0);
  const auto rate = sampling.frequency      ? format_count(*sampling.frequency) + " Hz"
                    : sampling.unit == "ns" ? "every " + format_ns(period)
                                            : "period " + format_count(period);
  return fmt::format("{}, {}{}: {} in {}", model::event_label(sampling), rate,
                     sampling.user_only ? ", user mode only" : "",
                     format_count(model::total_of(profile).count, "sample"),
                     format_seconds(profile.info.seconds));
}

std::string profile_ledger(const Profile& profile) {
  if (profile.ledger_of_calls) return ledger_line(*profile.ledger_of_calls);
  const auto& ledger = profile.ledger;
  const uint64_t recorded = model::total_of(profile).count;
  std::string text = fmt::format("{} taken: {} recorded, {} filtered out, {}{} lost",
                                 format_count(model::count_taken(profile)), format_count(recorded),
                                 format_count(ledger.filtered),
                                 profile.sampling.during ? undecided_text(ledger) + ", " : "",
                                 format_count(ledger.lost));
  if (const uint64_t truncated = model::count_truncated(profile)) {
    text += fmt::format("; {} truncated", format_count(truncated, "stack"));
  }
  if (ledger.throttles != 0) {
    text += fmt::format("; throttled {} for {}", format_count(ledger.throttles, "time"),
                        format_ns(ledger.throttled_ns));
  }
  if (ledger.shared_counter()) {
    text += fmt::format("; a counter was free for {} of the time",
                        format_share(ledger.share_running()));
  }
  if (!profile.info.missed_cpus.empty()) text += "; " + model::describe_missed_cpus(profile.info);
  if (ledger.lost_records != 0) {
    text += fmt::format("; {} lost", format_count(ledger.lost_records, "process record"));
  }
  if (profile.sampling.during) text += "; " + calls_text(ledger);
  return text;
}

std::string no_samples_text(const Profile& profile) {
  if (profile.ledger_of_calls) return "No calls were recorded.";
  const auto& sampling = profile.sampling;
  const auto& ledger = profile.ledger;
  if (sampling.during && ledger.calls == 0)
    return "No samples: none of the calls that --during names was made.";
  if (ledger.lost + ledger.undecided() > 0)
    return "No samples: those that were taken were lost, undecided or filtered out.";
  if (ledger.filtered > 0) {
    return sampling.during ? "No samples: all that were taken fell outside the chosen calls."
                           : "No samples: all that were taken were filtered out.";
  }
  if (ledger.share_running() == 0)
    return "No samples: other events held the processor's counters for the whole run.";
  return fmt::format(
      "No samples: {}{}. Sample for longer, or more often with {}.",
      sampling.unit == "ns" ? "the sampled threads ran too briefly"
                            : sampling.event + " happened too seldom in the sampled threads",
      sampling.user_only ? " in user mode" : "", sampling.frequency ? "a higher -F" : "a lower -c");
}

std::string profile_text(const Profile& profile, size_t top) {
  const Amount whole = model::total_of(profile);
  std::string text = profile_heading(profile) + "\n\n";
  if (whole.weight != 0) {
    text += keys_text(profile, whole, top);
    text += function_table(profile, whole, top);
    for (const auto& row : std::span(profile.rows).first(std::min(top, profile.rows.size()))) {
      text += stack_text(profile, row, whole);
    }
    text += more(profile.rows.size(), top, "other stack");
  }
  return text + profile_ledger(profile) + "\n";
}

}  // namespace readlat::render
