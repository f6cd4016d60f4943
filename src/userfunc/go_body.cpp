#include "userfunc/go_body.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/bytes.h"
#include "base/escape.h"
#include "userfunc/boundaries.h"
#include "userfunc/go_names.h"

namespace readlat::userfunc {
namespace {

using symbols::GoFunction;
using symbols::GoTable;

constexpr auto kTraceGoCaller = "Trace the Go function that calls it.";

/// Go makes a tail call with a `ret` to another register than the link register. And a constant
/// that an instruction loads from nearby could be taken for a return or a jump.
void correct_arm64(const symbols::ElfImage& image, Piece& piece) {
  constexpr uint32_t kPlainReturn = 0xd65f03c0;
  const auto bytes = image.read(piece.range.start, piece.range.end - piece.range.start);
  if (bytes.size() != piece.range.end - piece.range.start) return piece.instructions.clear();
  std::set<uint64_t> literals;
  for (Instruction& one : piece.instructions) {
    const auto word = load_unaligned<uint32_t>(bytes, one.address - piece.range.start);
    if (literals.contains(one.address)) {
      one = {.address = one.address, .size = one.size, .flow = Flow::kTrap, .probeable = false};
    } else if (one.flow == Flow::kReturn && word != kPlainReturn) {
      one.flow = Flow::kJump;
      one.origin = Origin::kPlain;
    } else if ((word & 0x3b000000) == 0x18000000) {  // ldr (literal)
      const int64_t distance = int64_t{static_cast<int32_t>(word << 8) >> 13} * 4;
      const bool is_signed_word = word >> 24 == 0x98;
      const unsigned size = is_signed_word ? 4 : 4U << (word >> 30);
      for (unsigned at = 0; at < size; at += 4) literals.insert(one.address + distance + at);
    }
  }
}

BodyPlan go_refusal(std::string refusal, std::string remedy = kTraceGoCaller) {
  return {.refusal = std::move(refusal), .remedy = std::move(remedy)};
}

class GoBodyPlanner {
 public:
  GoBodyPlanner(Code& code, const GoFunction& function)
      : code_(code), function_(function), go_(decode_go(code, function)) {
    find_switches(code, go_.piece);
  }

  BodyPlan plan(Returns returns) const {
    if (!go_.doubt.empty()) return go_refusal(go_.doubt);
    const Instruction* past = past_stack_check();
    const Instruction* entry = returns == Returns::kNone ? past : find_entry();
    if (past == nullptr || entry == nullptr || !entry->probeable || !has_no_frame(*entry))
      return go_refusal("the kernel cannot probe its first instruction");
    if (go_.piece.cases.lower_bound(entry->end()) != go_.piece.cases.begin()) return loops_back();
    BodyPlan plan{.body = {.entry = offset_of(*entry), .past_restarts = offset_of(*past)}};
    for (const Instruction& one : go_.piece.instructions) {
      if (!one.is_jump_or_branch() || one.target < function_.address || one.target > entry->address)
        continue;
      if (!is_restart(one) || !one.probeable) return loops_back();
      plan.body.restarts.push_back(offset_of(one));
    }
    return returns == Returns::kNone ? plan : with_returns(std::move(plan));
  }

 private:
  BodyPlan with_returns(BodyPlan plan) const {
    for (const Instruction& one : go_.piece.instructions) {
      if (is_tail_call(one)) return jumps_away(one);
      if (one.flow != Flow::kReturn) continue;
      if (!one.probeable || !has_no_frame(one))
        return go_refusal(cannot_decode(one.address) + " with certainty: it seems to return");
      plan.body.returns.push_back({.offset = offset_of(one)});
    }
    if (plan.body.returns.empty())
      plan.notices.emplace_back("there is no return, so calls are counted but not timed");
    return plan;
  }

  uint64_t offset_of(const Instruction& one) const {
    return code_.file().image().offset_of(one.address).value();
  }

  bool has_no_frame(const Instruction& one) const {
    return GoTable::value_at(go_.frame_sizes, one.address) == 0;
  }

  /// An indirect jump is a switch if it takes its target from a table.
  bool is_tail_call(const Instruction& one) const {
    if (!one.is_jump_or_branch()) return false;
    if (one.target != 0) return !go_.piece.range.contains(one.target);
    return one.origin == Origin::kPlain && has_no_frame(one);
  }

