#include "userfunc/go_runtime.h"

#include <algorithm>

#include "base/escape.h"
#include "base/strings.h"
#include "userfunc/branches.h"
#include "userfunc/go_body.h"

namespace readlat::userfunc {
namespace {

class GoRuntimeSearch {
 public:
  explicit GoRuntimeSearch(Code& code)
      : code_(code), table_(*code.file().go_table()), branches_(code) {}

  std::optional<GoRuntime> run() && {
    using enum GoEvent::Kind;
    if (!add_exits() || !add_ending()) return std::nullopt;
    for (const Call& call : calls_of("runtime.gogo")) {
      const bool recovers = call.caller == "runtime.recovery";
      (recovers ? runtime_.unwinding : runtime_.switches)
          .push_back({call.offset, recovers ? kRecover : kResume});
    }
    if (std::ranges::count(runtime_.unwinding, kRecover, &GoEvent::kind) == 0) return std::nullopt;
    require(kResume, "resumes");
    add_preemptions();
    require(kYield, "preempts");
    for (const Call& call : calls_of("runtime.mcall")) {
      // A goroutine keeps its thread while it recovers.
      if (!is_in(call, "runtime/panic.go"))
        runtime_.switches.push_back({call.offset, is_park(call) ? kPark : kYield});
    }
    require(kPark, "parks");
    // Wherever else a wait ends, the goroutine runs at once.
    for (const Call& call : calls_of("runtime.casgstatus", "runtime.ready runtime.injectglist"))
      runtime_.switches.push_back({call.offset, kWake});
    require(kWake, "wakes");
    if (!runtime_.no_switches_because.empty()) runtime_.switches.clear();
    return std::move(runtime_);
  }

 private:
  struct Call {
    std::string_view caller;
    uint64_t address;
    uint64_t offset;
  };

  const symbols::GoFunction* find(std::string_view name) const {
    const auto& all = table_.functions();
    const auto found = std::ranges::find_if(
        all, [&](const auto& one) { return one.name == name && !one.is_wrapper; });
    return found != all.end() ? &*found : nullptr;
  }

  /// `callers` has names with spaces between them. If it is empty, any function will do.
  std::vector<Call> calls_of(std::string_view name, std::string_view callers = {}) {
    const auto* callee = find(name);
    if (callee == nullptr) return {};
    std::vector<Call> calls;
    for (const auto& branch : branches_.to({callee->address})) {
      const auto* caller = table_.at(branch.address);
      if (!branch.is_call || caller == nullptr) continue;
      if (!callers.empty() && !is_one_of(caller->name, callers)) continue;
      const GoCode go = decode_go(code_, *caller);
      const Instruction* call = go.piece.at(branch.address);
      if (!go.doubt.empty()) {
        runtime_.no_switches_because = "in " + escape_name(caller->name) + ", " + go.doubt;
      } else if (call != nullptr && call->flow == Flow::kCall && call->target == callee->address) {
        calls.push_back(
            {caller->name, call->address, code_.file().image().offset_of(call->address).value()});
      }
    }
    return calls;
  }

  /// Goexit runs the deferred calls, and then calls goexit1, which may be inlined.
  bool add_exits() {
    for (const auto* name : {"runtime.goexit1", "runtime.mcall"}) {
      for (const Call& call : calls_of(name, "runtime.Goexit"))
        runtime_.unwinding.push_back({call.offset, GoEvent::Kind::kExit});
    }
    return !runtime_.unwinding.empty() || find("runtime.Goexit") == nullptr;
  }

  /// Releases that have coroutines end those too in gdestroy, which goexit0 calls.
  bool add_ending() {
    const auto* function = find("runtime.gdestroy");
    if (function == nullptr) function = find("runtime.goexit0");
    if (function == nullptr) return false;
    const BodyPlan plan = plan_go_body(code_, *function, Returns::kNone);
    runtime_.endings.push_back({plan.body.past_restarts, GoEvent::Kind::kEnd});
    return plan.refusal.empty();
  }

  /// A stack check that fails on purpose takes the goroutine off its thread without an mcall.
  void add_preemptions() {
    for (const auto* name : {"runtime.gopreempt_m", "runtime.goschedImpl", "runtime.preemptPark"}) {
      for (const Call& call : calls_of(name, "runtime.newstack"))
        runtime_.switches.push_back({call.offset, GoEvent::Kind::kYield});
    }
  }

  /// The switch between coroutines is small enough to be inlined, so it goes by its source file.
  bool is_park(const Call& call) const {
    return call.caller == "runtime.gopark" || is_in(call, "runtime/coro.go");
  }

  bool is_in(const Call& call, std::string_view file) const {
    const auto line = table_.source_line(call.address);
    return line && line->file.ends_with(file);
  }

  void require(GoEvent::Kind kind, const std::string& verb) {
    if (std::ranges::count(runtime_.switches, kind, &GoEvent::kind) == 0)
      runtime_.no_switches_because = "readlat cannot find where this Go " + verb + " a goroutine";
  }

  Code& code_;
  const symbols::GoTable& table_;
  Branches branches_;
  GoRuntime runtime_;
};

}  // namespace

std::optional<GoRuntime> find_go_runtime(Code& code) {
  return GoRuntimeSearch(code).run();
}

}  // namespace readlat::userfunc
