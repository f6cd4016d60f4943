#include "render/words/next_command.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/shell_word.h"
#include "base/strings.h"
#include "model/explain/frame_names.h"
#include "model/explain/locks.h"
#include "render/words/hot_code.h"
#include "render/words/labels.h"

namespace readlat::render {
namespace {

using Words = Invocation::Words;

/// A longer run aims at this many samples, but is at most kMostTimesLonger as long.
constexpr double kWantedSamples = 5 * model::kFewestSamples;
constexpr double kMostTimesLonger = 20;

std::string shell_line(const Words& words) {
  std::string line;
  for (const auto& word : words) line += (line.empty() ? "" : " ") + shell_word(word);
  return line;
}

class Adviser {
 public:
  Adviser(const model::Explanation& it, const model::LatencyReport& report, const Invocation& ran)
      : it_(it), report_(report), ran_(ran) {}

  std::vector<Suggestion> take() {
    add_other_cut();
    if (ran_.targets.empty() || it_.subject().count == 0 || it_.subject().is_idle())
      return std::move(found_);
    if (it_.finding == model::Finding::kNoTail && it_.set_aside.count == 0)
      return std::move(found_);
    const model::Cause cause = it_.subject().causes_against(it_.subject_base()).front();
    if (cause == model::Cause::kBlocked) add_holder();
    add_key();
    if (cause == model::Cause::kOnCpu && it_.finding == model::Finding::kSlow) add_code();
    return std::move(found_);
  }

 private:
  /// `words`, then the details other than those in `without`, then `more`, the tasks and command.
  void add(std::string purpose, Words words, std::string_view without, const Words& more) {
    for (const auto& [name, value] : ran_.details) {
      if (!is_one_of(name, without)) words.insert(words.end(), {name, value});
    }
    words.insert(words.end(), more.begin(), more.end());
    words.insert(words.end(), ran_.scope.begin(), ran_.scope.end());
    found_.push_back({std::move(purpose), std::move(words), ran_.command});
  }

  Words explaining(Words targets) const {
    targets.insert(targets.end(), ran_.filters.begin(), ran_.filters.end());
    targets.emplace_back("--explain");
    return targets;
  }

  /// The same run, or the same saved runs, with one option set to `value`.
  void add_with(const std::string& purpose, const std::string& option, const std::string& value) {
    Words words = explaining(ran_.targets);
    if (ran_.targets.empty()) {
      if (ran_.files.empty()) return;
      words = {"report"};
      for (const auto& file : ran_.files) words.push_back((file[0] == '-' ? "./" : "") + file);
    }
    add(purpose, std::move(words), option, {option, value});
  }

  /// A value of one target need not be known for the others, so the second try is without them.
  void add_for_values(const std::string& purpose, const Words& option) {
    add(purpose, explaining(ran_.targets), "--by --show", option);
    const model::Target& target = it_.target;
    if (report_.targets.size() == 1 || target.substitute_for) return;
    const char* kind = target.backend == "tracepoint" ? "--syscall" : "--func";
    add(purpose, explaining({model::is_span(target) ? "--span" : kind, target.name}), "--by --show",
        option);
  }

  void add_function(const std::string& function, bool in_kernel) {
    const auto purpose = fmt::format("To time {} itself", abridged(function));
    const auto trace = [&](const std::string& spelling) {
      add(purpose, {"--func", spelling, "--explain"}, "--by --show --tail --idle", {});
    };
    const model::Target& target = it_.target;
    if (in_kernel) {
      // Only such a target shows that this machine lets kernel functions be traced.
      if (target.backend == "fentry" || target.backend == "kprobe") trace(function);
      return;
    }
    const auto file = target.name.substr(0, target.name.find(':'));
    if (target.backend == "uprobe" && !model::is_span(target) && !file.empty())
      trace(file + ':' + function);
    trace(':' + function);
  }

  void add_other_cut() {
    if (it_.subject().is_idle()) {
      if (it_.all.idle.count < it_.all.count)
        add_with("To explain the calls that were not idle", "--idle", "drop");
    } else if (it_.finding == model::Finding::kTooFewCalls) {
      for (const char* percentile : {"p99", "p90"}) {
        if (it_.all.count < model::calls_needed(*model::parse_tail_percentile(percentile)))
          continue;
        return add_with("To take a wider tail", "--tail", percentile);
      }
    }
    if (it_.set_aside.count > 0 && (ran_.targets.empty() || it_.all.count == 0))
      add_with("To explain the idle calls too", "--idle", "keep");
  }

