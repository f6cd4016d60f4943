#include "model/profile/keys.h"

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <tuple>

namespace readlat::model {
namespace {

template <class Totals>
void sort_by_weight(Totals& totals) {
  std::ranges::stable_sort(totals, std::greater(),
                           [](const auto& one) { return one.amount.weight; });
}

std::string value_of(const Stack& stack, std::optional<size_t> key) {
  return key ? stack.key[*key] : "";
}

/// Kernel addresses start with 0xffff, and shared memory with the name of its file.
bool is_private(const std::string& block) {
  constexpr size_t kKernelDigits = 18;
  return block.starts_with("0x") && block.size() < kKernelDigits;
}

/// A file, "[heap]" and the like fill whole pages. Variables and "[.bss of app]" do not.
bool is_mapping(std::string_view data) {
  return data.starts_with('/') || (data.starts_with('[') && !data.starts_with("[."));
}

bool overlap(const Touch& a, const Touch& b) {
  if (a.data != b.data) return false;
  return a.offsets.empty() || b.offsets.empty() ||
         (a.offsets.first <= b.offsets.last && b.offsets.first <= a.offsets.last);
}

std::vector<Touch> touches_of(const Profile& profile, const std::vector<const StackRow*>& rows) {
  const auto tid = key_index(profile, "tid");
  const auto data = key_index(profile, "data");
  std::map<std::tuple<std::string, std::string, std::string>, Touch> distinct;
  for (const auto* row : rows) {
    const Stack& stack = row->stack;
    Touch touch{value_of(stack, tid), stack.comm,
                stack.frames.empty() ? "" : frame_label(profile.frames[stack.frames.front()]),
                value_of(stack, data)};
    Touch& sum = distinct.try_emplace({touch.tid, touch.function, touch.data}, touch).first->second;
    sum.amount += row->amount;
    sum.offsets.add(row->offsets);
  }
  std::vector<Touch> touches;
  touches.reserve(distinct.size());
  for (auto& [identity, touch] : distinct) touches.push_back(std::move(touch));
  sort_by_weight(touches);
  return touches;
}

}  // namespace

std::vector<KeyTotal> rank_keys(const Profile& profile) {
  std::map<std::vector<std::string>, std::vector<const StackRow*>> by_key;
  for (const auto& row : profile.rows) by_key[row.stack.key].push_back(&row);
  std::vector<KeyTotal> totals;
  for (const auto& [key, rows] : by_key) {
    KeyTotal& total = totals.emplace_back(KeyTotal{key});
    std::map<std::string_view, uint64_t> leaves;
    uint64_t heaviest = 0;
    for (const auto* row : rows) {
      total.amount += row->amount;
      total.offsets.add(row->offsets);
      if (row->stack.frames.empty()) continue;
      const Frame& leaf = profile.frames[row->stack.frames.front()];
      if (const uint64_t weight = leaves[leaf.function] += row->amount.weight; weight > heaviest) {
        heaviest = weight;
        total.top_function = &leaf;
      }
    }
  }
  sort_by_weight(totals);
  return totals;
}

size_t Block::threads() const {
  std::set<std::string_view> tids;
  for (const auto& touch : touches) tids.insert(touch.tid);
  return tids.size();
}

bool Block::threads_keep_apart() const {
  // The busiest threads come first, and they are the ones that would slow each other.
  constexpr size_t kMaxTouches = 64;
  const auto busiest = std::span(touches).first(std::min(touches.size(), kMaxTouches));
  std::map<std::pair<std::string_view, std::string_view>, bool> meet;
  for (const auto& a : busiest) {
    for (const auto& b : busiest) {
      if (a.tid < b.tid) meet[{a.tid, b.tid}] |= overlap(a, b);
    }
  }
  return std::ranges::any_of(meet, [](const auto& pair) { return !pair.second; });
}

std::pair<std::vector<Block>, size_t> rank_blocks(const Profile& profile, size_t key, size_t top) {
  struct Rows {
    Amount amount;
    std::vector<const StackRow*> rows;
  };
  const auto pid = key_index(profile, "pid");
  const auto data = key_index(profile, "data");
  // One address is different memory in each process, and in each mapping that has lain there.
  std::map<std::tuple<std::string, std::string, std::string>, Rows> by_block;
  for (const auto& row : profile.rows) {
    const auto& name = row.stack.key[key];
    const auto process = is_private(name) ? value_of(row.stack, pid) : "";
    const auto memory = is_private(name) ? value_of(row.stack, data) : "";
    Rows& block = by_block[{name, process, is_mapping(memory) ? memory : ""}];
    block.amount += row.amount;
    block.rows.push_back(&row);
  }
  std::vector<decltype(by_block)::const_pointer> ranked;
  ranked.reserve(by_block.size());
  for (const auto& entry : by_block) ranked.push_back(&entry);
  std::ranges::stable_sort(ranked, std::greater(),
                           [](const auto* entry) { return entry->second.amount.weight; });
  std::vector<Block> blocks;
  for (const auto* entry : std::span(ranked).first(std::min(top, ranked.size()))) {
    const auto& [id, block] = *entry;
    blocks.push_back(
        {std::get<0>(id), std::get<1>(id), block.amount, touches_of(profile, block.rows)});
  }
  return {std::move(blocks), by_block.size()};
}

}  // namespace readlat::model
