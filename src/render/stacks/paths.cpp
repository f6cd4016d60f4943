#include "render/stacks/paths.h"

#include <map>

namespace readlat::render {

std::vector<std::string> roots_of(const model::Profile& profile, const model::Stack& stack) {
  std::vector<std::string> roots;
  for (size_t i = 0; i < profile.keys.size(); ++i) {
    if (profile.keys[i] != "comm") roots.push_back(profile.keys[i] + "=" + stack.key[i]);
  }
  if (!profile.explained_calls || !stack.comm.empty()) roots.push_back(visible_comm(stack.comm));
  if (stack.truncated) roots.emplace_back(model::kTruncatedFrame);
  return roots;
}

std::string visible_comm(const std::string& comm) {
  return comm.find_first_not_of(' ') == std::string::npos ? '"' + comm + '"' : comm;
}

StackPaths::StackPaths(const model::Profile& profile) {
  std::map<std::string, uint32_t> numbers;
  std::vector<const uint32_t*> of_frame;
  of_frame.reserve(profile.frames.size());
  for (const auto& frame : profile.frames) of_frame.push_back(&numbers[model::frame_label(frame)]);
  for (const auto& row : profile.rows) {
    for (const auto& root : roots_of(profile, row.stack)) numbers[root];
  }
  for (auto& [label, number] : numbers) {
    number = static_cast<uint32_t>(labels.size());
    labels.push_back(label);
  }

  std::map<std::vector<uint32_t>, model::Amount> sums;
  for (const auto& row : profile.rows) {
    const auto roots = roots_of(profile, row.stack);
    const auto& frames = row.stack.frames;
    std::vector<uint32_t> path;
    path.reserve(roots.size() + frames.size());
    for (const auto& root : roots) path.push_back(numbers.at(root));
    for (auto index = frames.rbegin(); index != frames.rend(); ++index)
      path.push_back(*of_frame[*index]);
    sums[std::move(path)] += row.amount;
  }
  while (!sums.empty()) {
    auto node = sums.extract(sums.begin());
    paths.push_back({std::move(node.key()), node.mapped()});
  }
}

}  // namespace readlat::render
