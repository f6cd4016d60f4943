#pragma once

#include <functional>
#include <set>

#include "base/cpu_watch.h"
#include "counting/counters.h"
#include "counting/descendant_watch.h"
#include "counting/times.h"
#include "report_writer.h"
#include "stat_options.h"

namespace readlat::cli {

/// The counters of one run of readlat stat, from their opening to its total.
class Measurement {
 public:
  /// The arguments must outlive it.
  Measurement(const StatOptions& options, const counting::Plan& plan, Run& run);

  /// Starts the run, writes its intervals, and gives its total. The `first` of several runs says
  /// what is counted, and what cannot be.
  model::CounterReport count(ReportWriter& writer, bool first);

  void remark_on_new_cgroups() const;

 private:
  using Subjects = std::vector<counting::Subject>;

  const TaskFilter& tasks() const { return options_.tasks; }
  void announce() const;
  std::vector<counting::Sample> read() const;
  void follow_cpus(bool running);
  void write_interval(ReportWriter& writer, const std::vector<counting::Sample>& samples);

  const StatOptions& options_;
  const counting::Plan& plan_;
  Run& run_;
  CpuWatch cpus_;
  Subjects subjects_;
  Subjects no_cgroups_;
  counting::Counters counters_;
  counting::RowMaker rows_;
  std::optional<counting::Times> times_;
  std::optional<counting::DescendantWatch> descendants_;
  std::string subject_;
  std::set<int> missed_cpus_;
  std::set<int> missed_in_interval_;
  double elapsed_ = 0;
};

}  // namespace readlat::cli
