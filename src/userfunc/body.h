#pragma once

#include <string>
#include <vector>

#include "userfunc/branches.h"
#include "userfunc/code.h"
#include "userfunc/exits.h"
#include "userfunc/hazards.h"
#include "userfunc/imports.h"
#include "userfunc/reach.h"
#include "userfunc/resolve.h"

namespace readlat::userfunc {

/// Where a function starts.
struct Entry {
  uint64_t address = 0;
  std::string_view symbol;
  /// An IFUNC's implementation. These are assembly, and jump into the middle of one another.
  bool implementation = false;
};

/// How to probe one entry. Each text is a clause for a message, like "it is jumped to, not called".
struct BodyPlan {
  /// Why the function cannot be traced. If this is set, `body` is empty.
  std::string refusal;
  std::string remedy;
  /// The probes. The caller fills in `body.file`.
  Body body;
  /// Why a uretprobe could harm the program. It is set even if no uretprobe is used.
  std::string danger;
  /// What the user should be told about how returns are probed.
  std::vector<std::string> notices;
  bool switches = false;
};

/// Chooses the probes for the functions of one file.
class BodyPlanner {
 public:
  /// All must outlive this.
  BodyPlanner(Code& code, CallGraph& graph, const Hazards& hazards, Returns returns);

  BodyPlan plan(const Entry& entry);

 private:
  BodyPlan choose_probes(const Entry& entry);
  void choose_way(const Entry& entry, const Exits& exits, bool only_leaves, BodyPlan& plan);
  void move_entry(const Piece& piece, const Instruction& first, const Exits& exits, Body& body);
  std::vector<ReturnPoint> return_points(const Entry& entry, const Exits& exits);
  std::vector<uint64_t> cold_parts(const Entry& entry) const;
  bool is_called(const Entry& entry);
  const Branches& branches();

  Code& code_;
  CallGraph& graph_;
  const Hazards& hazards_;
  Returns returns_;
  std::multimap<std::string_view, uint64_t> cold_;
  Imports imports_;
  /// The file is scanned for its branches when a function first needs them.
  std::optional<Branches> branches_;
};

}  // namespace readlat::userfunc
