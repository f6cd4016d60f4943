#include "support/process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <ostream>

#include "base/error.h"
#include "support/environment.h"

namespace readlat::test {
namespace {

constexpr int kSilenceLimitMs = 240'000;

/// The reading end, then the writing end.
std::array<Fd, 2> make_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw os_error("cannot make a pipe");
  return {Fd(ends[0]), Fd(ends[1])};
}

void drain(Fd& fd, std::string& text) {
  std::array<char, 65536> chunk;
  const ssize_t size = read(fd.get(), chunk.data(), chunk.size());
  if (size > 0) {
    text.append(chunk.data(), static_cast<size_t>(size));
  } else {
    fd.reset();
  }
}

}  // namespace

Argv operator+(Argv first, const Argv& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::ostream& operator<<(std::ostream& stream, const Result& result) {
  constexpr size_t kMax = 4000;
  return stream << "status " << result.status << "\nstdout:\n"
                << result.out.substr(0, kMax) << "\nstderr:\n"
                << result.err.substr(0, kMax);
}

Process::Process(const Argv& argv) {
  auto in = make_pipe(), out = make_pipe(), err = make_pipe();
  std::vector<char*> pointers;
  for (const auto& argument : argv) pointers.push_back(const_cast<char*>(argument.c_str()));
  pointers.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, in[0].get(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, out[1].get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, err[1].get(), STDERR_FILENO);
  // Those that ctest and libcurl leave open would take numbers that the workloads count on.
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  const int code = posix_spawnp(&pid_, pointers[0], &actions, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (code != 0) throw os_error("cannot run " + argv[0], code);
  in_ = std::move(in[1]);
  out_ = std::move(out[0]);
  err_ = std::move(err[0]);
}

Process::~Process() {
  if (result_.status >= 0) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

void Process::send(const std::string& text) const {
  if (write(in_.get(), text.data(), text.size()) < 0) throw os_error("cannot write to a process");
}

void Process::signal(int number) const {
  kill(pid_, number);
}

bool Process::read_more() {
  if (!out_ && !err_) return false;
  std::array<pollfd, 2> fds{
      {{.fd = out_.get(), .events = POLLIN}, {.fd = err_.get(), .events = POLLIN}}};
  if (poll(fds.data(), fds.size(), kSilenceLimitMs) == 0) {
    throw Error("the process hangs; its stderr:\n" + result_.err);
  }
  if (fds[0].revents != 0) drain(out_, result_.out);
  if (fds[1].revents != 0) drain(err_, result_.err);
  return true;
}

const std::string& Process::await(std::string Result::* which, const std::string& text) {
  const std::string& stream = result_.*which;
  while (stream.find(text) == std::string::npos) {
    if (!read_more()) throw Error("the process ended without '" + text + "':\n" + result_.err);
  }
  return stream;
}

Result Process::finish() {
  in_.reset();
  while (read_more()) {
  }
  int status = 0;
  waitpid(pid_, &status, 0);
  result_.status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  return result_;
}

Result run(const Argv& argv) {
  return Process(argv).finish();
}

Result run_readlat(const Argv& arguments) {
  return run(Argv{readlat_path()} + arguments);
}

Result run_shell(const std::string& script) {
  return run({"env", "READLAT=" + readlat_path(), "bash", "-c", script});
}

}  // namespace readlat::test
