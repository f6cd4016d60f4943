#pragma once

#include <map>
#include <set>
#include <string_view>
#include <vector>

#include "userfunc/code.h"

namespace readlat::userfunc {

/// What may happen between a function's entry and its return.
struct Reach {
  /// It may run code that cannot be found: it calls through a pointer, or cannot be decoded.
  bool indirect = false;
  /// The functions that it calls through the loader, but for those that are known by name.
  std::set<std::string_view> imports;
  /// It may wait in the kernel, where its thread can be cancelled.
  bool blocks = false;
  bool switches = false;

  /// Whether it may run code that has not been read, which could do anything.
  bool is_open() const { return indirect || !imports.empty(); }
  void add(const Reach& other);
};

/// The call graph of one file. Each piece is decoded once, when first needed.
class CallGraph {
 public:
  struct Node {
    Reach own;
    /// The targets in this file of the calls and jumps that leave the piece.
    std::set<uint64_t> callees;
    bool branches = false;
  };

  explicit CallGraph(Code& code);

  const Node& node(uint64_t address);
  Reach reach(uint64_t entry);

 private:
  Node summarize(const Piece& piece) const;

  Code& code_;
  std::set<uint64_t> self_contained_;
  std::map<uint64_t, Node> nodes_;
};

}  // namespace readlat::userfunc
