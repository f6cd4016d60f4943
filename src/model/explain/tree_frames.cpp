#include "model/explain/tree_frames.h"

#include <algorithm>
#include <set>
#include <string_view>

#include "base/name_patterns.h"
#include "model/explain/frame_names.h"
#include "model/profile/profile.h"

namespace readlat::model {
namespace {

/// Frames that all stacks share may still be the slow ones, if no typical call shows otherwise.
/// This many of them are then kept.
constexpr size_t kSharedFramesKept = 4;
/// A deeper path loses its middle. This bounds the recursion of all code that walks a tree.
constexpr size_t kDeepestPath = 100;

using Words = std::initializer_list<std::string_view>;

// clang-format off
const Words kCopySuffixes = {
    ".isra.", ".constprop.", ".part.", ".cold.", ".lto_priv.", ".llvm.", ".localalias.", ".avx2.",
    ".avx512f.", ".default.", ".abi0."};
const NamePatterns kSyscallWrappers = {
    "__x64_sys_*", "__arm64_sys_*", "__ia32_sys_*", "__ia32_compat_sys_*", "__arm64_compat_sys_*",
    "__se_sys_*", "__do_sys_*"};
/// The kernel's ways to take the CPU from a thread. What they call is not the thread's doing.
const NamePatterns kPreemptionEntries = {
    "asm_sysvec_*", "asm_common_interrupt*", "el1h_64_irq*", "irqentry_exit*", "exit_to_user_mode*",
    "syscall_exit_to_user_mode*", "do_notify_resume*"};
/// glibc's other names for a function.
const Words kAliasPrefixes = {"GI_", "libc_", "IO_"};
// clang-format on

/// What the spellings of a function have in common: no parameters, generic arguments, trait,
/// module or leading underscores. "<db::Bin<T> as db::Store>::get" is "db::Bin::get".
std::string function_key(const std::string& spelling) {
  const std::string whole = without_copy_suffix(spelling);
  std::string_view name = without_underscores(whole);
  for (const auto prefix : kAliasPrefixes) {
    if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
    name = without_underscores(name);
  }
  std::string key;
  int depth = 0;
  for (size_t at = name.starts_with('<') ? 1 : 0; at < name.size(); ++at) {
    const char letter = name[at];
    const auto rest = name.substr(at);
    // Go's receiver, as in "http.(*Server).Serve", is a part of the name.
    const bool opens = letter == '<' || letter == '[' || (letter == '(' && !key.ends_with('.'));
    if (opens || (depth == 0 && rest.starts_with(" as "))) {
      if (depth++ == 0 && key.ends_with("::")) key.resize(key.size() - 2);
    } else if (letter == '>' || letter == ']' || letter == ')') {
      depth = std::max(0, depth - 1);
      if (depth == 0 && rest.starts_with(") ")) break;  // "const" follows.
    } else if (depth == 0 && letter != ' ') {
      key += letter;
    }
  }
  return key;
}

/// The frame that a target has on a stack.
class TargetFrame {
 public:
  explicit TargetFrame(const Target& target)
      : is_span_(is_span(target)),
        is_syscall_(!is_span_ && target.backend == "tracepoint"),
        kind_(target.backend == "uprobe" ? NodeKind::kUser : NodeKind::kKernel),
        // What comes before a colon is a file or a module.
        key_(function_key(target.name.substr(target.name.find(':') + 1))) {}

  bool is_syscall() const { return is_syscall_; }
  bool is_in_kernel() const { return !is_span_ && kind_ == NodeKind::kKernel; }

  bool is(const Step& step) {
    if (is_span_ || step.kind != kind_) return false;
    if (is_syscall_) return fits_any(kSyscallWrappers, step.name);
    const auto [known, is_new] = answers_.try_emplace(step.name);
    if (is_new) known->second = step.is_named() && function_key(step.name) == key_;
    return known->second;
  }

 private:
  bool is_span_;
  bool is_syscall_;
  NodeKind kind_;
  std::string key_;
  std::map<std::string, bool> answers_;
};

void drop_outer(Steps& stack, size_t count) {
  stack.erase(stack.begin(), stack.begin() + static_cast<ptrdiff_t>(count));
}

/// Removes the target's outermost frame and its callers, which it adds to `callers`.
bool cut_at_frame(TargetFrame& frame, Steps& stack, std::set<Steps>& callers) {
  const auto is_target = [&frame](const Step& step) { return frame.is(step); };
  const auto found = std::ranges::find_if(stack, is_target);
  if (found == stack.end()) return false;
  if (found != stack.begin()) callers.emplace(stack.begin(), found);
  stack.erase(stack.begin(), std::find_if_not(found, stack.end(), is_target));
  return true;
}

/// After a tail call the target's frame is gone, but other stacks show who its callers are.
bool cut_after_callers(Steps& stack, const std::set<Steps>& callers) {
  for (Steps outer = stack; !outer.empty(); outer.pop_back()) {
    if (!callers.contains(outer)) continue;
    drop_outer(stack, outer.size());
    return true;
  }
  return false;
}

/// Stacks in which the target was not found.
struct Unplaced {
  std::vector<Steps*> stacks;
  bool has_typical = false;

