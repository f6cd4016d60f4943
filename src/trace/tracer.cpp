#include "trace/tracer.h"

#include <thread>
#include <utility>

#include "kernel/features.h"
#include "trace/empty_call.h"
#include "trace/read/cells.h"
#include "trace/read/slots.h"
#include "trace/spec/file_settings.h"

namespace readlat::trace {
namespace {

/// Finds the mistakes that are mistakes on any machine, before a lack of privileges can hide them.
void check_request(const Request& request) {
  Plan names_only;
  plan_syscalls(request, names_only);
  make_file_settings(request);
  if (!request.events.empty() && !request.explain) {
    throw usage_error("-e counts events in each call for --explain",
                      "Add --explain, or use readlat stat.");
  }
  CallCounters::check(request.events);
  if ((request.keyed_by(Key::kDevice) || request.keyed_by(Key::kOp)) && !request.disk) {
    throw usage_error("only disk requests have a device and an op", "Add --disk, or use --by fs.");
  }
}

}  // namespace

Tracer::Tracer(Request request, const Progress& progress)
    : request_(std::move(request)), names_(request_.by) {
  check_request(request_);
  const auto about_tasks = settle_tasks(request_.tasks);
  kernel::require_bpf(request_.load);
  counters_.emplace(request_.events, request_.strict);
  Machine machine(request_.load);
  while (!try_plan(machine, progress)) {
  }
  plan_.notices.insert(plan_.notices.begin(), about_tasks.begin(), about_tasks.end());
  if (const auto text = left_out_.emplace(request_.tasks).notice_at_start())
    plan_.notices.push_back(*text);
  modules_ = ModuleWatch(plan_);
  counters_->install(engine_->map_fd("counters"));
  plan_.notices.insert(plan_.notices.end(), counters_->notices().begin(),
                       counters_->notices().end());
  names_.files() = FileNames(engine_->map_fd("paths"), engine_->map_fd("kept_paths"));
  calls_.emplace(*engine_, plan_, names_);
}

bool Tracer::try_plan(Machine& machine, const Progress& progress) {
  probes_.reset();
  engine_.reset();
  plan_ = make_plan(request_, machine);
  // Before the probes, which would add their own cost to these calls.
  if (request_.explain) empty_call_ns_ = measure_empty_calls(request_, plan_);
  engine_.emplace(request_, plan_, counters_->names().size(), machine);
  return probes_.emplace(request_, plan_, *engine_, progress).attach(machine);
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
    plan_.notices.push_back("cannot be probed, and left out: " + name_some(left_out));
}

void Tracer::start(std::optional<pid_t> command) {
  probes_->attach_user_functions(command);
  list_targets();
  missed_at_start_ = probes_->kernel_missed();
  std::atomic_ref(engine_->state().enabled).store(1);
}

std::vector<SlowCall> Tracer::take_slow_calls() {
  for (auto& call : calls_->drain()) slow_calls_.push_back(std::move(call));
  return std::exchange(slow_calls_, {});
}

model::LatencyReport Tracer::snapshot() {
  auto report = read_totals();
  report.ledger.settle(entered_so_far_);
  entered_so_far_ = report.ledger.entered;
  return report;
}

model::LatencyReport Tracer::read_totals() {
  const auto missed = probes_->kernel_missed();
  auto report = read_maps(*engine_, plan_, names_, row_ids_, now_ns());
  report.targets = targets_;
  if (missed.all && missed_at_start_.all)
    report.ledger.kernel_missed = *missed.all - *missed_at_start_.all;
  report.ledger.skipped_unseen = missed.without_kprobes - missed_at_start_.without_kprobes;
  for (const auto& target : plan_.targets) {
    if (request_.by.empty() && !target.in_family) report.rows.try_emplace({.target = target.label});
  }
  return report;
}

void Tracer::add_details(model::LatencyReport& report) {
  slow_calls_ = take_slow_calls();  // For the stacks that come with them.
  report.slowest = calls_->slowest();
  report.running = calls_->running(now_ns());
  report.empty_call_ns = empty_call_ns_;
  report.dropped_waits = load(engine_->state().dropped_waits);
  if (std::ranges::any_of(plan_.user, &UserProbe::in_command_only))
    report.unprobed_processes = engine_->selection().forks();
  report.worker_requests = engine_->worker_requests();
  report.missed_births = engine_->selection().missed_births();
  report.first_threads_ended = load(engine_->state().first_threads_ended);
  report.probes_lost =
      report.first_threads_ended > 0 && (!plan_.uprobe_multi || report.ledger.entered == 0);
  if (request_.slower_than) report.slow_calls_skipped = load(engine_->state().slow_skipped);
  if (!request_.explain) return;

  for (const site& place : plan_.sites) {
    if (place.kind == SITE_REQUEST) continue;
    const auto& target = plan_.targets.at(place.target).label;
    for (auto row = report.rows.lower_bound({.target = target});
         row != report.rows.end() && row->first.target == target; ++row) {
      row->second.breakdown.emplace();
    }
  }
  read_cells(*engine_, row_ids_, counters_->names(), names_.files(), calls_->waits(), report);
  for (auto& [id, row] : report.rows) {
    if (!row.breakdown) continue;
    for (auto& [cell_id, cell] : row.breakdown->cells) {
      for (const auto& name : counters_->left_out()) cell.counters[name] = std::nullopt;
    }
  }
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
  if (!stopped_ns_) stopped_ns_ = monotonic_now_ns();
  // A program that was under way finishes within microseconds, unless it was preempted.
  using namespace std::chrono_literals;
  auto report = read_totals();
  for (auto pause = 1ms; !report.ledger.balances() && pause < 2s; pause *= 2) {
    std::this_thread::sleep_for(pause);
    report = read_totals();
  }
  add_details(report);
  return report;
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
