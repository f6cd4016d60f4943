#include "run/child.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <array>
#include <cstdlib>

#include "base/executable.h"

namespace readlat {
namespace {

void leave_terminal(int output) {
  if (isatty(STDIN_FILENO) != 0) dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  for (const int fd : {STDOUT_FILENO, STDERR_FILENO}) {
    if (isatty(fd) != 0) dup2(output, fd);
  }
}

[[noreturn]] void run_child(int gate, const std::string& path, char* const* argv,
                            const Inherited& inherited, const Child::Options& options) {
  const pid_t self = getpid();
  if (options.stdout_to_stderr) dup2(STDERR_FILENO, STDOUT_FILENO);
  if (options.instead_of_terminal >= 0) leave_terminal(options.instead_of_terminal);
  char go = 0;
  if (recv(gate, &go, 1, 0) != 1) _exit(exit_status::kFailed);
  restore_process(inherited);
  if (options.before_exec) options.before_exec(self);
  // Not through libc's execve, which may be what is traced. execvp hands a script without #! to sh.
  syscall(SYS_execve, path.c_str(), argv, environ);
  if (errno == ENOEXEC) execvp(path.c_str(), argv);
  const int code = errno;
  send(gate, &code, sizeof code, MSG_NOSIGNAL);
  _exit(exit_status::kNotFound);
}

}  // namespace

Child::Child(const std::vector<std::string>& argv, const Inherited& inherited,
             const Options& options)
    : name_(argv.at(0)) {
  const std::string path = find_executable(name_);
  std::vector<char*> pointers;
  pointers.reserve(argv.size() + 1);
  for (const auto& argument : argv) pointers.push_back(const_cast<char*>(argument.c_str()));
  pointers.push_back(nullptr);

  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw os_error("cannot start the command");
  }
  gate_ = Fd(ends[0]);
  const Fd child_end(ends[1]);
  pid_ = fork();
  if (pid_ < 0) throw os_error("cannot start the command");
  if (pid_ == 0) {
    gate_.reset();
    run_child(child_end.get(), path, pointers.data(), inherited, options);
  }
  pidfd_ = open_pidfd(pid_);
  if (!pidfd_) throw os_error("cannot watch the command");
}

Child::~Child() {
  if (!gate_) return;
  gate_.reset();
  wait();
}

void Child::start() {
  const Fd gate = std::move(gate_);
  send(gate.get(), "g", 1, MSG_NOSIGNAL);
  int code = 0;
  if (recv(gate.get(), &code, sizeof code, MSG_WAITALL) != sizeof code) return;
  wait();
  throw cannot_run(name_, code);
}

int Child::wait() const {
  int status = 0;
  while (waitpid(pid_, &status, 0) < 0 && errno == EINTR) {
  }
  return WIFSIGNALED(status) ? exit_status::kSignalBase + WTERMSIG(status) : WEXITSTATUS(status);
}

}  // namespace readlat
