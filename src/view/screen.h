#pragma once

#include <array>
#include <clocale>
#include <cstdio>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/fd.h"
#include "view/frame.h"
#include "view/last_words.h"

struct screen;

namespace readlat::view {

/// Why the terminal on stdout cannot show the view, with the remedy. Nothing if it can.
std::optional<std::string> screen_obstacle();

/// The terminal on stdout, through ncurses. Keys come from it too, whatever stdin is. It is taken
/// over only while readlat is in the foreground, and is put back however the process ends.
/// While this lives, the thread has the user's character set.
class Screen {
 public:
  Screen();
  Screen(const Screen&) = delete;
  Screen& operator=(const Screen&) = delete;
  ~Screen();

  /// Call take_keys() when one of these is readable. They change, and may be -1.
  std::array<int, 2> fds() const { return {shown() ? tty_.get() : -1, signals_.get()}; }

  /// Whether one of fds() is readable now.
  bool has_news() const;

  /// Also follows resizes, Ctrl-Z and fg. Call it before each draw().
  std::vector<Key> take_keys();

  /// Whether the terminal has hung up.
  bool gone() const { return gone_; }

  /// It is empty while readlat is in the background.
  Size size() const;

  void draw(const Frame& frame);

 private:
  bool shown() const { return last_words_.has_value(); }
  void follow_signals();
  void follow_size();
  void start_curses();
  void enter();
  void leave();

  Fd tty_;
  Fd signals_;
  std::unique_ptr<FILE, int (*)(FILE*)> stream_;
  locale_t locale_;
  screen* screen_ = nullptr;
  std::optional<LastWords> last_words_;
  bool colour_ = false;
  bool gone_ = false;
};

}  // namespace readlat::view
