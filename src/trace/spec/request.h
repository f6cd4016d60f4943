#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/duration.h"
#include "base/task_filter.h"
#include "kernel/object.h"
#include "trace/spec/keys.h"
#include "userfunc/resolve.h"

namespace readlat::trace {

enum class Backend { kAuto, kFentry, kKprobe };

struct Limits {
  static constexpr unsigned kMaxKeys = 100'000;
  static constexpr unsigned kMaxThreads = 1'000'000;
  static constexpr unsigned kDepth = 16;
  /// A frame is ten times as large there.
  static constexpr unsigned kDepthWithExplain = 8;
  /// In one run, and so in one pattern.
  static constexpr size_t kMaxTargets = 2'000;

  unsigned keys = 1'000;
  unsigned threads = 10'000;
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
  bool regex = false;
  /// Each is "BEGIN,END".
  std::vector<std::string> spans;
  bool disk = false;
  /// With `disk`, only these; each as the user wrote it.
  std::vector<std::string> devices;
  bool reads = false;
  bool writes = false;

  std::vector<Key> by;
  TaskFilter tasks;
  FileFilter files;

  std::optional<Duration> slower_than;
  /// Of those calls, only the ones that the sampler marks in Tracer::sampled_map().
  bool only_sampled = false;
  unsigned slowest = 0;
  bool explain = false;
  /// Events to count in each call, with `explain`.
  std::vector<std::string> events;

  Backend backend = Backend::kAuto;
  userfunc::Returns returns = userfunc::Returns::kAuto;
  /// Probe a library in every process, so that none of a command's descendants is missed.
  bool everywhere = false;
  /// Fail rather than measure a substitute.
  bool strict = false;
  Limits limits;
  kernel::LoadOptions load;

  bool has_target() const {
    return !functions.empty() || !syscalls.empty() || !spans.empty() || disk || reads || writes;
  }
  bool keyed_by(Key key) const { return std::ranges::find(by, key) != by.end(); }
  bool keyed_by_file() const {
    return keyed_by(Key::kFile) || keyed_by(Key::kFs) || keyed_by(Key::kFiletype);
  }
  /// Whether single calls are reported, with who made them and for which file.
  bool wants_calls() const { return slower_than || slowest > 0 || explain; }
  unsigned max_depth() const {
    return limits.depth.value_or(explain ? Limits::kDepthWithExplain : Limits::kDepth);
  }
};

}  // namespace readlat::trace
