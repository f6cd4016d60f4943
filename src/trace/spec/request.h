#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "base/duration.h"
#include "base/task_filter.h"
#include "kernel/object.h"
#include "trace/spec/keys.h"
#include "trace/spec/spans.h"
#include "userfunc/resolve.h"

namespace readlat::trace {

/// A way of attaching a program. sources/attachment.cpp has the traits of each.
enum class Backend {
  kFentry,
  kKprobe,
  kKprobeMulti,
  kKprobeSession,
  kUprobe,
  kUprobeMulti,
  kUprobeSession,
  kRawTracepoint,
  kPerfTracepoint,
};

struct Limits {
  static constexpr unsigned kKeys = 1'000;
  static constexpr unsigned kMaxKeys = 100'000;
  static constexpr unsigned kThreads = 10'000;
  static constexpr unsigned kMaxThreads = 1'000'000;
  static constexpr unsigned kDepth = 16;
  /// With --explain, a frame is six times as large.
  static constexpr unsigned kDepthWithExplain = 8;
  /// The limit for one run, and so for one pattern too.
  static constexpr size_t kMaxTargets = 2'000;

  std::optional<unsigned> keys;
  unsigned threads = kThreads;
  std::optional<unsigned> depth;
  /// Lines of --slower-than in a second; 0 for no limit.
  unsigned slow_per_second = 100;
};

/// A call counts if its file passes every list that is not empty.
struct FileFilter {
  std::vector<file_type> types;
  std::vector<std::string> globs;
  std::vector<std::string> systems;

  bool empty() const { return types.empty() && globs.empty() && systems.empty(); }
};

/// What the user asked for.
struct Request {
  /// Names or globs, or regular expressions with `regex`. FILE:SYMBOL is a user function.
  std::vector<std::string> functions;
  std::vector<std::string> syscalls;
  /// Left out of whatever else was chosen; written like `syscalls`.
  std::vector<std::string> not_syscalls;
  bool regex = false;
  std::vector<Span> spans;
  /// What pairs the ends of each span: one expression for both, or one for each.
  std::vector<std::string> span_ids;
  /// An id means the same in every process.
  bool across_processes = false;
  bool disk = false;
  /// With `disk`, only these; each as the user wrote it.
  std::vector<std::string> devices;
  /// With `disk`, also the time before each request's issue.
  bool queued = false;
  bool reads = false;
  bool writes = false;
  bool runq = false;
  /// The sleeps in page faults. Only `top` asks for them.
  bool faults = false;

  std::vector<Key> by;
  /// Those of `by` from BY_EXPRESSION1 on, as they were typed.
  std::vector<std::string> expressions;
  std::vector<std::string> where;
  std::vector<std::string> show;
  TaskFilter tasks;
  FileFilter files;

  std::optional<Duration> slower_than;
  /// Report only the slow calls during which the sampler saw the thread; see Tracer::sampled_map().
  bool only_sampled = false;
  unsigned slowest = 0;
  bool explain = false;
  /// Measure the time that each call loses, and find its causes.
  bool delays = false;
  /// With `delays`, for `top` without targets: drop idle calls, and leave out kernel threads and
  /// the pids of new processes.
  bool survey = false;
  /// Events to count in each call.
  std::vector<std::string> events;

  /// For kernel functions: kFentry, or kKprobe for every kind of kprobe. Nothing lets readlat
  /// choose.
  std::optional<Backend> backend;
  userfunc::Returns returns = userfunc::Returns::kAuto;
  /// Probe a library in every process, so that none of a command's descendants is missed.
  bool everywhere = false;
  /// Fail rather than measure a substitute.
  bool strict = false;
  /// For a trace that goes on for good: once the keys have filled their room, a row that has had no
  /// call for this long is dropped.
  std::optional<Duration> retire_after;
  Limits limits;
  kernel::LoadOptions load;

  /// Adds a key's name or an expression to `by`. One that is given twice counts once.
  void add_key(std::string_view text);
  /// As reports name it.
  std::string title_of(Key part) const;
  /// A bit for each of `by`, and for the keys that those follow from.
  Features key_mask() const {
    Features mask = 0;
    for (const Key part : by) mask |= FEATURE(part) | (kKeys[part].needs & TASK_KEYS);
    return mask;
  }
  /// The keys as features, with the features that they need.
  Features key_features() const {
    Features features = key_mask();
    for (const Key part : by) features |= kKeys[part].needs;
    return features;
  }
  bool keys_need(feature wanted) const { return (key_features() & FEATURE(wanted)) != 0; }
  bool keyed_by(Key part) const { return (key_features() & FEATURE(part)) != 0; }
  bool keyed_by_container() const { return keyed_by(BY_CONTAINER) || keyed_by(BY_POD); }
  bool has_targets() const {
    return !functions.empty() || !syscalls.empty() || !spans.empty() || disk || reads || writes ||
           runq || faults;
  }
  bool reads_values() const { return keys_need(VALUES) || !where.empty() || !show.empty(); }
  /// Whether single calls are reported, with who made them and for which file.
  bool wants_calls() const { return slower_than || slowest > 0 || explain; }
  unsigned max_keys() const { return limits.keys.value_or(Limits::kKeys); }
  unsigned max_depth() const {
    return limits.depth.value_or(explain ? Limits::kDepthWithExplain : Limits::kDepth);
  }
};

}  // namespace readlat::trace