  /// Removes the outer frames that they all share, except for the last, in which they part.
  void strip_shared() const {
    if (stacks.empty()) return;
    const Steps& first = *stacks.front();
    const auto is_like_first = [&](const Step& step) { return step.kind == first.front().kind; };
    auto end = std::ranges::find_if_not(first, is_like_first);
    bool part = false;
    for (const Steps* stack : stacks) {
      const auto shared_end = std::mismatch(first.begin(), end, stack->begin(), stack->end());
      part |= shared_end.first != end ||
              (shared_end.second != stack->end() && is_like_first(*shared_end.second));
      end = shared_end.first;
    }
    const auto shared = static_cast<size_t>(end - first.begin());
    const size_t kept = part && has_typical ? 1 : kSharedFramesKept;
    const ptrdiff_t from = first.front().name == kTruncatedFrame ? 1 : 0;
    const auto to = static_cast<ptrdiff_t>(shared - std::min(shared, kept));
    if (to <= from) return;
    for (Steps* stack : stacks) stack->erase(stack->begin() + from, stack->begin() + to);
  }
};

void join_repeats(Steps& stack) {
  for (Step& step : stack) step.name = name_in_tree(step.name);
  stack.erase(std::unique(stack.begin(), stack.end()), stack.end());
  if (stack.size() <= kDeepestPath) return;
  constexpr ptrdiff_t kHalf = kDeepestPath / 2;
  stack.erase(stack.begin() + kHalf, stack.end() - kHalf)->name = kTruncatedFrame;
}

}  // namespace

std::string without_copy_suffix(const std::string& name) {
  const size_t end = name.ends_with(']') ? std::min(name.rfind(" ["), name.size()) : name.size();
  const std::string dotted = name.substr(0, end) + '.';
  size_t stem = end;
  for (const auto suffix : kCopySuffixes) {
    const size_t at = dotted.find(suffix);
    if (at == std::string::npos) continue;
    // In Go's "main.part.Read" and "main.cold", the word is a name.
    const size_t next = at + suffix.size();
    const bool is_last = next == dotted.size();
    if (is_last ? !name.starts_with("main.") : dotted[next] >= '0' && dotted[next] <= '9')
      stem = std::min(stem, at);
  }
  return name.substr(0, stem) + name.substr(end);
}

std::string name_in_tree(const std::string& frame) {
  if (frame.empty() || frame.starts_with("0x")) return kUnknownFrame;
  const size_t offset = frame.rfind("+0x");
  if (offset == std::string::npos) return without_copy_suffix(frame);
  const auto file = frame.substr(0, offset);
  return file.starts_with('[') ? file : '[' + file + ']';
}

Steps steps_of(const Wait& wait) {
  Steps steps;
  const auto user = user_path(wait);
  for (auto frame = user.rbegin(); frame != user.rend(); ++frame) {
    if (!frame->starts_with("[uprobes")) steps.push_back({*frame, NodeKind::kUser});
  }
  const auto kernel = kernel_path(wait);
  if (std::ranges::any_of(kernel, runs_uprobe)) return steps;
  for (auto frame = kernel.rbegin(); frame != kernel.rend(); ++frame) {
    if (wait.activity == Activity::kRunqueue && fits_any(kPreemptionEntries, *frame)) break;
    steps.push_back({*frame, NodeKind::kKernel});
  }
  return steps;
}

void cut_below(const Target& target, std::vector<Steps>& stacks, size_t typical) {
  TargetFrame frame(target);
  std::set<Steps> callers;
  std::vector<size_t> without_frame;
  for (size_t i = 0; i < stacks.size(); ++i) {
    if (frame.is_in_kernel())
      std::erase_if(stacks[i], [](const Step& step) { return step.kind == NodeKind::kUser; });
    // With the kernel's entry gone, all that is left of a system call's stack is below it.
    if (!cut_at_frame(frame, stacks[i], callers) && !frame.is_syscall() && !stacks[i].empty())
      without_frame.push_back(i);
  }
  // Whole stacks, truncated ones, and those of each kind of thread begin with different frames.
  std::map<Step, Unplaced> by_root;
  for (const size_t i : without_frame) {
    if (cut_after_callers(stacks[i], callers)) continue;
    Unplaced& group = by_root[stacks[i].front()];
    group.stacks.push_back(&stacks[i]);
    group.has_typical |= i >= typical;
  }
  for (const auto& [root, group] : by_root) group.strip_shared();
  for (Steps& stack : stacks) join_repeats(stack);
}

}  // namespace readlat::model
