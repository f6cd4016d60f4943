#include "selftest/judge.h"

#include <fmt/core.h>
#include <unistd.h>

#include <set>

#include "base/units.h"

namespace readlat::selftest {
namespace {

bool is_in(const model::Profile& profile, const model::StackRow& row, std::string_view function) {
  return !row.stack.frames.empty() && profile.frames[row.stack.frames.front()].function == function;
}

uint64_t samples_in(const model::Profile& profile, std::string_view function) {
  uint64_t count = 0;
  for (const auto& row : profile.rows)
    count += is_in(profile, row, function) ? row.amount.count : 0;
  return count;
}

}  // namespace

Outcome judge_miss_counts(uint64_t in_chase, uint64_t in_loop) {
  // A last-level cache may hold a part of the chase's memory.
  constexpr uint64_t kFewest = kSteps / 4;
  constexpr uint64_t kMax = kSteps * 8;
  return Outcome::of("cache-miss counts",
                     in_chase >= kFewest && in_chase <= kMax && in_loop <= in_chase / 20,
                     fmt::format("{} in a pointer chase (must be {} to {}), and {} in a loop that "
                                 "fits in the cache (at most 5% of that)",
                                 format_count(in_chase), format_count(kFewest), format_count(kMax),
                                 format_count(in_loop)));
}

Outcome judge_miss_samples(const model::Profile& profile, uint64_t counted) {
  const uint64_t in_chase = samples_in(profile, "readlat_test_chase");
  const uint64_t all = model::total_of(profile).count;
  const uint64_t expected = counted / kMissPeriod;
  const bool right = in_chase > 0 && in_chase >= expected / 2 && in_chase <= expected * 2 &&
                     in_chase >= all * 9 / 10;
  return Outcome::of(
      "cache-miss samples", right,
      fmt::format("{} of {} in the chase (must be 90%, and from half to twice {})",
                  format_count(in_chase), format_count(all), format_count(expected)));
}

Outcome judge_miss_addresses(const model::Profile& profile) {
  const size_t data = model::key_index(profile, "data").value();
  uint64_t in_memory = 0;
  for (const auto& row : profile.rows) {
    if (is_in(profile, row, "readlat_test_chase") && row.stack.key[data] == "[anon]")
      in_memory += row.amount.count;
  }
  const uint64_t all = model::total_of(profile).count;
  return Outcome::of(
      "cache-miss data", in_memory > 0 && in_memory >= all * 9 / 10,
      fmt::format("{} of {} samples of {} in the chase's memory (must be 90%)",
                  format_count(in_memory), format_count(all), profile.sampling.event));
}

Outcome judge_fault_counts(uint64_t in_touch, uint64_t in_loop) {
  // The kernel may also take a page away, to see which node of the machine uses it.
  constexpr uint64_t kSlack = 5;
  return Outcome::of(
      "page-fault counts", in_touch >= kPages && in_touch <= kPages + kSlack && in_loop <= kSlack,
      fmt::format("{} for {} new pages, and {} in a loop that touches none", format_count(in_touch),
                  format_count(kPages), format_count(in_loop)));
}

Outcome judge_fault_samples(const model::Profile& profile, uint64_t first_address) {
  std::set<std::string> unseen;
  for (uint64_t page = 0; page < kPages; ++page)
    unseen.insert(fmt::format("{:#x}", first_address + page * getpagesize()));
  const size_t page = model::key_index(profile, "page").value();
  for (const auto& row : profile.rows) {
    if (is_in(profile, row, "readlat_test_touch")) unseen.erase(row.stack.key[page]);
  }
  const uint64_t in_touch = samples_in(profile, "readlat_test_touch");
  return Outcome::of(
      "page-fault samples", in_touch == kPages && unseen.empty(),
      fmt::format("{} in the function that touches them, at the addresses of {} of the {} pages",
                  format_count(in_touch), format_count(kPages - unseen.size()),
                  format_count(kPages)));
}

}  // namespace readlat::selftest
