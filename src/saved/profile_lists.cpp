#include "saved/profile_lists.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/escape.h"

namespace readlat::saved {

void ProfileLists::add(std::string_view text, const char* list, size_t index) {
  Document::visit_item(text, list, index, [&](const Field& item) {
    if (error_) return;
    try {
      std::string_view(list) == "rows" ? add_row(item) : add_location(item);
    } catch (const Error& error) {
      error_ = error;
    }
  });
}

void ProfileLists::add_location(const Field& location) {
  const auto line = location.find("line");
  frames_.push_back({.function = location["function"].text(),
                     .file = location["file"].text(),
                     .kernel = location["kernel"].flag(),
                     .source = location.optional_text("source").value_or(""),
                     .line = line ? static_cast<uint32_t>(line->count(UINT32_MAX)) : 0});
}

uint32_t ProfileLists::number_of(uint64_t location, const Field& name, size_t position) {
  const std::string_view text = name.unescaped_text();
  const size_t hash = std::hash<std::string_view>()(text) + location;
  for (auto [known, end] = mentions_by_hash_.equal_range(hash); known != end; ++known) {
    const Mention& mention = mentions_[known->second];
    if (mention.location == location && mention.name == text) return known->second;
  }
  mentions_.push_back({location, std::string(text), rows_.size(), position});
  return mentions_by_hash_.emplace(hash, mentions_.size() - 1)->second;
}

void ProfileLists::read_key(const Field& row, model::Stack& stack) {
  std::vector<std::string> names;
  if (const auto key = row.find("key")) {
    for (const auto& [name, value] : key->members()) {
      names.push_back(name);
      stack.key.push_back(value.is_text() ? value.text() : std::to_string(value.integer()));
    }
  }
  if (key_names_.empty() || key_names_.rbegin()->second != names)
    key_names_[rows_.size()] = std::move(names);
}

void ProfileLists::add_row(const Field& row) {
  model::StackRow result{
      .stack = {.comm = row["comm"].text(), .truncated = row.optional_flag("truncated")},
      .amount = {.count = row["count"].count(), .weight = row["weight"].count()}};
  const auto names = row["frames"].items();
  const auto indices = row.optional_items("locations");
  result.stack.frames.reserve(names.size());
  for (size_t i = 0; i < names.size(); ++i) {
    const uint64_t location =
        indices.size() == names.size() ? indices[i].count(kNoLocation - 1) : kNoLocation;
    result.stack.frames.push_back(number_of(location, names[i], i));
  }
  if (const auto offsets = row.find("offsets")) {
    result.offsets = {(*offsets)["first"].count(), (*offsets)["last"].count()};
  }
  read_key(row, result.stack);
  rows_.push_back(std::move(result));
}

std::vector<std::string> ProfileLists::first_key_names() const {
  for (const auto& [row, names] : key_names_) {
    if (!names.empty()) return names;
  }
  return {};
}

// The names in "frames" win over the locations', for those who tidy them with a script.
uint32_t ProfileLists::frame_for(Mention& mention, size_t locations) {
  auto name = escape_controls(std::exchange(mention.name, {}));
  if (mention.location != kNoLocation) {
    if (mention.location >= locations) {
      throw damaged(fmt::format(R"(rows[{}].locations[{}] is past the end of "locations")",
                                mention.row, mention.position));
    }
    if (frames_[mention.location].function == name) return static_cast<uint32_t>(mention.location);
  }
  frames_.push_back({.function = std::move(name)});
  return static_cast<uint32_t>(frames_.size() - 1);
}

void ProfileLists::fill(model::Profile& profile) && {
  if (error_) throw Error(*error_);
  std::vector<uint32_t> frame_of;
  frame_of.reserve(mentions_.size());
  const size_t locations = frames_.size();
  for (auto& mention : mentions_) frame_of.push_back(frame_for(mention, locations));
  for (size_t i = 0; i < rows_.size(); ++i) {
    model::Stack& stack = rows_[i].stack;
    for (uint32_t& index : stack.frames) index = frame_of[index];
    const auto& names = std::prev(key_names_.upper_bound(i))->second;
    auto values = std::exchange(stack.key, {});
    for (const auto& key : profile.keys) {
      const auto found = std::ranges::find(names, key);
      if (found == names.end()) throw damaged(fmt::format(R"(rows[{}].key has no "{}")", i, key));
      stack.key.push_back(std::move(values[found - names.begin()]));
    }
  }
  profile.frames = std::move(frames_);
  profile.rows = std::move(rows_);
}

}  // namespace readlat::saved
