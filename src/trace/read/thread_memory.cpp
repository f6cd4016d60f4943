#include "trace/read/thread_memory.h"

#include <fcntl.h>

#include <csignal>
#include <future>
#include <list>
#include <thread>

#include "base/fd.h"

namespace readlat::trace {
namespace {

std::string copy_resident(ThreadId thread, uint64_t address, size_t size) {
  constexpr uint64_t kPresent = uint64_t{1} << 63;
  const Fd pages(open(thread.path("pagemap").c_str(), O_RDONLY | O_CLOEXEC));
  const Fd memory(open(thread.path("mem").c_str(), O_RDONLY | O_CLOEXEC));
  const auto page_size = static_cast<uint64_t>(getpagesize());
  uint64_t resident = 0;
  while (resident < size) {
    const uint64_t page = (address + resident) / page_size;
    uint64_t entry = 0;
    if (pread(pages.get(), &entry, sizeof entry, static_cast<off_t>(page * sizeof entry)) <= 0 ||
        (entry & kPresent) == 0)
      break;
    resident = (page + 1) * page_size - address;
  }
  std::string bytes(std::min<uint64_t>(resident, size), '\0');
  const ssize_t got = pread(memory.get(), bytes.data(), bytes.size(), static_cast<off_t>(address));
  bytes.resize(got > 0 ? static_cast<size_t>(got) : 0);
  return bytes;
}

/// False if there is no room for a thread.
bool run_detached(std::packaged_task<std::string()> task) {
  // Signals are the main thread's business, and a new thread inherits the mask.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  bool started = true;
  try {
    std::thread(std::move(task)).detach();
  } catch (const std::system_error&) {
    started = false;
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return started;
}

}  // namespace

/// Only a fatal signal ends a wait for another process's memory map. So a thread of its own does
/// the reading, and is left behind if that takes too long.
std::string read_resident(ThreadId thread, uint64_t address, size_t size) {
  using namespace std::chrono_literals;
  constexpr auto kPatience = 1s;
  constexpr size_t kMaxLeftBehind = 3;
  thread_local std::list<std::pair<pid_t, std::future<std::string>>> left_behind;
  std::erase_if(left_behind, [](const auto& each) {
    return each.second.wait_for(0s) == std::future_status::ready;
  });
  if (left_behind.size() == kMaxLeftBehind) return "";
  for (const auto& [pid, unfinished] : left_behind) {
    if (pid == thread.pid) return "";
  }
  std::packaged_task<std::string()> task([=] { return copy_resident(thread, address, size); });
  auto bytes = task.get_future();
  if (!run_detached(std::move(task))) return "";
  if (bytes.wait_for(kPatience) == std::future_status::ready) return bytes.get();
  left_behind.emplace_back(thread.pid, std::move(bytes));
  return "";
}

}  // namespace readlat::trace
