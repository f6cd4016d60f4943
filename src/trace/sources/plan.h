#pragma once

#include <array>
#include <set>
#include <string>
#include <vector>

#include "abi/tracer.h"
#include "model/latency/report.h"
#include "trace/names/syscall_table.h"
#include "trace/names/words.h"
#include "trace/sources/attachment.h"
#include "trace/sources/facts.h"
#include "trace/values/bind.h"

namespace readlat::trace {

struct PlannedTarget {
  model::Target label;
  /// It was not named, but found by a pattern or by --reads. With no calls it has no row.
  bool in_family = false;
  /// The run goes on without it if it cannot be attached.
  bool optional = false;
  /// What the planner knows that would explain a lack of calls, as a clause.
  std::string no_calls_reason;
  /// As userfunc::Body::unsafe_elsewhere.
  bool unsafe_elsewhere = false;
};

/// The code in which a site's calls begin, and so where their stacks do. A span has its start's.
struct Origin {
  static constexpr int kNotAtEntry = -1;

  /// SITE_SPAN stands for a tracepoint.
  site_kind kind = SITE_REQUEST;
  std::string name;
  /// What a user function has put on its stack before its probe.
  int pushed = 0;
  bool has_stack = true;
};

struct SyscallSite {
  unsigned site;
  SyscallNumbers numbers;
};

struct PlannedValue {
  /// As reports name it.
  std::string title;
  /// By target. Nothing where the calls have no such value.
  std::vector<std::optional<ValueFormat>> formats;
  /// It is a column of single calls.
  bool shown = false;
  /// By target: its name among the values that --explain ranks. It is not ranked for the others.
  std::map<unsigned, std::string> ranked_titles;
};

/// What the programs take from each call; see abi/values.h.
struct ValuePlan {
  std::vector<PlannedValue> values;
  /// The first of those are only tested.
  unsigned conditions = 0;
  std::map<Key, unsigned> of_keys;
  /// A set after another, each with a recipe for each value.
  std::vector<value_recipe> recipes;
  std::vector<short_glob> globs;

  /// Whether a key or one of these values gives --explain the target's value of this name.
  bool ranks(const std::string& title, unsigned target) const;
};

/// The width and the sign of a user function's result. It has 0 bits if it is no number.
struct ResultShape {
  unsigned bits = 64;
  bool is_signed = true;
};

/// Gives a site's signature, which takes time. `needed`: a debug file is worth a download.
using DescribeSite = std::function<Signature(Facts& facts, bool needed)>;

/// What to load and to attach for one request.
struct Plan {
  std::vector<PlannedTarget> targets;
  std::vector<site> sites;
  /// By site.
  std::vector<Origin> origins;
  /// In the order of attaching.
  std::vector<Attachment> attachments;
  Features features = 0;
  /// What the user should be told before the run.
  std::vector<std::string> notices;

  /// By site. They hold files open, and so the last step of planning drops them.
  std::vector<DescribeSite> signatures;
  /// The files that add_go_runtime() has seen, and whether for spans. That step drops these too.
  std::set<std::pair<std::shared_ptr<const userfunc::File>, bool>> go_runtimes;
  /// By site, where single calls are reported and the type is known.
  std::map<unsigned, ResultShape> user_results;

  // The rest are constants for the programs.

  ValuePlan values;
  std::vector<SyscallSite> syscalls;
  std::vector<point> points;
  std::vector<value_recipe> id_recipes;
  /// Which argument of block_getrq is the bio, and which of block_rq_issue is the request.
  unsigned bio_argument = 0;
  unsigned request_argument = 0;
  /// With delays, by the number of a system call and by its ABI.
  std::vector<std::array<sleep_rule, ABI_COUNT + 1>> sleep_rules;
  std::optional<unsigned> fault_site;
  /// Calls can be made by interrupts, which the preempt count tells from tasks.
  bool sees_interrupts = false;
  PreemptCount preempt_count;
  bool private_stacks = false;
  bool lazy_maps = false;
  bool user_reads_lock = false;

  /// These return the new one's number, and throw past the limit.
  __u16 add_target(PlannedTarget target);
  unsigned add_site(const site& place, DescribeSite signature = {},
                    const std::optional<Origin>& origin = {});
  void add_tracepoint(Program program, std::string name, std::optional<unsigned> cookie = {});
  /// A notice that is there already is not added again.
  void add_notice(const std::string& text);

  PlannedTarget& target_of(unsigned site) { return targets.at(sites.at(site).target); }
  const PlannedTarget& target_of(unsigned site) const { return targets.at(sites.at(site).target); }
  bool has(feature wanted) const { return (features & FEATURE(wanted)) != 0; }
  /// As in the programs.
  bool follows_waits() const { return has(EXPLAIN) || has(DELAYS); }
  bool has_delays() const { return has(DELAYS) || has(RUNQ); }
  bool has_site(site_kind kind) const;
  bool calls_can_nest() const;
  /// Some slots belong to a process; see core/processes.bpf.h.
  bool has_slots_of_processes() const;
  bool has_uprobes() const;
  bool uses(Backend backend) const;
  bool uses(Program program) const;
};

/// Whether the site's calls begin and end in one thread, which --explain and -e can follow.
inline bool runs_in_thread(const site& place) {
  return place.kind != SITE_REQUEST && (place.flags & SITE_PAIRED_BY_ID) == 0;
}

inline bool is_runq(const site& place) {
  return (place.flags & SITE_IS_RUNQ) != 0;
}

/// Whether a value may be known only at the return.
bool is_late(const value_recipe& recipe);

/// A pure function of its arguments. The request's names have been through with_names_sorted().
Plan make_plan(const Request& request, Facts& facts, const Refusals& refusals = {});

/// x86's interrupts that have tracepoints of their own, by their numbers in `struct actor`.
const std::vector<std::string>& interrupt_vectors();

}  // namespace readlat::trace
