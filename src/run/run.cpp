#include "run/run.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/utsname.h>

#include <algorithm>
#include <array>

#include "base/console.h"
#include "base/error.h"

namespace readlat {
namespace {

using namespace std::chrono_literals;

/// The run polls for the end of a descendant or, before Linux 6.9, a thread: no fd shows it.
constexpr Duration kPollPeriod = 100ms;

/// After a signal, how long a reader may take nothing before it is given up.
constexpr Duration kReaderGrace = 1500ms;

/// How long the reader or the command may take before readlat says that it is waiting, and how long
/// the command has to end after a second signal.
constexpr auto kBriefWait = 200ms;

bool is_signal_pending() {
  sigset_t pending;
  sigpending(&pending);
  return std::ranges::any_of(std::array{SIGINT, SIGTERM, SIGHUP},
                             [&](int number) { return sigismember(&pending, number) == 1; });
}

bool is_readable(int fd) {
  pollfd entry{.fd = fd, .events = POLLIN};
  return poll(&entry, 1, 0) > 0;
}

Fd catch_signals() {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGINT);
  sigaddset(&set, SIGTERM);
  struct sigaction hangup{};
  sigaction(SIGHUP, nullptr, &hangup);
  if (hangup.sa_handler != SIG_IGN) sigaddset(&set, SIGHUP);  // Ignored under nohup.
  sigprocmask(SIG_BLOCK, &set, nullptr);
  Fd fd(signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!fd) throw os_error("cannot catch signals");
  return fd;
}

void sleep_on(std::vector<pollfd>& fds, Duration longest) {
  const int64_t ns = std::clamp<Duration>(longest, 0ns, 1h).count();
  const timespec timeout{.tv_sec = ns / 1'000'000'000, .tv_nsec = ns % 1'000'000'000};
  if (ppoll(fds.data(), fds.size(), &timeout, nullptr) < 0 && errno != EINTR) {
    throw os_error("cannot wait");
  }
}

}  // namespace

Run::Run(const TaskFilter& tasks, const Timing& timing, const Inherited& inherited,
         const Child::Options& child_options)
    : timing_(timing),
      signals_(catch_signals()),
      threads_(tasks.tids),
      has_subjects_(!tasks.pids.empty() || !tasks.tids.empty()),
      follows_command_(tasks.follows_command()),
      children_(tasks.follows_children()) {
  if (!tasks.command.empty()) child_.emplace(tasks.command, inherited, child_options);
  for (const pid_t pid : tasks.pids) {
    if (Fd pidfd = open_pidfd(pid)) {
      processes_.push_back(std::move(pidfd));
    } else if (errno != ESRCH) {
      throw os_error("cannot watch a process");
    }
  }
  set_patience([this](Duration stalled) {
    // The probes are on before the clock starts, and no deadline would take them off.
    const bool delays_start =
        timing_.duration && deadline_ == Clock::time_point::max() && stalled >= kReaderGrace;
    return !delays_start && !is_over();
  });
}

// The signals stay blocked, and an error may yet be written.
Run::~Run() {
  set_patience([signalled = signalled_](Duration /*stalled*/) {
    return !signalled && !is_signal_pending();
  });
  flush_messages();
}

std::optional<pid_t> Run::command_pid() const {
  if (!child_) return std::nullopt;
  return child_->pid();
}

void Run::start() {
  start_of_day_ = std::chrono::system_clock::now();
  start_ = interval_start_ = Clock::now();
  if (timing_.duration) deadline_ = start_ + *timing_.duration;
  if (timing_.interval) next_interval_ = start_ + *timing_.interval;
  if (child_) child_->start();
}

Run::Event Run::wait(std::span<const int> readable, std::optional<Duration> timeout) {
  const auto give_up = timeout ? Clock::now() + *timeout : Clock::time_point::max();
  for (;;) {
    if (is_over()) return end();
    const auto now = Clock::now();
    if (timing_.interval && now >= next_interval_) {
      // Intervals keep to their grid; one that was slept through is merged, not replayed.
      next_interval_ += *timing_.interval * ((now - next_interval_) / *timing_.interval + 1);
      return Event::kInterval;
    }
    if (now >= give_up) return Event::kTimeout;

    std::vector<pollfd> fds{{.fd = output_ != nullptr ? output_->fd() : -1}};
    for (const int fd : readable) fds.push_back({.fd = fd, .events = POLLIN});
    fds.push_back({.fd = signals_.get(), .events = POLLIN});
    if (child_ && !(follows_command_ && only_descendants_left_))
      fds.push_back({.fd = child_->pidfd(), .events = POLLIN});
    for (const auto& process : processes_) fds.push_back({.fd = process.get(), .events = POLLIN});
    const Duration left = std::min({deadline_, next_interval_, give_up}) - now;
    const bool polls = !threads_.empty() || only_descendants_left_;
    sleep_on(fds, polls ? std::min(left, kPollPeriod) : left);

    if (fds.front().revents != 0) abandon();
    for (size_t i = 1; i <= readable.size(); ++i) {
      if (fds[i].revents != 0) return Event::kReadable;
    }
  }
}

