#include <algorithm>
#include <cmath>

#include "model/compare/causes.h"
#include "model/compare/names.h"
#include "model/explain/frame_names.h"
#include "model/explain/tree.h"

// Each Cause has a tree that holds the time of both runs. The search goes down it for as long as
// the callees that clearly changed account for their caller's change.
namespace readlat::model {
namespace {

/// A cause with a smaller share of the whole change is not worth a line.
constexpr double kLeastShareOfChange = 0.05;
/// A run that has at most this share of a time as good as lacks it.
constexpr double kNegligibleShare = 0.05;
/// A new function's callee is named too if it has this share of the function's change.
constexpr double kSoleCalleeShare = 0.85;
constexpr size_t kMaxTimeCauses = 6;

struct BranchSums {
  double ns = 0;
  double squares = 0;
  double samples = 0;
  std::vector<const Piece*> waits;

  void add(const BranchSums& more) {
    ns += more.ns;
    squares += more.squares;
    samples += more.samples;
    waits.insert(waits.end(), more.waits.begin(), more.waits.end());
  }
};

struct Branch {
  Step step;
  Sides<BranchSums> sums;
  std::vector<Branch> children;

  size_t greater_side() const { return sums[kAfter].ns > sums[kBefore].ns ? kAfter : kBefore; }

  Branch& child(const Step& wanted) {
    const auto found = std::ranges::find(children, wanted, &Branch::step);
    return found == children.end() ? children.emplace_back(Branch{wanted}) : *found;
  }

  void merge(const Branch& other) {
    for (const size_t side : kSides) sums[side].add(other.sums[side]);
    for (const Branch& callee : other.children) child(callee.step).merge(callee);
  }
};

bool is_programs_own(const Step& step) {
  return step.kind == NodeKind::kUser && !program_function({&step.name, 1}).empty();
}

/// Where a piece goes in its tree. Wakers, holders and addresses are no part of that, so a wait
/// pairs with its like in another process.
Steps branch_of(const Piece& piece, bool target_is_user_code) {
  Steps steps = piece.steps;
  const auto in_kernel = std::ranges::find(steps, NodeKind::kKernel, &Step::kind);
  if (!piece.wait) {
    if (target_is_user_code && in_kernel != steps.end()) steps.erase(in_kernel + 1, steps.end());
    steps.push_back({kOnCpuLeaf, NodeKind::kOnCpu});
    return steps;
  }
  const Wait& wait = *piece.wait;
  if (piece.cause == Cause::kRunqueue)
    return {{wait.waker.kind + ' ' + without_numbers(wait.waker.name), NodeKind::kRunqueue}};
  if (wait.lock) return {{"lock " + *wait.lock, NodeKind::kBlocked}};
  steps.erase(in_kernel, steps.end());
  if (steps.empty()) return {{site_of(wait), NodeKind::kBlocked}};
  // The path ends in the library's function that the program called.
  const auto called =
      std::find_if(std::find_if(steps.rbegin(), steps.rend(), is_programs_own).base(), steps.end(),
                   [](const Step& step) { return step.is_named(); });
  if (called != steps.end()) steps.erase(called + 1, steps.end());
  return steps;
}

/// Whether only one run has the frame, and the other has most of its time directly in the caller.
bool is_inlined(const Branch& frame, const Branch& caller) {
  const size_t has = frame.greater_side();
  if (!is_frame(frame.step.kind) || frame.sums[1 - has].ns > 0) return false;
  double moved = 0;
  for (const Branch& callee : frame.children) {
    const auto twin = std::ranges::find(caller.children, callee.step, &Branch::step);
    if (twin == caller.children.end()) continue;
    moved += std::clamp(twin->sums[1 - has].ns - twin->sums[has].ns, 0.0, callee.sums[has].ns);
  }
  return moved > frame.sums[has].ns / 2;
}

/// A function that one build has inlined would read as one cause that is new and one that is gone.
void undo_inlining(Branch& caller) {
  for (size_t i = 0; i < caller.children.size();) {
    if (!is_inlined(caller.children[i], caller)) {
      ++i;
      continue;
    }
    const Branch frame = std::move(caller.children[i]);
    caller.children.erase(caller.children.begin() + static_cast<ptrdiff_t>(i));
    for (const Branch& callee : frame.children) caller.child(callee.step).merge(callee);
  }
  for (Branch& callee : caller.children) undo_inlining(callee);
}

struct RankedCause {
  TimeCause cause;
  /// How much of the whole change it accounts for. A cause that only took another's place has none.
  double credit = 0;
};

/// The search in the tree of one Cause.
class CauseSearch {
 public:
  CauseSearch(Cause cause, const Sides<CallTime>& times, const Target& target,
              const Evidence& evidence)
      : cause_(cause),
        evidence_(evidence),
        times_(times),
        whole_(times[kAfter].mean_ns - times[kBefore].mean_ns) {
    for (const size_t side : kSides) {
      for (const Piece& piece : times[side].pieces) {
        if (piece.cause == cause) add(piece, side, target.backend == "uprobe");
      }
      if (unplaced_[side] <= kNegligibleShare * root_.sums[side].ns) unplaced_[side] = 0;
    }
    undo_inlining(root_);
  }

