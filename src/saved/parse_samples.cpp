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

}  // namespace

model::Profile parse_samples(const Field& object, ProfileLists lists) {
  model::Profile profile{
      .info = parse_info(object),
      .sampling = parse_sampling(object),
      .ledger = {.filtered = object["filtered"].count(),
                 .lost = object["lost"].count(),
                 .lost_records = object.optional_count("lost_records").value_or(0),
                 .throttles = object.optional_count("throttles").value_or(0),
                 .throttled_ns = object.optional_count("throttled_ns").value_or(0),
                 .enabled_ns = object.optional_count("enabled_ns").value_or(0),
                 .running_ns = object.optional_count("running_ns").value_or(0)},
      .keys = parse_key_names(object, "keys")};
  if (const auto during = object.find("during")) parse_during(*during, profile);
  for (const auto& location : object.optional_items("locations")) lists.add_location(location);
  object.for_each_row([&](const Field& row) { lists.add_row(row); });
  if (!object.find("keys")) profile.keys = lists.first_key_names();
  std::move(lists).fill(profile);
  model::normalize(profile);
  return profile;
}

}  // namespace readlat::saved
