#include "view/screen.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>

#include "base/console.h"
#include "base/error.h"
#include "base/shell_word.h"
#include "base/strings.h"

#define NCURSES_NOMACROS
#include <curses.h>
#include <term.h>

namespace readlat::view {
namespace {

/// How long the rest of an arrow key's sequence may take, before its first byte counts as Esc.
constexpr int kEscapeDelayMs = 50;

enum ColourPair : short { kRed = 1, kYellow };

constexpr std::array<std::pair<int, Key>, 12> kCursesKeys{{{KEY_UP, kUp},
                                                           {KEY_DOWN, kDown},
                                                           {KEY_LEFT, kLeft},
                                                           {KEY_RIGHT, kRight},
                                                           {KEY_PPAGE, kPageUp},
                                                           {KEY_NPAGE, kPageDown},
                                                           {KEY_HOME, kHome},
                                                           {KEY_END, kEnd},
                                                           {KEY_ENTER, kEnter},
                                                           {'\r', kEnter},
                                                           {KEY_BACKSPACE, kBackspace},
                                                           {'\b', kBackspace}}};

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

/// Stdout's terminal, for reading too.
Fd open_terminal() {
  if ((fcntl(STDOUT_FILENO, F_GETFL) & O_ACCMODE) == O_RDWR)
    return Fd(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
  return Fd(open("/proc/self/fd/1", O_RDWR | O_NOCTTY | O_CLOEXEC));
}

/// The user's character set, and the C locale for all else.
locale_t open_locale() {
  if (const locale_t chosen = newlocale(LC_CTYPE_MASK, "", nullptr)) return chosen;
  // ssh passes on the name of a locale that the server often lacks.
  const auto names = to_lower(variable("LC_ALL") + variable("LC_CTYPE") + variable("LANG"));
  return newlocale(LC_CTYPE_MASK, names.find("utf") != std::string::npos ? "C.UTF-8" : "C",
                   nullptr);
}

/// With SIGTTOU and SIGTTIN blocked, the terminal can be put back from the background too.
sigset_t job_signals() {
  sigset_t set;
  sigemptyset(&set);
  for (const int number : {SIGWINCH, SIGTSTP, SIGCONT, SIGTTOU, SIGTTIN}) sigaddset(&set, number);
  return set;
}

/// ncurses leaves SIGTSTP alone only if it has a handler. Otherwise each refresh would discard it.
void keep_stop_signal_from_curses() {
  if (std::signal(SIGTSTP, [](int) {}) == SIG_IGN) std::signal(SIGTSTP, SIG_IGN);
}

/// Does what SIGTSTP does by default, and returns when the process is continued.
void stop_process() {
  const auto handler = std::signal(SIGTSTP, SIG_DFL);
  if (handler != SIG_IGN) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGTSTP);
    raise(SIGTSTP);
    sigprocmask(SIG_UNBLOCK, &set, nullptr);
    sigprocmask(SIG_BLOCK, &set, nullptr);
  }
  std::signal(SIGTSTP, handler);
}

bool is_in_foreground(int tty) {
  const pid_t owner = tcgetpgrp(tty);
  return owner < 0 || owner == getpgrp();  // Job control holds for the controlling terminal only.
}

short poll_now(int fd, short events) {
  pollfd entry{.fd = fd, .events = events};
  poll(&entry, 1, 0);
  return entry.revents;
}

/// What endwin() would send, for a signal handler, which may not call that.
std::string leaving_sequence() {
  static std::string sequence;
  sequence = "\x18";  // CAN ends an escape sequence that was cut short.
  for (const char* capability :
       std::array<const char*, 4>{exit_attribute_mode, cursor_normal, keypad_local,
                                  exit_ca_mode != nullptr ? exit_ca_mode : "\r\n"}) {
    if (capability == nullptr) continue;
    tputs(capability, 1, [](int byte) {
      sequence += static_cast<char>(byte);
      return byte;
    });
  }
  return sequence;
}

attr_t attributes_of(Look look, bool colour) {
  switch (look) {
    case Look::kPlain:
      return A_NORMAL;
    case Look::kStrong:
      return A_BOLD;
    case Look::kBar:
      return A_REVERSE;
    case Look::kAlert:
      return A_BOLD | (colour ? COLOR_PAIR(kRed) : 0);
    case Look::kWarning:
      return colour ? COLOR_PAIR(kYellow) : A_NORMAL;
  }
  return A_NORMAL;
}

}  // namespace

std::optional<std::string> screen_obstacle() {
  if (!open_terminal()) return "the terminal cannot be opened to read keys";
  const auto name = variable("TERM");
  int status = 0;
  bool can_draw = false;
  if (!name.empty() && setupterm(name.c_str(), STDOUT_FILENO, &status) == OK) {
    can_draw = cursor_address != nullptr;
    del_curterm(cur_term);
  }
  if (can_draw) return std::nullopt;
  return fmt::format("{}. Most terminals work with TERM=xterm",
                     name.empty()  ? "TERM is not set"
                     : status == 1 ? "a terminal of type " + shell_word(name) + " cannot draw it"
                                   : "terminfo has no terminal of type " + shell_word(name));
}