  /// The jump that ends the code from `start`, if that code does nothing but ask for more stack.
  /// It saves the arguments, calls runtime.morestack, and loads them again.
  const Instruction* restart_from(uint64_t start) const {
    bool has_asked = false;
    const Instruction* one = go_.piece.at(start);
    for (; one != nullptr && has_no_frame(*one); one = go_.piece.at(one->end())) {
      if (one->flow == Flow::kJump) return has_asked ? one : nullptr;
      if (one->flow == Flow::kNext || one->flow == Flow::kPadding) continue;
      const auto* callee = code_.file().symbols().at(one->target);
      has_asked = one->flow == Flow::kCall && callee != nullptr &&
                  callee->name.starts_with("runtime.morestack");
      if (!has_asked) break;
    }
    return nullptr;
  }

  /// The first branch of the stack check, or null. What comes before it changes only scratch
  /// registers.
  const Instruction* stack_check() const {
    const auto& all = go_.piece.instructions;
    const auto first = std::ranges::find_if(all, [](const Instruction& one) {
      return one.flow != Flow::kNext && one.flow != Flow::kPadding;
    });
    const bool is_check = first != all.end() && first->flow == Flow::kBranch &&
                          has_no_frame(*first) && restart_from(first->target) != nullptr;
    return is_check ? &*first : nullptr;
  }

  bool is_restart(const Instruction& jump) const {
    const Instruction* check = stack_check();
    return check != nullptr && restart_from(check->target) == &jump;
  }

  /// On x86-64 the kernel emulates the check's branch, which costs less than a step.
  const Instruction* find_entry() const {
    const Instruction* check = code_.is_x86() ? stack_check() : nullptr;
    return check != nullptr ? check : first_unrepeated(function_.address);
  }

  /// The check of a large frame has two branches.
  const Instruction* past_stack_check() const {
    const Instruction* check = stack_check();
    uint64_t past = function_.address;
    for (const Instruction* one = check; one != nullptr && has_no_frame(*one);
         one = go_.piece.at(one->end())) {
      if (one->flow == Flow::kBranch && one->target == check->target) past = one->end();
    }
    return first_unrepeated(past);
  }

  const Instruction* first_unrepeated(uint64_t start) const {
    const Instruction* one = go_.piece.at(start);
    while (one != nullptr && one->flow == Flow::kPadding) one = go_.piece.at(one->end());
    // Preemption can make such a run's first instructions run twice, but not its last. They only
    // prepare a scratch register for it.
    for (const auto& run : code_.file().go_table()->restartable_runs(function_)) {
      while (one != nullptr && one->address >= run.start && one->end() < run.end)
        one = go_.piece.at(one->end());
    }
    return one;
  }

  static BodyPlan loops_back() {
    return go_refusal(
        "it loops back to its first instruction, so each round would count as a call");
  }

  BodyPlan jumps_away(const Instruction& jump) const {
    const GoFunction* target = code_.file().go_table()->at(jump.target);
    return go_refusal("it only passes its calls on, with a jump",
                      target != nullptr
                          ? fmt::format("Trace {}.", escape_name(go_written_name(target->name)))
                          : "Trace the method that it leads to.");
  }

  Code& code_;
  const GoFunction& function_;
  GoCode go_;
};

}  // namespace

GoCode decode_go(Code& code, const GoFunction& function) {
  GoCode go{.frame_sizes = code.file().go_table()->frame_sizes(function)};
  if (go.frame_sizes.empty()) return {.doubt = "the Go function table is damaged there"};
  go.piece = code.disassemble({function.address, go.frame_sizes.back().end});
  if (!code.is_x86()) correct_arm64(code.file().image(), go.piece);
  const auto& all = go.piece.instructions;
  if (!go.piece.complete()) {
    go.doubt = cannot_decode(all.empty() ? function.address : all.back().end());
    return go;
  }
  go.doubt = Boundaries(code, go.piece).doubt();
  for (const auto& stretch : go.frame_sizes) {
    if (go.piece.at(stretch.start) != nullptr) continue;
    go.doubt = cannot_decode(stretch.start) +
               " with certainty: the frame's size changes there, inside an instruction";
  }
  return go;
}

BodyPlan plan_go_body(Code& code, const GoFunction& function, Returns returns) {
  switch (oddity_of(function)) {
    case GoOddity::kAssembly:
      return go_refusal("it is written in assembly, which need not keep track of its goroutine");
    case GoOddity::kAbiWrapper:
      return go_refusal("it is a wrapper between Go and assembly, or part of the runtime's glue");
    case GoOddity::kCgoStub:
      return go_refusal("it is a stub of cgo's, which is called as assembly is",
                        "Trace the C function, or the Go function that calls it.");
    case GoOddity::kNone:
      break;
  }
  return GoBodyPlanner(code, function).plan(returns);
}

}  // namespace readlat::userfunc
