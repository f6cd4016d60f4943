#pragma once

#include <string>
#include <vector>

/// What passes between the live view of `readlat top` and the terminal.
namespace readlat::view {

/// In cells.
struct Size {
  size_t width = 0;
  size_t height = 0;
};

/// No look says anything that the text does not, so a terminal may lack them all.
enum class Look { kPlain, kStrong, kBar, kAlert, kWarning };

struct Line {
  std::string text;
  Look look = Look::kPlain;
};

/// A screenful, from the top. Its text is printable, and fits.
using Frame = std::vector<Line>;

/// A byte that was typed, or one of these.
using Key = int;
enum NamedKey : Key {
  kEnter = '\n',
  kEscape = 0x1b,
  kBackspace = 0x7f,
  kUp = 0x100,
  kDown,
  kLeft,
  kRight,
  kPageUp,
  kPageDown,
  kHome,
  kEnd,
};

constexpr Key control(char letter) {
  return letter - 'A' + 1;
}

}  // namespace readlat::view
