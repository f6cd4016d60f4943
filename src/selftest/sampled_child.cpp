#include "selftest/sampled_child.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <chrono>

#include "sample/sampler.h"

namespace readlat::selftest {
namespace {

/// A forked copy of this process that works once it is told to. It ends when its socket closes.
class Worker {
 public:
  Worker(const std::function<void()>& prepare, const std::function<void()>& work) {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
      throw os_error("cannot start the test");
    socket_ = Fd(ends[0]);
    Fd other_end(ends[1]);
    pid_ = fork();
    if (pid_ < 0) throw os_error("cannot start the test");
    if (pid_ == 0) std::swap(socket_, other_end);
    other_end.reset();
    if (pid_ == 0) {
      prepare();
      if (tell() && hear()) work();
      _exit(0);
    }
    hear();
  }
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() {
    socket_.reset();
    waitpid(pid_, nullptr, 0);
  }

  pid_t pid() const { return pid_; }
  bool tell() const { return send(socket_.get(), "g", 1, MSG_NOSIGNAL) == 1; }

  bool ends_within(int milliseconds) const {
    pollfd closed{.fd = socket_.get(), .events = POLLIN};
    return poll(&closed, 1, milliseconds) > 0;
  }

 private:
  bool hear() const {
    char word = 0;
    return recv(socket_.get(), &word, 1, 0) == 1;
  }

  Fd socket_;
  pid_t pid_ = -1;
};

}  // namespace

model::Profile sample_child(sample::Options options, const std::function<void()>& prepare,
                            const std::function<void()>& work) {
  const Worker worker(prepare, work);
  options.tasks.pids = {worker.pid()};
  options.unwind = sample::Unwind::kFramePointers;
  options.complete_keys();
  const auto plan = sample::make_plan(options, events::Catalogue());
  sample::Sampler sampler(options, plan, {});
  sampler.start(std::nullopt);
  const auto start = std::chrono::steady_clock::now();
  worker.tell();
  while (!worker.ends_within(10)) sampler.read();
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
  return sampler.finish({.seconds = took.count()});
}

}  // namespace readlat::selftest
