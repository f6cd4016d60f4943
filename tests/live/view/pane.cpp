#include "pane.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <chrono>
#include <filesystem>
#include <thread>

#include "base/file.h"

namespace readlat::test {

using namespace std::chrono_literals;

Pane::Pane() {
  // Each prompt adds a line with the last status to a file.
  folder_.write("profile", "ulimit -c 0; PS1='$(echo $? >>" + folder_ / "statuses" + ")$ '\n");
  const auto started =
      tmux({"new-session", "-d", "-x", "80", "-y", "24", "-c", folder_.path(), "env", "-i",
            "PATH=/usr/bin:/bin", "TERM=screen", "LANG=C.UTF-8", "TMPDIR=" + folder_.path(),
            "ENV=" + folder_ / "profile", "READLAT=" + readlat_path(), "dash", "-i"});
  if (started.status != 0) throw std::runtime_error("cannot start tmux: " + started.err);
  await_shell();
}

Pane::~Pane() {
  close();
}

Result Pane::tmux(const Argv& arguments) const {
  return run(Argv{"tmux", "-u", "-f", "/dev/null", "-S", folder_ / "socket"} + arguments);
}

void Pane::enter(const std::string& line) const {
  tmux({"send-keys", "-l", line + '\n'});
}

void Pane::press(const Argv& keys) const {
  tmux(Argv{"send-keys"} + keys);
}

void Pane::resize(int width, int height) const {
  tmux({"resize-window", "-x", std::to_string(width), "-y", std::to_string(height)});
}

void Pane::close() const {
  tmux({"kill-server"});
}

pid_t Pane::start(const std::string& arguments, const std::string& prefix) const {
  std::filesystem::remove(folder_ / "pid");
  folder_.write("launch", "echo $$ >" + folder_ / "pid" + "; exec \"$READLAT\" \"$@\"\n");
  enter(prefix + " dash " + folder_ / "launch " + arguments);
  std::string pid;
  await_that("readlat's start",
             [&] { return (pid = try_read_file(folder_ / "pid").value_or("")).ends_with('\n'); });
  return std::stoi(pid);
}

std::string Pane::screen(bool attributes) const {
  return tmux({"capture-pane", attributes ? "-pe" : "-p"}).out;
}

void Pane::await_that(const std::string& what, const std::function<bool()>& holds) const {
  for (const auto end = std::chrono::steady_clock::now() + 1min; !holds();) {
    if (std::chrono::steady_clock::now() > end)
      throw std::runtime_error("waited in vain for " + what + ", with this screen:\n" + screen());
    std::this_thread::sleep_for(50ms);
  }
}

std::string Pane::await(const std::string& pattern, bool wanted) const {
  std::string text;
  await_that((wanted ? "" : "the end of ") + pattern, [&] {
    return testing::Value(text = screen(), testing::ContainsRegex(pattern)) == wanted;
  });
  return text;
}

std::string Pane::await(const std::string& pattern) const {
  return await(pattern, true);
}

std::string Pane::await_no(const std::string& pattern) const {
  return await(pattern, false);
}

std::string Pane::state() const {
  const auto ask = [this](const char* format) { return tmux({"display", "-p", format}).out; };
  const auto tty = ask("#{pane_tty}");
  return ask("alternate #{alternate_on}, cursor #{cursor_flag}, keypad #{keypad_cursor_flag}") +
         run({"stty", "-g", "-F", tty.substr(0, tty.size() - 1)}).out;
}

int Pane::await_shell() {
  std::string statuses;
  ++prompts_;
  await_that("the shell", [&] {
    statuses = try_read_file(folder_ / "statuses").value_or("");
    return std::ranges::count(statuses, '\n') >= prompts_;
  });
  await("(^|\n|\\^.)\\$\n*$");
  if (first_state_.empty()) first_state_ = state();
  EXPECT_EQ(state(), first_state_) << screen();
  return std::stoi(statuses.substr(statuses.rfind('\n', statuses.size() - 2) + 1));
}

}  // namespace readlat::test
