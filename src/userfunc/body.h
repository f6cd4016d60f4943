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

/// How to probe one entry. The texts are clauses about the function.
struct BodyPlan {
  /// If not empty, there is no body.
  std::string refusal;
  std::string remedy;
  /// All but its file.
  Body body;
  /// Why the kernel's return probe could do harm, whichever way was chosen.
  std::string danger;
  /// What the user should be told about the way that was chosen.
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
  std::vector<ReturnPoint> return_points(const Entry& entry, const Exits& exits);
  std::vector<uint64_t> cold_parts(const Entry& entry) const;
  bool is_called(const Entry& entry);

  Code& code_;
  CallGraph& graph_;
  const Hazards& hazards_;
  Returns returns_;
  std::multimap<std::string_view, uint64_t> cold_;
  Imports imports_;
  /// Scanned for the first function that needs them.
  std::optional<Branches> branches_;
};

}  // namespace readlat::userfunc