  void collect(std::vector<RankedCause>& found) const {
    descend(root_, {}, std::abs(whole_), found);
  }

 private:
  void add(const Piece& piece, size_t side, bool target_is_user_code) {
    BranchSums sums{piece.ns, piece.squares, piece.is_placed ? piece.samples : 0};
    if (piece.wait) sums.waits.push_back(&piece);
    root_.sums[side].add(sums);
    if (!piece.is_placed) {
      unplaced_[side] += piece.ns;
      return;
    }
    Branch* branch = &root_;
    for (const Step& step : branch_of(piece, target_is_user_code)) {
      branch = &branch->child(step);
      branch->sums[side].add(sums);
    }
  }

  /// The time that may be in the branch, though the run could not place it.
  double doubt_in(const Branch& branch, size_t side) const {
    return times_[side].unknown_ns + (&branch == &root_ ? 0 : unplaced_[side]);
  }

  /// The change that is certain, with its sign.
  double change_in(const Branch& branch) const {
    const size_t more = branch.greater_side();
    const double least =
        branch.sums[more].ns - branch.sums[1 - more].ns - doubt_in(branch, 1 - more);
    return std::max(least, 0.0) * (more == kAfter ? 1 : -1);
  }

  /// Of the branch's mean: from how its time is spread over the calls, and from sampling.
  double variance_in(const Branch& branch, size_t side) const {
    const BranchSums& own = branch.sums[side];
    const BranchSums& all = root_.sums[side];
    const double calls = times_[side].calls;
    if (calls == 0) return 0;
    // That a few calls are alike says little of the next one.
    const double alike = calls >= kCallsNeededForMean ? own.ns * own.ns : 0;
    const double spread = std::max(own.squares / calls - alike, 0.0) / calls;
    if (&branch == &root_ || all.samples == 0) return spread;
    return spread + all.ns * all.ns * sampling_variance(branch, side);
  }

  double sampling_variance(const Branch& branch, size_t side) const {
    return variance_of_share(branch.sums[side].samples, root_.sums[side].samples);
  }

  /// Whether the processor's speed cannot account for the change of a time on the CPU.
  bool is_beyond_speed(const Branch& branch) const {
    const size_t more = branch.greater_side();
    if (std::abs(change_in(branch)) >= branch.sums[more].ns * (1 - 1 / kSpeedFactor)) return true;
    if (root_.sums[kBefore].samples == 0 || root_.sums[kAfter].samples == 0) return false;
    const auto share = [&](size_t side) {
      return branch.sums[side].samples / root_.sums[side].samples;
    };
    return share(more) - share(1 - more) >
           z_ * std::sqrt(sampling_variance(branch, kBefore) + sampling_variance(branch, kAfter));
  }

  bool may_be_machine(const Branch& branch) const {
    if (cause_ == Cause::kOnCpu) return !is_beyond_speed(branch);
    const auto is_quota = [](const Piece* piece) { return piece->wait->waker.kind == "quota"; };
    return cause_ != Cause::kBlocked &&
           std::ranges::none_of(branch.sums[branch.greater_side()].waits, is_quota);
  }