Screen::Screen() : tty_(open_terminal()), stream_(nullptr, std::fclose) {
  if (tty_) stream_.reset(fdopen(fcntl(tty_.get(), F_DUPFD_CLOEXEC, 0), "r+"));
  if (!stream_) throw os_error("cannot open the terminal");
  const sigset_t set = job_signals();
  signals_ = Fd(signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!signals_) throw os_error("cannot catch signals");
  if (!is_in_foreground(tty_.get()))
    notice("readlat is in the background. It traces, and the live view opens after fg.");
  sigprocmask(SIG_BLOCK, &set, nullptr);
  keep_stop_signal_from_curses();
  locale_ = open_locale();
  if (locale_ != nullptr) uselocale(locale_);
}

Screen::~Screen() {
  leave();
  if (screen_ != nullptr) delscreen(screen_);
  uselocale(LC_GLOBAL_LOCALE);
  if (locale_ != nullptr) freelocale(locale_);
  std::signal(SIGWINCH, SIG_DFL);
  if (std::signal(SIGTSTP, SIG_DFL) == SIG_IGN) std::signal(SIGTSTP, SIG_IGN);
  const sigset_t set = job_signals();
  sigprocmask(SIG_UNBLOCK, &set, nullptr);
}

void Screen::start_curses() {
  // LINES and COLUMNS in the environment would pin the size.
  use_env(false);
  use_tioctl(true);
  screen_ = newterm(nullptr, stream_.get(), stream_.get());
  if (screen_ == nullptr)
    throw Error("ncurses cannot start on this terminal", "Give -d 5 for one report.");
  // ncurses finds the process in the C locale, and would take each byte for a character.
  use_legacy_coding(0);
  set_escdelay(kEscapeDelayMs);
  typeahead(-1);
  nodelay(stdscr, true);
  colour_ =
      wants_colour(tty_.get()) && has_colors() && start_color() == OK && use_default_colors() == OK;
  if (!colour_) return;
  init_pair(kRed, COLOR_RED, -1);
  init_pair(kYellow, COLOR_YELLOW, -1);
}

void Screen::enter() {
  termios modes{};
  tcgetattr(tty_.get(), &modes);
  if (screen_ == nullptr) {
    start_curses();
  } else {
    def_shell_mode();
  }
  last_words_.emplace(tty_.get(), leaving_sequence(), modes);
  cbreak();
  noecho();
  keypad(stdscr, true);
  curs_set(0);
  // After Ctrl-S a write would block, and the tracer's events would go unread.
  tcgetattr(tty_.get(), &modes);
  modes.c_iflag &= ~tcflag_t{IXON};
  tcsetattr(tty_.get(), TCSANOW, &modes);
  def_prog_mode();
  clearok(curscr, true);
  wrefresh(stdscr);
}

void Screen::leave() {
  if (!shown()) return;
  endwin();
  last_words_.reset();
}

void Screen::follow_signals() {
  for (signalfd_siginfo signal{}; read(signals_.get(), &signal, sizeof signal) == sizeof signal;) {
    // After SIGSTOP, which cannot be caught, the shell may have had the screen.
    if (signal.ssi_signo == SIGTSTP || signal.ssi_signo == SIGCONT) leave();
    if (signal.ssi_signo == SIGTSTP) stop_process();
  }
  if (!is_in_foreground(tty_.get())) {
    leave();
  } else if (!shown()) {
    enter();
  }
}

void Screen::follow_size() {
  winsize window{};
  if (ioctl(tty_.get(), TIOCGWINSZ, &window) != 0 || window.ws_row == 0 || window.ws_col == 0 ||
      !is_term_resized(window.ws_row, window.ws_col)) {
    return;
  }
  resize_term(window.ws_row, window.ws_col);
  clearok(curscr, true);
}

bool Screen::has_news() const {
  return std::ranges::any_of(fds(), [](int fd) { return poll_now(fd, POLLIN) != 0; });
}

std::vector<Key> Screen::take_keys() {
  gone_ = gone_ || (poll_now(tty_.get(), 0) & (POLLHUP | POLLERR)) != 0;
  if (gone_) return {};
  follow_signals();
  if (!shown()) return {};
  follow_size();
  std::vector<Key> keys;
  for (int code; (code = wgetch(stdscr)) != ERR;) {
    const auto* named = std::ranges::find(kCursesKeys, code, &std::pair<int, Key>::first);
    if (named != kCursesKeys.end()) {
      keys.push_back(named->second);
    } else if (code == control('L')) {
      clearok(curscr, true);
    } else if (code < KEY_MIN) {
      keys.push_back(code);
    }
  }
  return keys;
}

Size Screen::size() const {
  if (!shown() || gone_) return {};
  return {static_cast<size_t>(getmaxx(stdscr)), static_cast<size_t>(getmaxy(stdscr))};
}

void Screen::draw(const Frame& frame) {
  // A terminal that takes nothing, as over a stalled connection, misses frames.
  if (!shown() || poll_now(tty_.get(), POLLOUT) != POLLOUT) return;
  werase(stdscr);
  int row = 0;
  for (const auto& line : frame) {
    const attr_t attributes = attributes_of(line.look, colour_);
    if (line.look == Look::kBar) mvwhline(stdscr, row, 0, ' ' | attributes, getmaxx(stdscr));
    wattrset(stdscr, static_cast<int>(attributes));
    mvwaddstr(stdscr, row++, 0, line.text.c_str());
  }
  wattrset(stdscr, A_NORMAL);
  wrefresh(stdscr);
}

}  // namespace readlat::view
