#pragma once

#include <gmock/gmock.h>

#include "support/environment.h"
#include "support/json.h"
#include "support/tally.h"

namespace readlat::test {

using testing::AllOf;
using testing::Contains;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

/// The workload `scenes`, ready to play. The top of scenes.c lists them.
class Stage {
 public:
  /// Without a folder, its files are in a new one.
  explicit Stage(const std::string& scenes, const std::string& folder = "");

  /// Plays these scenes at once, and returns when they are over.
  void play(const std::string& scenes);

  /// The first value that the workload has printed for a label such as "app.pid".
  int64_t fact(const std::string& label) const { return std::stoll(said(printed_, label)); }
  std::string pid(const std::string& actor) const { return said(printed_, actor + ".pid"); }

  std::string path(const std::string& file) const { return folder_ + "/" + file; }

  /// No options in a guest, where the whole machine is traced. Elsewhere they choose the workload.
  Argv whom() const;

 private:
  TempDir temporary_;
  std::string folder_;
  Process workload_;
  std::string printed_;
  int played_ = 0;
};

/// A finished run of top or --runq.
struct Delayed : Trace {
  explicit Delayed(const Trace& trace) : Trace(trace), json(json_lines(out).back()) {}

  /// The total.
  Json json;

  const Json& findings() const { return json.at("top").at("findings"); }

  /// Throws unless the program has a finding in that target.
  const Json& finding_of(const std::string& program, const std::string& target) const;

  /// Over the rows of a target and a comm: the sum of a field, and all the causes.
  double sum(const std::string& field, const std::string& target, const std::string& comm) const;
  Json causes(const std::string& target, const std::string& comm) const;

  /// The time in those causes that have `value` at `pointer`, such as "/wait/lock".
  double blamed_ns(const std::string& target, const std::string& comm, const std::string& pointer,
                   const Json& value) const;

  /// What `readlat report` prints for the run, with these options.
  std::string report(const Argv& options = {}) const;

  /// Fails the test unless the run is valid by docs/schema.json, and that names each field.
  void expect_schema() const;
};

/// The findings, the first lines and the notices, for `EXPECT_...(...) << run`.
std::ostream& operator<<(std::ostream& stream, const Delayed& run);

/// Without a duration, top would end by itself after a few seconds.
inline const std::string kTop = "top -d 600";

/// Runs top while the scenes are played.
Delayed watch(Stage& stage, const std::string& scenes);

/// Runs a command that readlat has suggested, while the scenes are played. Returns its output, and
/// fails the test unless its status is 0.
std::string follow(const std::string& command, Stage& stage, const std::string& scenes);

/// The cgroup /limited, which has one process while it lasts. It is only for guests.
class Limited {
 public:
  /// `quota` is as in cpu.max.
  Limited(const std::string& pid, const std::string& quota);
  Limited(const Limited&) = delete;
  Limited& operator=(const Limited&) = delete;
  ~Limited();

 private:
  std::string pid_;
  bool had_controller_;
};

}  // namespace readlat::test
