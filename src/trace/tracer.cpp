#include "trace/tracer.h"

#include <thread>
#include <utility>

#include "base/escape.h"
#include "base/process.h"
#include "base/strings.h"
#include "trace/empty_call.h"
#include "trace/load/machine.h"
#include "trace/read/slots.h"
#include "trace/spec/target_names.h"
#include "trace/unended_spans.h"
#include "trace/validate.h"

namespace readlat::trace {
Tracer::Tracer(Request request, const Progress& progress)
    : request_(std::move(request)), names_(request_) {
  validate(request_);
  notices_ = settle_tasks(request_.tasks);
  kernel::require_bpf(request_.load);
  counters_.emplace(request_.events, request_.strict);
  plan_and_attach(progress);
  if (const auto text = left_out_.emplace(request_.tasks).notice_at_start())
    notices_.push_back(*text);
  modules_ = ModuleWatch(plan_);
  counters_->install(engine_->map_fd(&Maps::counters));
  notices_.insert(notices_.end(), counters_->notices().begin(), counters_->notices().end());
  names_.open(plan_, *engine_);
  calls_.emplace(loaded());
  // A series of `serve` should last, but `top` only needs room for the next process.
  const unsigned full_keys = engine_->layout().settings.max_keys / (request_.delays ? 4 : 1);
  if (request_.retire_after) retirement_.emplace(*request_.retire_after, full_keys);
}

void Tracer::plan_and_attach(const Progress& progress) {
  const Request sorted = with_names_sorted(request_, notices_);
  Machine machine(request_.load);
  Refusals refusals;
  std::vector<std::string> remarks;
  do {
    probes_.reset();
    engine_.reset();
    plan_ = make_plan(sorted, machine, refusals);
    remarks = validate(sorted, plan_);
    // Before the probes, which would add their own cost to these calls.
    if (request_.explain) empty_call_ns_ = measure_empty_calls(request_, plan_);
    engine_.emplace(request_, plan_, counters_->names().size(), machine);
  } while (!probes_.emplace(plan_, *engine_, progress).attach(refusals));
  notices_.insert(notices_.end(), plan_.notices.begin(), plan_.notices.end());
  notices_.insert(notices_.end(), remarks.begin(), remarks.end());
}

int Tracer::sampled_map() const {
  return engine_->map_fd(&Maps::sampled);
}

void Tracer::list_targets() {
  std::vector<std::string> left_out;
  for (unsigned target = 0; target < plan_.targets.size(); ++target) {
    if (probes_->left_out().contains(target)) {
      left_out.push_back(plan_.targets[target].label.name);
    } else {
      targets_.push_back(plan_.targets[target].label);
    }
  }
  if (targets_.empty()) {
    throw Error("the kernel refuses to probe " + name_some(left_out),
                "readlat doctor shows what works here.");
  }
  if (!left_out.empty())
    notices_.push_back("cannot be probed, and left out: " + name_some(left_out));
}

/// A trace that goes on for good gives up its privileges, and so reads first what takes them.
void Tracer::watch_mappings(std::optional<pid_t> command) {
  if (retirement_) names_.values().read_kernel_symbols();
  const TaskFilter& tasks = request_.tasks;
  if (plan_.follows_waits() && tasks.follows_command())
    calls_->stacks().log().follow(command.value());
  CallStacks* stacks = names_.values().stacks();
  if (stacks == nullptr) return;
  if (tasks.follows_command()) {
    stacks->log().follow(command.value());
  } else if (!tasks.by_id() || tasks.children || retirement_) {
    stacks->log().follow(-1);
  }
  for (const pid_t pid : chosen_processes(tasks)) stacks->log().remember(pid);
  if (tasks.by_id() || !retirement_) return;
  for (const pid_t pid : list_processes()) stacks->log().remember(pid);
}

void Tracer::start(std::optional<pid_t> command) {
  watch_mappings(command);
  probes_->attach_in_processes(command);
  list_targets();
  if (plan_.has(EXPLAIN)) {
    const auto obstacle = sample_clock_.emplace(*engine_, request_.tasks.cpus).obstacle();
    if (obstacle) notices_.push_back(*obstacle);
  }
  missed_at_start_ = probes_->kernel_missed();
  // Metrics have no place for causes.
  if (request_.delays || !request_.retire_after)
    engine_->state().delay_step_ns = LEAST_DELAY_STEP_NS;
  engine_->state().awaits_earlier_calls = request_.delays ? 1 : 0;
  std::atomic_ref(engine_->state().enabled).store(engine_->layout().settings.slot_count);
  if (!request_.delays) return;
  if (const auto text = stuck_.emplace(request_, loaded(), *calls_->delays()).notice())
    notices_.push_back(*text);
}

std::vector<SlowCall> Tracer::take_slow_calls() {
  for (auto& call : calls_->drain()) slow_calls_.push_back(std::move(call));
  return std::exchange(slow_calls_, {});
}

model::LatencyReport Tracer::snapshot() {
  auto report = read_totals();
  report.ledger.settle(entered_so_far_);
  entered_so_far_ = report.ledger.entered;
  if (retirement_) retirement_->step(loaded(), report, now_ns(), row_ids_);
  return report;
}

model::LatencyReport Tracer::take_interval(const model::RunInfo& info) {
  auto interval = intervals_.next(snapshot(), info);
  calls_->receive();
  calls_->delays()->move_into(row_ids_, interval);
  stuck_.value().add_to(interval, now_ns());
  add_gaps(interval);
  return interval;
}

model::LatencyReport Tracer::read_totals() {
  if (plan_.has_slots_of_processes()) calls_->receive();
  const auto missed = probes_->kernel_missed();
  auto report = read_maps(loaded(), row_ids_, now_ns());
  report.targets = targets_;
  for (const auto& text : request_.where)
    report.ledger.dropped.conditions.insert(escape_controls(trim(text)));
  if (request_.survey) report.ledger.dropped.conditions.insert("not idle");
  if (retirement_) report.ledger.recorded += report.retired_calls.emplace(retirement_->calls());
  if (missed.all && missed_at_start_.all)
    report.ledger.kernel_missed = *missed.all - *missed_at_start_.all;
  report.ledger.skipped_unseen = missed.unseen - missed_at_start_.unseen;
  for (const auto& target : plan_.targets) {
    if (request_.by.empty() && !target.in_family) report.rows.try_emplace({.target = target.label});
  }
  return report;
}

void Tracer::add_details(model::LatencyReport& report) {
  slow_calls_ = take_slow_calls();  // For the stacks that come with them.
  calls_->add_slowest(report);
  report.running = calls_->running(now_ns());
  report.unended_spans = explain_unended_spans(loaded(), report);
  report.empty_call_ns = empty_call_ns_;
  add_gaps(report);
  if (request_.slower_than) report.slow_calls_skipped = load(engine_->state().slow_skipped);
  calls_->add_breakdowns(row_ids_, report);
  // Those of `top` belong to its intervals.
  if (plan_.has(RUNQ) && !request_.delays) calls_->delays()->move_into(row_ids_, report);
}

void Tracer::add_gaps(model::LatencyReport& report) {
  report.dropped_waits = load(engine_->state().dropped_waits);
  report.dropped_samples = load(engine_->state().dropped_samples);
  report.dropped_values = load(engine_->state().dropped_values);
  const std::vector command_only{Attachment::kCommand};
  if (std::ranges::count(plan_.attachments, command_only, &Attachment::pids) > 0)
    report.unprobed_processes = engine_->selection().forks();
  report.worker_requests = load(engine_->state().worker_requests);
  report.missed_births = engine_->selection().missed_births();
  report.first_threads_ended = load(engine_->state().first_threads_ended);
  report.probes_lost = report.first_threads_ended > 0 &&
                       (plan_.uses(Backend::kUprobe) || report.ledger.entered == 0);
}

/// After the stop no return is seen, so no call is known to have grown older.
uint64_t Tracer::now_ns() const {
  return stopped_ns_.value_or(monotonic_now_ns());
}

uint64_t Tracer::calls_entered() const {
  return read_entered(*engine_);
}

model::LatencyReport Tracer::stop() {
  std::atomic_ref(engine_->state().enabled).store(0);
  sample_clock_.reset();
  if (!stopped_ns_) stopped_ns_ = monotonic_now_ns();
  // A program that was under way finishes within microseconds, unless it was preempted.
  using namespace std::chrono_literals;
  auto report = read_totals();
  for (auto pause = 1ms; !report.ledger.balances() && pause < 2s; pause *= 2) {
    std::this_thread::sleep_for(pause);
    report = read_totals();
  }
  add_details(report);
  // Only now, since the map's system calls can make the kernel skip probes.
  report.lossy_rows = read_lossy_rows(loaded(), report);
  return report;
}

std::vector<std::string> Tracer::take_news() {
  auto news = modules_.take_notices();
  std::ranges::move(names_.take_news(), std::back_inserter(news));
  return news;
}

std::vector<std::string> Tracer::closing_notices(const model::LatencyReport& total) {
  const uint64_t forks = engine_->selection().forks();
  auto notices = explain_no_calls({.request = request_,
                                   .plan = plan_,
                                   .total = total,
                                   .left_descendants_out = left_out_->any(forks)});
  if (const auto text = left_out_->notice_at_end(forks); text && total.ledger.entered > 0)
    notices.push_back(*text);
  std::ranges::move(take_news(), std::back_inserter(notices));
  return notices;
}

}  // namespace readlat::trace
