#include "model/latency/delays.h"

#include <algorithm>
#include <vector>

namespace readlat::model {
namespace {

constexpr size_t kMaxCauses = 64;

DelayCause without_ids(DelayCause cause) {
  cause.pid = cause.wait.waker.pid = cause.wait.waker.tid = std::nullopt;
  if (auto& holder = cause.wait.holder) holder->task.pid = holder->task.tid = std::nullopt;
  return cause;
}

/// Takes out all but the `count` causes with the most time.
std::map<DelayCause, DelayTime> take_least(std::map<DelayCause, DelayTime>& causes, size_t count) {
  std::vector<std::map<DelayCause, DelayTime>::iterator> order;
  for (auto at = causes.begin(); at != causes.end(); ++at) order.push_back(at);
  std::ranges::stable_sort(order, std::greater(), [](auto at) { return at->second.from(); });
  std::map<DelayCause, DelayTime> least;
  for (size_t i = count; i < order.size(); ++i) least.insert(causes.extract(order[i]));
  return least;
}

}  // namespace

void DelayTime::add(uint64_t length_ns, uint64_t weight_ns) {
  ns.at(std::ranges::upper_bound(kDelayLengthsNs, length_ns) - kDelayLengthsNs.begin() - 1) +=
      weight_ns;
  longest_ns = std::max(longest_ns, length_ns);
}

void DelayTime::merge(const DelayTime& other) {
  for (size_t i = 0; i < ns.size(); ++i) ns.at(i) += other.ns.at(i);
  longest_ns = std::max(longest_ns, other.longest_ns);
}

uint64_t DelayTime::from(uint64_t length_ns) const {
  uint64_t sum = 0;
  for (size_t i = 0; i < ns.size(); ++i) sum += kDelayLengthsNs.at(i) >= length_ns ? ns.at(i) : 0;
  return sum;
}

void Delays::merge(const Delays& other) {
  lost_ns += other.lost_ns;
  for (const auto& [cause, time] : other.causes) causes[cause].merge(time);
}

void Delays::trim() {
  if (causes.size() <= kMaxCauses) return;
  for (const auto& [cause, time] : take_least(causes, kMaxCauses / 4))
    causes[without_ids(cause)].merge(time);
  take_least(causes, kMaxCauses * 3 / 4);
}

}  // namespace readlat::model