  bool is_clear(const Branch& branch) const {
    const BranchSums& more = branch.sums[branch.greater_side()];
    const double size = std::abs(change_in(branch));
    const bool is_sampled = cause_ == Cause::kOnCpu && &branch != &root_;
    return size > kLeastShareOfChange * std::abs(whole_) &&
           more.ns >= evidence_.least_factor * (more.ns - size) &&
           (!is_sampled || (more.samples >= kFewestSamples && is_beyond_speed(branch))) &&
           size > z_ * std::sqrt(variance_in(branch, kBefore) + variance_in(branch, kAfter));
  }

  /// Whether the callees say more about a clear change than the branch does.
  bool divides(const Branch& branch) const {
    const size_t more = branch.greater_side();
    const bool is_new_code = cause_ == Cause::kOnCpu && &branch != &root_ &&
                             branch.sums[1 - more].ns <= kNegligibleShare * branch.sums[more].ns;
    double covered = 0;
    for (const Branch& callee : branch.children) {
      if (!is_clear(callee) || callee.greater_side() != more) continue;
      const double share = change_in(callee) / change_in(branch);
      const bool is_all_of_it = callee.sums[more].ns >= kSoleCalleeShare * branch.sums[more].ns;
      if (callee.step.kind == NodeKind::kOnCpu && is_all_of_it && &branch != &root_) return false;
      const bool is_like_caller =
          branch.step.kind == NodeKind::kKernel || is_programs_own(callee.step);
      if (is_new_code && is_all_of_it && is_like_caller) return true;
      covered += share;
    }
    return !is_new_code && covered >= kMostOfChange;
  }

  TimeCause cause_at(const Branch& branch, const std::vector<std::string>& path) const {
    const size_t more = branch.greater_side();
    TimeCause cause{.kind = cause_, .path = path};
    cause.may_be_machine = may_be_machine(branch);
    cause.is_own_code = branch.step.kind == NodeKind::kOnCpu;
    cause.too_few_samples = cause_ == Cause::kOnCpu && root_.sums[more].samples == 0;
    for (const size_t side : kSides) {
      cause.ns[side] = branch.sums[side].ns;
      cause.waits[side].count = 1;
      for (const Piece* piece : branch.sums[side].waits)
        cause.waits[side].waits[*piece->wait] += whole_ns(std::ceil(piece->ns));
    }
    cause.ns[1 - more] += doubt_in(branch, 1 - more);
    cause.lesser_is_bound = doubt_in(branch, 1 - more) > 0;
    return cause;
  }

  void descend(const Branch& branch, std::vector<std::string> path, double credit,
               std::vector<RankedCause>& found) const {
    if (branch.sums[branch.greater_side()].ns <= kLeastShareOfChange * std::abs(whole_)) return;
    if (&branch != &root_ && is_frame(branch.step.kind)) {
      // Code without a name is worth a place only at the end of a path.
      if (!path.empty() && path.back().starts_with('[')) path.pop_back();
      path.push_back(branch.step.name);
    }
    credit = std::min(credit, whole_ > 0 ? change_in(branch) : -change_in(branch));
    const bool clear = is_clear(branch);
    if (clear && !divides(branch)) return found.push_back({cause_at(branch, path), credit});
    // It does not matter who had the CPU, if the wait for it is the same.
    if (!clear && cause_ == Cause::kRunqueue) return;
    for (const Branch& callee : branch.children) descend(callee, path, credit, found);
  }

  Cause cause_;
  Evidence evidence_;
  const Sides<CallTime>& times_;
  /// The change of the calls' mean.
  double whole_;
  double z_ = normal_bound(evidence_.risk);
  Branch root_;
  Sides<double> unplaced_{};
};

}  // namespace

std::vector<TimeCause> changed_causes(const Sides<CallTime>& times, const Target& target,
                                      const Evidence& evidence) {
  std::vector<RankedCause> found;
  for (const Cause cause : kCauses) CauseSearch(cause, times, target, evidence).collect(found);
  std::ranges::stable_sort(found, std::greater(), [](const RankedCause& it) {
    return std::pair(std::max(it.credit, 0.0), std::abs(it.cause.change()));
  });
  std::vector<TimeCause> causes;
  // Causes that only took each other's place do not explain a change.
  if (found.empty() || found.front().credit <= 0) return causes;
  for (auto& [cause, credit] : found) {
    if (causes.size() < kMaxTimeCauses) causes.push_back(std::move(cause));
  }
  return causes;
}

}  // namespace readlat::model
