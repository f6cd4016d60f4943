#include "view/last_words.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

namespace readlat::view {
namespace {

constexpr std::array kHarmlessSignals{SIGCHLD, SIGCONT, SIGTSTP, SIGTTIN,
                                      SIGTTOU, SIGURG,  SIGWINCH};

/// All that the handler reads. It is not on the heap, which a crash may have spoiled.
struct {
  int fd;
  std::array<char, 256> words;
  size_t length;
  termios modes;
} testament;

/// The handler needs a stack of its own when the usual one has overflowed.
std::array<char, 1 << 16> spare_stack;

void restore_and_die(int number) {
  tcsetattr(testament.fd, TCSANOW, &testament.modes);
  [[maybe_unused]] const auto written =
      write(testament.fd, testament.words.data(), testament.length);
  raise(number);
}

}  // namespace

LastWords::LastWords(int fd, std::string_view words, const termios& modes) {
  testament.fd = fd;
  testament.length = words.copy(testament.words.data(), testament.words.size());
  testament.modes = modes;
  const stack_t stack{.ss_sp = spare_stack.data(), .ss_size = spare_stack.size()};
  sigaltstack(&stack, nullptr);
  struct sigaction action{};
  action.sa_handler = restore_and_die;
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_ONSTACK);
  for (int number = 1; number < NSIG; ++number) {
    struct sigaction before{};
    if (std::ranges::count(kHarmlessSignals, number) == 0 &&
        sigaction(number, nullptr, &before) == 0 && before.sa_handler == SIG_DFL &&
        sigaction(number, &action, nullptr) == 0) {
      caught_.push_back(number);
    }
  }
}

LastWords::~LastWords() {
  for (const int number : caught_) std::signal(number, SIG_DFL);
}

}  // namespace readlat::view
