#include "base/stream.h"

#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <ctime>
#include <optional>
#include <utility>

namespace readlat {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kTickMs = 100;

thread_local Patience current_patience;

/// Interrupts the system call that blocks while this lives. O_NONBLOCK would not do: it would hold
/// for the command and the shell too, which share the descriptor.
class Ticker {
 public:
  Ticker() { set({.tv_nsec = kTickMs * 1'000'000L}); }
  Ticker(const Ticker&) = delete;
  Ticker& operator=(const Ticker&) = delete;
  ~Ticker() { set({}); }

 private:
  static std::optional<timer_t> make_timer() {
    // Its default is to be ignored, so a handler that does nothing changes nothing else.
    constexpr int kSignal = SIGURG;
    struct sigaction action{};
    action.sa_handler = [](int) {};
    sigaction(kSignal, &action, nullptr);
    sigaddset(&action.sa_mask, kSignal);
    sigprocmask(SIG_UNBLOCK, &action.sa_mask, nullptr);
    sigevent event{.sigev_signo = kSignal, .sigev_notify = SIGEV_SIGNAL};
    timer_t timer{};
    if (timer_create(CLOCK_MONOTONIC, &event, &timer) != 0) return std::nullopt;
    return timer;
  }

  static void set(timespec period) {
    static const auto timer = make_timer();
    const itimerspec times{.it_interval = period, .it_value = period};
    if (timer) timer_settime(*timer, 0, &times, nullptr);
  }
};

}  // namespace

void set_patience(Patience patience) {
  current_patience = std::move(patience);
}

int Stream::write(std::string_view text) {
  if (!has_backlog()) return write_while_patient(text);
  backlog_ += text;
  return 0;
}

int Stream::flush() {
  return write_while_patient(std::exchange(backlog_, {}));
}

int Stream::write_while_patient(std::string_view text) {
  std::optional<Ticker> ticker;
  if (current_patience && !text.empty()) ticker.emplace();
  for (auto progress = Clock::now(); !text.empty();) {
    const ssize_t size = ::write(fd_, text.data(), text.size());
    if (size > 0) {
      text.remove_prefix(static_cast<size_t>(size));
      progress = Clock::now();
    } else if (errno == EAGAIN) {  // Whoever shares the descriptor made it non-blocking.
      pollfd writable{.fd = fd_, .events = POLLOUT};
      if (poll(&writable, 1, kTickMs) > 0) continue;
    } else if (errno != EINTR) {
      return errno;
    }
    if (!text.empty() && current_patience && !current_patience(Clock::now() - progress)) {
      backlog_ = text;
      break;
    }
  }
  return 0;
}

}  // namespace readlat
