#pragma once

#include "model/top/ranking.h"
#include "render/words/top.h"
#include "unit/saved/made_runs.h"

/// Reports of `readlat top` whose delays a test chooses.
namespace readlat::test {

constexpr uint64_t kMs = 1'000'000;

inline model::Target call_named(const std::string& name) {
  return {.name = name, .backend = "tracepoint"};
}

inline model::Waker task_named(const std::string& name, int64_t pid, bool realtime = false) {
  return {"task", name, pid, pid, realtime};
}

inline model::Wait asleep_in(std::vector<std::string> frames, model::Waker waker,
                             model::Activity activity = model::Activity::kSleeping) {
  frames.insert(frames.begin(), {"__schedule", "schedule"});
  return {.activity = activity,
          .waker = std::move(waker),
          .frames = frames,
          .kernel_frames = frames.size()};
}

inline model::DelayCause file_lock(const std::string& path = "/srv/app.lock",
                                   const std::string& holder = "backup") {
  auto wait = asleep_in({"locks_lock_inode_wait", "__do_sys_flock"}, task_named(holder, 7));
  wait.lock = path;
  wait.holder = {task_named(holder, 7)};
  return {wait, path};
}

inline model::DelayCause disk_wait() {
  return {asleep_in({"io_schedule", "folio_wait_bit_common", "ext4_sync_file"},
                    {"interrupt", "unknown"}, model::Activity::kBlocked),
          "/mnt/wal"};
}

inline model::DelayCause full_pipe() {
  return {asleep_in({"anon_pipe_write", "vfs_write"}, task_named("gzip", 8)), "(pipe)"};
}

inline model::DelayCause cpu_taken_by(const model::Waker& waker) {
  return {{.activity = model::Activity::kRunqueue, .waker = waker}};
}

inline model::DelayCause cpu_quota() {
  auto cause = cpu_taken_by({"quota", "quota"});
  cause.wait.cgroup = {"/docker/1f", "web"};
  return cause;
}

inline model::DelayCause on_the_cpu() {
  return {{.activity = model::Activity::kOnCpu}};
}

/// A run without targets.
struct Survey {
  explicit Survey(double seconds = 3, const std::string& host = "db1")
      : report{.info = info_at(host, 0, seconds),
               .by = {"comm", "pid", "container"},
               .ledger = {.kernel_missed = 0, .dropped = {{"not idle"}, 40}},
               .top = model::TopRun()} {}

  /// Adds `times` calls, each of which `cause` held up for `ns`.
  model::Row& delay(const std::string& comm, int64_t pid, const std::string& call,
                    model::DelayCause cause, uint64_t ns, uint64_t times = 1) {
    const auto target = call_named(call);
    if (std::ranges::count(report.targets, target) == 0) report.targets.push_back(target);
    model::Row& row = report.rows[{.target = target, .key = {comm, pid, "(host)"}}];
    row.latency.record(ns, times);
    if (!row.delays) row.delays.emplace();
    row.delays->lost_ns += ns * times;
    cause.pid = pid;
    row.delays->causes[cause].add(ns, ns * times);
    report.ledger.entered += times;
    report.ledger.recorded += times;
    return row;
  }

  model::Call& stick(const std::string& comm, int64_t pid, const std::string& call,
                     const model::DelayCause& cause, uint64_t ns) {
    ++report.ledger.entered;
    ++report.ledger.in_flight;
    return report.running.emplace_back(model::Call{.target = call_named(call),
                                                   .start_us = report.info.start_ms * 1000,
                                                   .latency_ns = ns,
                                                   .comm = comm,
                                                   .pid = pid,
                                                   .tid = pid,
                                                   .file = cause.file,
                                                   .wait = cause.wait,
                                                   .lost_ns = ns,
                                                   .key = {comm, pid, "(host)"}});
  }

  std::vector<render::TopFinding> findings() const {
    const auto ranking = model::rank_delays(report);
    std::vector<render::TopFinding> found;
    found.reserve(ranking.findings.size());
    for (const size_t place : ranking.findings)
      found.push_back(render::top_finding(ranking.lines.at(place), ranking, report));
    return found;
  }

  std::vector<std::string> sentences() const {
    std::vector<std::string> texts;
    for (const auto& finding : findings()) texts.push_back(finding.text);
    return texts;
  }

  model::LatencyReport report;
};

/// A little of everything.
inline Survey troubled_machine(const std::string& host = "db1") {
  Survey run(3, host);
  run.delay("app", 12, "flock", file_lock(), 600 * kMs);
  run.delay("app", 12, "runq", cpu_taken_by(task_named("hog", 9, true)), 950 * kMs, 3);
  run.delay("db", 13, "fsync", disk_wait(), 20 * kMs, 100);
  run.delay("db", 13, "page_fault", disk_wait(), 2 * kMs, 3);
  run.delay("db", 13, "munmap", on_the_cpu(), 30 * kMs);
  run.delay("nginx", 14, "runq", cpu_quota(), 30 * kMs);
  run.delay("tar", 15, "write", full_pipe(), kMs, 90);
  run.stick("cron", 16, "flock", file_lock(), 200 * kMs).began_earlier = true;
  --run.report.ledger.entered;
  --run.report.ledger.in_flight;
  return run;
}

}  // namespace readlat::test