  void add_holder() {
    // Such a filter would leave out the holder.
    const auto is_given = [this](const char* name) {
      return std::ranges::count(ran_.scope, name) > 0;
    };
    if (is_given("--tid") || is_given("--comm") || is_given("--not-comm")) return;
    const auto locks = model::ranked_locks(it_.subject());
    const uint64_t blocked_ns = time_in(it_.subject().ns, model::Cause::kBlocked);
    if (locks.empty() || locks[0].ns <= blocked_ns / 2 || locks[0].held_in.empty()) return;
    const auto& function = locks[0].held_in;
    if (function == without_file(it_.target.name)) return;
    const auto user = user_frames_of(*locks[0].holder);
    const auto frame = std::ranges::find(user, function);
    const bool in_kernel = frame == user.end();
    // A thread's outermost function does not return while the thread works.
    if (in_kernel || !model::is_outermost({frame, user.end()})) add_function(function, in_kernel);
  }

  void add_key() {
    if (it_.standouts.empty() || it_.standouts[0].is_key) return;
    const auto& name = it_.standouts[0].name;
    // No key is the program's function above a kernel function, but its stack has that.
    const auto key = name == "user caller" ? "stack" : name;
    add_for_values(fmt::format("To get a histogram for each {}", key), {"--by", key});
  }

  void add_code() {
    const HotCode code = hot_code(it_);
    if (code.too_few_samples && ran_.command.empty()) {
      const double times =
          std::min(kMostTimesLonger,
                   kWantedSamples / static_cast<double>(std::max<uint64_t>(code.samples, 1)));
      add_with("To get more samples", "--duration",
               fmt::format("{:.0f}", std::ceil(std::max(1.0, report_.info.seconds * times))));
    }
    if (code.path) {
      const auto& frames = code.path->frames;
      const auto is_own = [](const model::Step& step) {
        return step.kind == model::NodeKind::kUser &&
               !model::program_function(std::span(&step.name, 1)).empty();
      };
      // The innermost function is often called in a loop, which a probe would slow down a lot.
      const auto innermost = std::find_if(frames.rbegin(), frames.rend(), is_own);
      if (innermost != frames.rend()) {
        const auto caller = std::find_if(innermost + 1, frames.rend(), is_own);
        add_function((caller != frames.rend() ? caller : innermost)->name, false);
      }
      if (frames.back().kind == model::NodeKind::kKernel && frames.back().is_named())
        add_function(frames.back().name, true);
    }
    if (it_.standouts.empty() && it_.all.inspected > 0 && !it_.all.has_arguments &&
        it_.target.backend == "uprobe")
      add_for_values("To see whether its first argument sets them apart", {"--show", "arg0"});
  }

  const model::Explanation& it_;
  const model::LatencyReport& report_;
  const Invocation& ran_;
  std::vector<Suggestion> found_;
};

}  // namespace

std::vector<std::string> Suggestion::arguments() const {
  Words words = options;
  if (!traced.empty()) words.emplace_back("--");
  words.insert(words.end(), traced.begin(), traced.end());
  return words;
}

model::NextRun Suggestion::next_run() const {
  return {purpose, "readlat " + shell_line(options), shell_line(traced)};
}

std::string whole_command(const model::NextRun& run) {
  return run.traced.empty() ? run.command : run.command + " -- " + run.traced;
}

std::vector<Suggestion> suggestions(const model::TargetExplanation& target,
                                    const model::LatencyReport& report, const Invocation& ran) {
  return Adviser(target.explanation, report, ran).take();
}

std::optional<std::string> next_command(const model::TargetExplanation& target,
                                        const model::LatencyReport& report) {
  const auto found = report.next_runs.find(target.name);
  if (found == report.next_runs.end()) return std::nullopt;
  return found->second.command + (found->second.traced.empty() ? "" : " -- COMMAND");
}

}  // namespace readlat::render
