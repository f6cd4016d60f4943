#include "saved/parse.h"

namespace readlat::saved {
namespace {

model::Sampling parse_sampling(const Field& object) {
  model::Sampling sampling{.event = object["event"].text(),
                           .substitute_for = object.optional_text("substitute_for"),
                           .unit = object.optional_text("unit").value_or(""),
                           .period = object.optional_count("period"),
                           .frequency = object.optional_count("frequency"),
                           .unwind = object.optional_text("unwind").value_or(""),
                           .user_only = object.optional_flag("user_only")};
  if (const auto precision = object.find("precise_ip")) {
    sampling.precision = static_cast<unsigned>(precision->count(3));
  }
  return sampling;
}

void parse_during(const Field& object, model::Profile& profile) {
  auto& during = profile.sampling.during.emplace();
  for (const auto& target : object["targets"].items())
    during.targets.push_back(parse_target(target));
  during.slower_than_ns = object["slower_than_ns"].count();
  auto& ledger = profile.ledger;
  const Field undecided = object["undecided"];
  ledger.undecided_running = undecided["running"].count();
  ledger.undecided_unmatched = undecided["unmatched"].count();
  ledger.undecided_no_room = undecided["no_room"].count();
  ledger.calls = object["calls"].count();
  ledger.calls_lost = object["calls_lost"].count();
  ledger.calls_skipped = object["calls_skipped"].count();
  ledger.calls_unseen = object["unmatched_returns"].count();
  ledger.probes_missed = object.optional_count("kernel_missed");
  ledger.unprobed_processes = object["unprobed_processes"].count();
}

model::Frame parse_location(const Field& object) {
  const auto line = object.find("line");
  return {.function = object["function"].text(),
          .file = object["file"].text(),
          .kernel = object["kernel"].flag(),
          .source = object.optional_text("source").value_or(""),
          .line = line ? static_cast<uint32_t>(line->count(UINT32_MAX)) : 0};
}

/// The names in "frames" win over the locations', for those who tidy them with a script.
std::vector<uint32_t> parse_frames(const Field& row, size_t locations, model::Profile& profile) {
  const auto names = row["frames"].texts();
  const auto given = row.find("locations");
  const auto indices = given ? given->items() : std::vector<Field>();
  std::vector<uint32_t> frames;
  for (size_t i = 0; i < names.size(); ++i) {
    if (indices.size() == names.size()) {
      const uint64_t index = indices[i].count();
      if (index >= locations) throw indices[i].error("is past the end of \"locations\"");
      if (profile.frames[index].function == names[i]) {
        frames.push_back(static_cast<uint32_t>(index));
        continue;
      }
    }
    frames.push_back(static_cast<uint32_t>(profile.frames.size()));
    profile.frames.push_back({.function = names[i]});
  }
  return frames;
}

model::StackRow parse_stack_row(const Field& row, size_t locations, model::Profile& profile) {
  model::StackRow result{
      .stack = {.comm = row["comm"].text(),
                .frames = parse_frames(row, locations, profile),
                .truncated = row.optional_flag("truncated")},
      .amount = {.count = row["count"].count(), .weight = row["weight"].count()}};
  for (const auto& name : profile.keys) {
    const Field value = row["key"][name.c_str()];
    result.stack.key.push_back(value.is_text() ? value.text() : std::to_string(value.integer()));
  }
  return result;
}

}  // namespace

model::Profile parse_samples(const Field& object) {
  model::Profile profile{
      .info = parse_info(object),
      .sampling = parse_sampling(object),
      .ledger = {.filtered = object["filtered"].count(),
                 .lost = object["lost"].count(),
                 .lost_records = object.optional_count("lost_records").value_or(0),
                 .throttles = object.optional_count("throttles").value_or(0),
                 .throttled_ns = object.optional_count("throttled_ns").value_or(0)},
      .keys = parse_key_names(object, "keys")};
  if (const auto during = object.find("during")) parse_during(*during, profile);
  if (const auto locations = object.find("locations")) {
    for (const auto& location : locations->items()) {
      profile.frames.push_back(parse_location(location));
    }
  }
  const size_t locations = profile.frames.size();
  object.for_each_row(
      [&](const Field& row) { profile.rows.push_back(parse_stack_row(row, locations, profile)); });
  model::normalize(profile);
  return profile;
}

}  // namespace readlat::saved
