#include "userfunc/body.h"

#include <elf.h>
#include <fmt/core.h>

#include <algorithm>

#include "userfunc/boundaries.h"
#include "userfunc/known.h"
#include "userfunc/loader.h"
#include "userfunc/match.h"

namespace readlat::userfunc {
namespace {

/// Of endbr64 and of bti.
constexpr size_t kLandingSize = 4;
constexpr auto kOverride =
    "If no exception, cancellation or stack switch can pass through it, use --returns trampoline.";
constexpr auto kNoFilter = " The process must have no seccomp filter either.";

/// The first instruction that can take the entry's probe and runs just once in each call.
const Instruction* entry_point(const Piece& piece, uint64_t entry, const Exits& exits) {
  const Instruction* one = piece.at(entry);
  const auto following = [&]() -> const Instruction* {
    const bool free = one->skippable && !exits.in_doubt && !exits.jump_targets.contains(one->end());
    return free ? piece.at(one->end()) : nullptr;
  };
  // The kernel steps over an endbr64 with a second trap, but emulates the push that often follows.
  if (one != nullptr && one->flow == Flow::kLanding && one->size == kLandingSize) {
    const Instruction* next = following();
    if (next != nullptr && next->probeable && !exits.points.contains(next->address)) return next;
  }
  while (one != nullptr && !one->probeable) one = following();
  return one;
}

bool uses_return_address(const Entry& entry, const Exits& exits) {
  return exits.reads_return_address || needs_return_address(entry.symbol) ||
         std::ranges::any_of(exits.foreign, needs_return_address);
}

/// What is known to break if the return address is swapped.
std::string danger_of(const Entry& entry, const Exits& exits, const Reach& reach,
                      const Hazards& hazards) {
  if (!hazards.seccomp.empty()) return hazards.seccomp;
  if (uses_return_address(entry, exits)) return "the return address is used";
  if (reach.switches) return "the code switches stacks";
  if (reach.is_open() && !hazards.unwinding.empty()) return hazards.unwinding;
  if (!reach.is_open() && !reach.blocks) return "";
  for (const auto* evidence : {&hazards.switching, &hazards.cancelling, &hazards.unseen}) {
    if (!evidence->empty()) return *evidence;
  }
  return "";
}

BodyPlan refused(std::string refusal, std::string remedy = {}) {
  return {.refusal = std::move(refusal), .remedy = std::move(remedy)};
}

}  // namespace

BodyPlanner::BodyPlanner(Code& code, CallGraph& graph, const Hazards& hazards, Returns returns)
    : code_(code), graph_(graph), hazards_(hazards), returns_(returns), imports_(hazards) {
  for (const auto& symbol : code.file().symbols().functions()) {
    const size_t suffix = symbol.name.find(".cold");
    if (suffix != symbol.name.npos) cold_.emplace(symbol.name.substr(0, suffix), symbol.address);
  }
}

std::vector<uint64_t> BodyPlanner::cold_parts(const Entry& entry) const {
  // Static functions may share a name. Then their parts are found by the jumps to them.
  if (cold_.count(entry.symbol) != 1) return {};
  return {cold_.find(entry.symbol)->second};
}

/// False where there is no return address on top of the stack, so that none may be swapped.
bool BodyPlanner::is_called(const Entry& entry) {
  const auto stack = code_.frames().entry_stack(entry.address);
  return entry.symbol != "_start" && (!stack || stack->is_current()) &&
         parse_symbol(entry.symbol).variant != Variant::kCold;
}

BodyPlan BodyPlanner::plan(const Entry& entry) {
  BodyPlan plan = choose_probes(entry);
  if (!plan.refusal.empty() || returns_ == Returns::kNone) return plan;
  const auto& returns = plan.body.returns;
  const auto has = [&](ReturnPoint::Kind kind) {
    return std::ranges::count(returns, kind, &ReturnPoint::kind) > 0;
  };
  if (has(ReturnPoint::Kind::kJumpAway)) {
    plan.notices.push_back(fmt::format(
        "a call that ends by jumping to another library, or through a pointer, is counted as "
        "lost{}",
        has(ReturnPoint::Kind::kAfterCall) ? " unless it is seen to return to a caller in this file"
                                           : ""));
  }
  if (!plan.body.trampoline && returns.empty()) {
    plan.notices.emplace_back("there is no return, so calls are counted but not timed");
  } else if (returns_ == Returns::kTrampoline && !plan.danger.empty()) {
    plan.notices.push_back("--returns trampoline may crash the program, since " + plan.danger);
  } else if (returns_ == Returns::kAuto && !plan.body.trampoline) {
    plan.notices.push_back("probing return instructions, which is safe but slower, since " +
                           plan.danger);
  }
  return plan;
}

BodyPlan BodyPlanner::choose_probes(const Entry& entry) {
  const auto& image = code_.file().image();
  const auto range = code_.range_at(entry.address);
  if (!range || !image.offset_of(entry.address)) return refused("the file does not hold its code");
  if (!is_called(entry)) return refused("it is jumped to, not called");

  const bool hand_written = entry.implementation || needs_return_address(entry.symbol);
  const Exits exits = find_exits(code_, entry.address, cold_parts(entry), hand_written);
  const Piece piece = code_.decode(*range);
  const Instruction* first = entry_point(piece, entry.address, exits);
  if (exits.in_doubt && (first == nullptr || first->address != range->start)) {
    return refused(exits.problem);
  }
  if (first == nullptr) return refused("the kernel cannot probe its first instruction");
  if (exits.jump_targets.contains(entry.address)) {
    return refused("it loops back to its first instruction, so each round would count as a call",
                   "Trace its caller.");
  }

  BodyPlan plan{.body = {.entry = *image.offset_of(first->address)}};
  const bool entry_only = returns_ == Returns::kNone;
  if (!entry_only) choose_way(entry, exits, exits.points.contains(first->address), plan);
  // Hand-written functions run on into one another.
  if (!hand_written && exits.problem.empty()) move_entry(piece, *first, exits, plan.body);
  if (plan.body.trampoline || entry_only) return plan;
  if (!exits.problem.empty()) {
    const auto why = returns_ == Returns::kAuto
                         ? fmt::format(", and a return probe is unsafe since {}", plan.danger)
                         : "";
    return refused(exits.problem + why,
                   std::string(kOverride) + (hazards_.seccomp.empty() ? "" : kNoFilter));
  }
  plan.body.returns = return_points(entry, exits);
  return plan;
}

const Branches& BodyPlanner::branches() {
  if (!branches_) branches_.emplace(code_);
  return *branches_;
}

/// Moves the entry's probe on to an instruction that the kernel emulates, which takes a third of
/// the time. Every call has to get there, once, at once, and with its arguments intact. The
/// instructions that the probe passes are not in the call's time.
void BodyPlanner::move_entry(const Piece& piece, const Instruction& first, const Exits& exits,
                             Body& body) {
  constexpr size_t kMaxSkipped = 8;
  std::set<uint64_t> passed;
  unsigned pushed = 0;
  const Instruction* one = &first;
  while (one != nullptr && one->harmless && !one->emulated && passed.size() < kMaxSkipped) {
    pushed += one->grows_stack;
    passed.insert(one->end());
    one = piece.at(one->end());
  }
  if (passed.empty() || one == nullptr || !one->emulated || !one->probeable) return;
  // The kernel's return probe takes the top of the stack for the return address.
  if (pushed > (body.trampoline ? 0 : UINT16_MAX)) return;
  if (exits.points.contains(one->address) || exits.handovers.contains(one->address)) return;
  const Boundaries boundaries(code_, piece);
  if (one->flow == Flow::kNext && !boundaries.fits_push(*one)) return;
  const auto is_way_in = [&](uint64_t address) { return boundaries.may_be_jumped_to(address); };
  if (std::ranges::any_of(passed, is_way_in) || !branches().to(passed).empty()) return;
  body.entry = *code_.file().image().offset_of(one->address);
  body.pushed = pushed;
}

/// Decides whether to use the trampoline. `only_leaves`: the first instruction is also the last.
void BodyPlanner::choose_way(const Entry& entry, const Exits& exits, bool only_leaves,
                             BodyPlan& plan) {
  Reach reach = graph_.reach(entry.address);
  reach.indirect |= exits.in_doubt;
  plan.switches = reach.switches;
  plan.danger = danger_of(entry, exits, reach, hazards_);
  if (!plan.danger.empty() && !exits.foreign.empty() && returns_ != Returns::kInstructions) {
    // Only the trampoline sees every end of such a function, so the other files are worth reading.
    plan.danger = danger_of(entry, exits, imports_.follow(reach), hazards_);
  }
  if (plan.danger.empty() && exits.problem.empty() && exits.jumps_away.empty() && !only_leaves) {
    // These harm only through a signal handler, which is too rare to give up true times for.
    plan.danger = hazards_.switching.empty() ? hazards_.signal_stack : hazards_.switching;
    if (exits.points.empty()) plan.danger = "there is no return";
  }
  const bool chosen = returns_ == Returns::kAuto && plan.danger.empty();
  plan.body.trampoline = chosen || returns_ == Returns::kTrampoline;
  plan.body.unsafe_elsewhere =
      chosen && (reach.is_open() || reach.blocks) && !is_program(code_.file().image());
}

std::vector<ReturnPoint> BodyPlanner::return_points(const Entry& entry, const Exits& exits) {
  using Kind = ReturnPoint::Kind;
  std::vector<ReturnPoint> points;
  const auto add = [&](uint64_t address, bool shared, Kind kind) {
    const bool in_caller = kind == Kind::kAfterCall;
    points.push_back({.offset = code_.file().image().offset_of(address).value(),
                      .shared = shared,
                      .kind = kind,
                      .arrives = !in_caller && exits.arrivals.contains(address),
                      .hands_over = !in_caller && exits.handovers.contains(address)});
  };
  for (const auto& [address, shared] : exits.points) {
    add(address, shared || entry.implementation,
        exits.jumps_away.contains(address) ? Kind::kJumpAway : Kind::kReturn);
  }
  std::set<uint64_t> passes = exits.arrivals;
  passes.insert(exits.handovers.begin(), exits.handovers.end());
  for (const uint64_t address : passes) {
    if (!exits.points.empty() && !exits.points.contains(address)) add(address, true, Kind::kPass);
  }
  // A function that uses its return address may come back twice, as setjmp does.
  if (exits.jumps_away.empty() || uses_return_address(entry, exits)) return points;
  for (const uint64_t place : find_return_places(code_, branches(), entry.address)) {
    add(place, true, Kind::kAfterCall);
  }
  return points;
}

}  // namespace readlat::userfunc
