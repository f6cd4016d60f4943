#include "model/compare/call_time.h"

#include <algorithm>
#include <cmath>

#include "base/strings.h"
#include "model/compare/names.h"
#include "model/explain/tree.h"

namespace readlat::model {
namespace {

struct TimeSum {
  double ns = 0;
  double squares = 0;

  /// `time` was spent in calls or delays of about `length_ns`.
  void add(double time, double length_ns) {
    ns += time;
    squares += time * length_ns;
  }
};

/// Sums over all the calls.
struct TimeSums {
  std::map<Cause, TimeSum> causes;
  std::map<Wait, TimeSum> waits;
  std::map<Sample, double> samples;

  double count_samples() const {
    double all = 0;
    for (const auto& [sample, number] : samples) all += number;
    return all;
  }
};

Wait comparable_wait(Wait wait) {
  wait.waker.pid = wait.waker.tid = std::nullopt;
  if (wait.holder) wait.holder->task.pid = wait.holder->task.tid = std::nullopt;
  if (wait.lock && wait.lock->starts_with("0x")) wait.lock.reset();
  return wait;
}

Steps stable_steps(const Wait& place) {
  Steps steps = steps_of(place);
  for (Step& step : steps) step.name = stable_frame(step.name);
  return steps;
}

/// Each piece gets its share of the time on the CPU. Returns whether the samples were enough.
bool add_sampled_pieces(const TimeSums& sums, const TimeSum& cpu, CallTime& time) {
  const double all = sums.count_samples();
  if (all < kFewestSamples) return false;
  for (const auto& [sample, number] : sums.samples) {
    time.pieces.push_back(
        {.ns = cpu.ns * number / all / time.calls,
         .squares = cpu.squares * number / all,
         .samples = number,
         .steps = stable_steps({.frames = sample.frames, .kernel_frames = sample.kernel_frames})});
  }
  return true;
}

void add_pieces(const TimeSums& sums, CallTime& time) {
  for (const auto& [cause, whole] : sums.causes) {
    if (cause == Cause::kOnCpu && add_sampled_pieces(sums, whole, time)) continue;
    TimeSum left = whole;
    for (const auto& [wait, sum] : sums.waits) {
      const bool has_no_stack = cause == Cause::kBlocked && wait.frames.empty() && !wait.lock;
      if (cause_of(wait.activity) != cause || cause == Cause::kOnCpu || has_no_stack) continue;
      time.pieces.push_back({cause, sum.ns / time.calls, sum.squares, 0, stable_steps(wait), wait});
      left.ns -= sum.ns;
      left.squares -= sum.squares;
    }
    if (left.ns <= 0) continue;
    time.pieces.push_back({.cause = cause,
                           .ns = left.ns / time.calls,
                           .squares = std::max(left.squares, 0.0),
                           .samples = cause == Cause::kOnCpu ? sums.count_samples() : 0,
                           .is_placed = false});
  }
}

/// The file that a frame such as "[libfoo.so]" stands for. It is empty for any other frame.
std::string file_of_step(const Step& step) {
  const bool is_file = step.kind == NodeKind::kUser && !step.is_named() &&
                       step.name != kNoRoomFrame &&
                       !is_one_of(step.name, "[unknown] [truncated] [vdso] [anon]");
  return is_file ? step.name.substr(1, step.name.size() - 2) : "";
}

std::string function_of(const Target& target) {
  return stable_frame(target.name.substr(target.name.find(':') + 1));
}

/// Whether the target is in the file, or may be because it names none.
bool may_hold(const std::string& file, const Target& target) {
  const auto own = file_name_of(target.name.substr(0, target.name.find(':')));
  return own.empty() || own == file;
}

void pair_files_and_locks(Sides<CallTime>& times, const Sides<Target>& targets) {
  Sides<FunctionsByFile> files;
  Sides<Names> locks;
  for (const size_t side : kSides) {
    for (const Piece& piece : times[side].pieces) {
      for (const Step& step : piece.steps) files[side].try_emplace(file_of_step(step));
      if (piece.wait && piece.wait->lock) locks[side].insert(*piece.wait->lock);
    }
    files[side].erase("");
    // These frames have no names, so the target is the only function known to be in a file.
    for (auto& [file, functions] : files[side]) {
      if (may_hold(file, targets[side])) functions.insert(function_of(targets[kAfter]));
    }
  }
  const Renames file_names = pair_files(files);
  // A lock can move within its variable, and a locked file to another folder.
  const Renames lock_names =
      pair_names(locks, {[](const std::string& lock) {
                   return stable_frame(file_name_of(lock.substr(0, lock.rfind("+0x"))));
                 }});
  for (Piece& piece : times[kBefore].pieces) {
    for (Step& step : piece.steps) {
      const auto found = file_names.find(file_of_step(step));
      if (found != file_names.end()) step.name = '[' + found->second + ']';
    }
    if (piece.wait && piece.wait->lock) piece.wait->lock = renamed(lock_names, *piece.wait->lock);
  }
}

/// The leaf that says what the thread did. A sample needs none.
std::optional<std::string> leaf_of_piece(const Piece& piece) {
  if (piece.wait) return leaf_for(*piece.wait).name;
  if (piece.is_placed) return std::nullopt;
  if (piece.cause == Cause::kOnCpu) return kUndividedLeaf;
  if (piece.cause == Cause::kIrq) return "[in interrupts]";
  const bool is_queued = piece.cause == Cause::kRunqueue;
  return leaf_for({.activity = is_queued ? Activity::kRunqueue : Activity::kBlocked}).name;
}

}  // namespace

RankedCells rank_cells(const RowEntries& rows, const Ranks& ranks) {
  RankedCells cells;
  std::map<Bucket, double> bands;
  double all = 0;
  for (const auto* row : rows) {
    if (!row->second.breakdown) continue;
    for (const auto& [id, cell] : row->second.breakdown->cells) {
      if (cell.count == 0) continue;
      cells.push_back({&row->first, &id, &cell});
      bands[id.band] += static_cast<double>(cell.count);
      all += static_cast<double>(cell.count);
    }
  }
  std::map<Bucket, double> weights;
  double below = 0;
  for (const auto& [band, count] : bands) {
    const double within =
        std::min(below + count, ranks.to * all) - std::max(below, ranks.from * all);
    weights[band] = std::max(within, 0.0) / count;
    below += count;
  }
  for (auto& cell : cells) cell.weight = weights[cell.id->band];
  return cells;
}

CallTime time_of_cells(const RankedCells& cells) {
  CallTime time;
  TimeSums sums;
  for (const auto& [row, id, cell, weight] : cells) {
    if (weight == 0) continue;
    const double latency = ratio(total_of(cell->ns), cell->count);
    const auto part = [weight](uint64_t amount) { return weight * static_cast<double>(amount); };
    time.calls += part(cell->count);
    time.mean_ns += part(total_of(cell->ns));
    for (const Cause cause : kCauses)
      sums.causes[cause].add(part(time_in(cell->ns, cause)), latency);
    for (const auto& [wait, ns] : cell->waits)
      sums.waits[comparable_wait(wait)].add(part(ns), latency);
    for (const auto& [sample, number] : cell->samples) sums.samples[sample] += part(number);
  }
  if (time.calls == 0) return time;
  time.mean_ns /= time.calls;
  add_pieces(sums, time);
  return time;
}

CallTime time_of_delays(const RowEntries& rows) {
  Histogram calls;
  Delays delays;
  for (const auto* row : rows) {
    calls.merge(row->second.latency);
    if (row->second.delays) delays.merge(*row->second.delays);
  }
  if (calls.empty()) return {};
  CallTime time{.calls = static_cast<double>(calls.count()),
                .mean_ns = ratio(calls.sum_ns, calls.count())};
  uint64_t seen_ns = 0;
  for (const auto& [cause, lengths] : delays.causes) seen_ns += lengths.from();
  if (seen_ns == 0) time.unknown_ns = ratio(delays.lost_ns, calls.count());
  // Short delays are sampled, so the causes only say how the lost time divides.
  const double scale = ratio(delays.lost_ns, seen_ns);
  TimeSums sums;
  for (const auto& [cause, lengths] : delays.causes) {
    for (size_t i = 0; i < lengths.ns.size(); ++i) {
      const uint64_t edge = i + 1 < lengths.ns.size() ? kDelayLengthsNs.at(i + 1) : UINT64_MAX;
      const auto longest = static_cast<double>(std::min(edge, lengths.longest_ns));
      const double ns = scale * static_cast<double>(lengths.ns.at(i));
      sums.causes[cause_of(cause.wait.activity)].add(ns, longest);
      sums.waits[comparable_wait(cause.wait)].add(ns, longest);
    }
  }
  add_pieces(sums, time);
  return time;
}

void align(Sides<CallTime>& times, const Sides<Target>& targets) {
  pair_files_and_locks(times, targets);
  std::vector<Steps> stacks;
  for (const size_t side : kSides) {
    for (Piece& piece : times[side].pieces) {
      // After --pair, the target is another frame in each run.
      for (Step& step : piece.steps) {
        if (step.name == function_of(targets[side])) step.name = function_of(targets[kAfter]);
      }
      stacks.push_back(std::move(piece.steps));
    }
  }
  cut_below(targets[kAfter], stacks, times[kBefore].pieces.size());
  auto stack = stacks.begin();
  for (CallTime& time : times) {
    for (Piece& piece : time.pieces) piece.steps = std::move(*stack++);
  }
}

void add_stacks(const CallTime& time, const std::string& root, Profile& profile) {
  // A band that the ranks cut has fractions of samples. They are carried, so that the sum is right.
  double carried = 0;
  for (const Piece& piece : time.pieces) {
    if (whole_ns(piece.ns) == 0) continue;
    const double samples = std::floor(carried + piece.samples + 0.5);
    carried += piece.samples - samples;
    StackRow row{.stack = {.comm = root},
                 .amount = {static_cast<uint64_t>(samples), whole_ns(piece.ns)}};
    const auto add = [&](const std::string& name, bool kernel) {
      row.stack.frames.push_back(static_cast<uint32_t>(profile.frames.size()));
      profile.frames.push_back({.function = name, .file = kUnknownFrame, .kernel = kernel});
    };
    if (const auto leaf = leaf_of_piece(piece)) add(*leaf, false);
    for (auto step = piece.steps.rbegin(); step != piece.steps.rend(); ++step)
      add(step->name, step->kind == NodeKind::kKernel);
    profile.rows.push_back(std::move(row));
  }
}

}  // namespace readlat::model
