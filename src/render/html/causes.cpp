#include "render/html/causes.h"

#include <fmt/core.h>

#include "base/units.h"
#include "model/explain/locks.h"
#include "model/explain/wait_site.h"
#include "render/html/parts.h"
#include "render/words/waits.h"

namespace readlat::render::html {
namespace {

/// A lock with less of the time gets no line.
constexpr double kLeastListedLock = 0.001;
constexpr size_t kMaxListedLocks = 20;

std::string frame_list(const model::Wait& stack) {
  std::string frames;
  for (const auto& frame : model::kernel_path(stack))
    frames += "<li class=\"kernel\">" + escape(frame) + "</li>";
  for (const auto& frame : model::user_path(stack)) frames += element("li", frame);
  return frames.empty() ? "" : "<ol>" + frames + "</ol>";
}

std::string holder_words(const model::LockTime& lock) {
  if (!lock.holder) return "";
  const auto words = ", held by " + task_words(lock.holder->task);
  return words + (lock.held_in.empty() ? "" : " in " + lock.held_in);
}

model::Wait stack_of_holder(const model::LockTime& lock, const model::CallSet& calls) {
  for (const auto& [wait, ns] : calls.waits) {
    if (wait.lock == lock.name && wait.holder && lock.holder &&
        wait.holder->frames == lock.holder->frames)
      return model::holder_stack(wait);
  }
  return {};
}

}  // namespace

std::string stack_details(const std::string& summary, const model::Wait& stack, bool open) {
  auto frames = frame_list(stack);
  if (const auto holder = frame_list(model::holder_stack(stack)); !holder.empty())
    frames += element("p", "The holder let go in:") + holder;
  if (frames.empty()) return "<div class=\"wait\">" + escape(summary) + "</div>";
  return fmt::format("<details class=\"wait\"{}>{}{}</details>", open ? " open" : "",
                     element("summary", summary), frames);
}

std::string standouts_figure(const model::Explanation& explanation) {
  if (explanation.standouts.empty()) return "";
  Table table({"name", "value"}, {"of the tail", "of all calls"});
  for (const auto& standout : explanation.standouts) {
    const auto share_cell = [&standout](double share) {
      return number_cell(share, (standout.estimated ? "about " : "") + format_share(share), share);
    };
    table.add({text_cell(standout.name), text_cell(standout.value), share_cell(standout.tail_share),
               share_cell(standout.share)});
  }
  return figure("Values that set the tail apart", table.html(), "");
}

std::string locks_figure(const model::CallSet& calls) {
  std::string markup;
  size_t listed = 0;
  for (const auto& lock : model::ranked_locks(calls)) {
    const double share = model::ratio(lock.ns, calls.total_ns());
    if (share < kLeastListedLock || ++listed > kMaxListedLocks) break;
    markup += stack_details(fmt::format("{} ({}): {}{}", format_share(share), format_ns(lock.ns),
                                        lock.name, holder_words(lock)),
                            stack_of_holder(lock, calls), markup.empty());
  }
  if (markup.empty()) return "";
  return figure(
      "Locks", markup,
      "Each has its share of the calls' time, and the time that they waited for it. A stack is "
      "the holder's, at the moment when it let go.");
}

}  // namespace readlat::render::html