bool Run::take_signal() {
  signalfd_siginfo signal{};
  if (read(signals_.get(), &signal, sizeof signal) != sizeof signal) return false;
  // The terminal's signals reach the command by themselves; one from kill(2) was meant for both.
  if (child_ && signal.ssi_code != SI_KERNEL) {
    kill(child_->pid(), static_cast<int>(signal.ssi_signo));
  }
  signalled_ = true;
  return true;
}

bool Run::is_over() {
  return end_ || abandoned_ || signalled_ || take_signal() || Clock::now() >= deadline_ ||
         subjects_ended();
}

/// A process has ended only once its last thread has.
bool Run::subjects_ended() {
  if (child_ && is_readable(child_->pidfd())) return !follows_command_ || !descendants_prolong();
  std::erase_if(processes_, [](const Fd& pidfd) { return is_readable(pidfd.get()); });
  std::erase_if(threads_, [](pid_t tid) { return !thread_is_alive(tid); });
  if (!has_subjects_ || !processes_.empty() || !threads_.empty()) return false;
  return !children_ || !descendants_prolong();
}

/// Whether the run goes on with descendants, once every task that the user named has ended.
bool Run::descendants_prolong() {
  if (!any_alive_ || !any_alive_()) return false;
  left_descendants_ = follows_command_ && !timing_.duration;
  only_descendants_left_ = true;
  return !left_descendants_;
}

Run::Event Run::end() {
  if (!end_) end_ = Clock::now();
  return Event::kEnd;
}

model::RunInfo Run::describe(model::Scope scope, Clock::time_point from,
                             Clock::time_point to) const {
  utsname names{};
  uname(&names);
  const auto start = (start_of_day_ + (from - start_)).time_since_epoch();
  return {.scope = scope,
          .host = names.nodename,
          .kernel = names.release,
          .start_ms = std::chrono::duration_cast<std::chrono::milliseconds>(start).count(),
          .seconds = std::chrono::duration<double>(to - from).count(),
          .id = id_};
}

model::RunInfo Run::close_interval() {
  const auto now = end_.value_or(Clock::now());
  return describe(model::Scope::kInterval, std::exchange(interval_start_, now), now);
}

model::RunInfo Run::total() const {
  return describe(model::Scope::kTotal, start_, end_.value_or(Clock::now()));
}

void Run::flush_output() {
  // A brief try comes first. The patience cannot give the notice, whose write would call it again.
  if (output_ != nullptr && !abandoned_ && !signalled_) {
    set_patience([this](Duration stalled) { return !take_signal() && stalled < kBriefWait; });
    if (!output_->flush()) {
      abandon();
    } else if (output_->has_backlog() && !signalled_) {
      notice(fmt::format("the measurement is over; waiting for {} to be read", output_->name()));
    }
  }
  set_patience([this](Duration stalled) {
    take_signal();
    return !signalled_ || stalled < kReaderGrace;
  });
  if (output_ != nullptr && !abandoned_) {
    if (!output_->flush()) abandon();
    if (output_->has_backlog()) {
      throw Error(fmt::format("the results are incomplete: nobody read {}", output_->name()),
                  "Send them to a file with -o.");
    }
  }
  flush_messages();
}

int Run::finish() {
  end();
  if (left_descendants_ && !abandoned_) {
    notice(
        "the command has ended, but some of its descendants still run, and what they do from now "
        "on is not measured. With -d, as in -d 60, the run goes on with them.");
  }
  flush_output();
  if (!child_) return 0;
  if (abandoned_) return is_readable(child_->pidfd()) ? child_->wait() : 0;
  std::array<pollfd, 2> fds{
      {{.fd = child_->pidfd(), .events = POLLIN}, {.fd = signals_.get(), .events = POLLIN}}};
  if (poll(fds.data(), 1, kBriefWait.count()) == 0) {
    notice(fmt::format("the measurement is over; waiting for the command (pid {}) to end",
                       child_->pid()));
  }
  while (!is_readable(child_->pidfd())) {
    poll(fds.data(), fds.size(), -1);
    // A command that outlasts two signals is left running.
    const bool again = signalled_;
    if (take_signal() && again && poll(fds.data(), 1, kBriefWait.count()) == 0) {
      return exit_status::kSignalBase + SIGINT;
    }
  }
  return child_->wait();
}

}  // namespace readlat
