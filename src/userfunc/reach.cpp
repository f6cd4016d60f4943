#include "userfunc/reach.h"

#include <algorithm>

#include "userfunc/known.h"

namespace readlat::userfunc {
namespace {

/// A function that reaches more counts as open. This bounds the time that readlat takes to start.
constexpr size_t kMaxCallees = 200;

}  // namespace

void Reach::add(const Reach& other) {
  indirect |= other.indirect;
  imports.insert(other.imports.begin(), other.imports.end());
  blocks |= other.blocks;
  switches |= other.switches;
}

CallGraph::CallGraph(Code& code) : code_(code) {
  if (!is_runtime_file(code.file().path())) return;
  // These functions are known by name, since malloc's error path calls through pointers.
  for (const auto& symbol : code.file().symbols().functions()) {
    if (is_self_contained(symbol.name)) self_contained_.insert(symbol.address);
  }
}

CallGraph::Node CallGraph::summarize(const Piece& piece) const {
  Node node;
  node.own.indirect = !piece.complete();
  node.own.switches = std::ranges::any_of(piece.instructions, &Instruction::replaces_stack);
  for (const auto& one : piece.instructions) {
    node.own.blocks |= one.flow == Flow::kSystemCall;
    node.branches |= one.flow == Flow::kBranch || one.flow == Flow::kSwitch;
    if (one.flow != Flow::kCall && !one.is_jump_or_branch()) continue;
    if (one.import.empty() && one.target != 0) {
      if (!piece.range.contains(one.target)) node.callees.insert(one.target);
    } else if (one.import.empty()) {
      node.own.indirect = true;
    } else if (is_cancellation_point(one.import)) {
      node.own.blocks = true;
    } else if (!is_self_contained(one.import)) {
      // Even a name that this file defines may be overridden by another.
      node.own.imports.insert(one.import);
      if (const auto local = code_.exported(one.import)) node.callees.insert(*local);
    }
  }
  return node;
}

const CallGraph::Node& CallGraph::node(uint64_t address) {
  const auto [place, is_new] = nodes_.try_emplace(address);
  if (is_new && !self_contained_.contains(address)) {
    const auto range = code_.range_at(address);
    place->second = range ? summarize(code_.decode(*range)) : Node{.own = {.indirect = true}};
  }
  return place->second;
}

Reach CallGraph::reach(uint64_t entry) {
  Reach reach;
  std::vector<uint64_t> queue{entry};
  std::set<uint64_t> seen{entry};
  for (size_t i = 0; i < std::min(queue.size(), kMaxCallees); ++i) {
    const Node& next = node(queue[i]);
    reach.add(next.own);
    for (const uint64_t callee : next.callees) {
      if (seen.insert(callee).second) queue.push_back(callee);
    }
  }
  reach.indirect |= queue.size() > kMaxCallees;
  return reach;
}

}  // namespace readlat::userfunc
