#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "base/fd.h"
#include "base/mounts.h"
#include "containers/news.h"
#include "containers/runtimes.h"

namespace readlat::containers {

struct Cgroup {
  uint64_t id = 0;
  uint64_t parent_id = 0;
  std::string folder;
  /// Null outside all containers.
  std::shared_ptr<const Container> container;
};

/// Keeps up with the machine's cgroups, and finds each one's container as soon as it is made. That
/// takes a thread: `run --rm` deletes a container's files a moment after its last call.
class Watch {
 public:
  /// Its functions are called with the watch locked, on any thread. A parent is added before its
  /// children, and removed after them.
  class Listener {
   public:
    virtual ~Listener() = default;
    virtual void added(const Cgroup& cgroup) = 0;
    virtual void removed(const Cgroup& cgroup) = 0;
  };

  /// The one watch on this machine's cgroups, which lasts while anyone holds it. Throws if there is
  /// no cgroup v2.
  static std::shared_ptr<Watch> shared();

  /// The runtimes' files are under `root`.
  Watch(Mount cgroups, std::string root);
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  ~Watch() { pause(); }

  /// There is no thread between these two. The kernel queues what happens meanwhile.
  void pause();
  void resume();

  /// Tells `listener` of the cgroups that there are, and of each change until it is dropped.
  void add(Listener& listener);
  void drop(Listener& listener);

  /// The rest, and the listeners' own state, need this lock.
  [[nodiscard]] std::unique_lock<std::mutex> lock() { return std::unique_lock(mutex_); }

  /// Takes in what has happened up to now, without waiting for the thread.
  void catch_up();

  std::vector<const Cgroup*> all() const;
  News& news() { return news_; }

 private:
  struct Node {
    Cgroup cgroup;
    int descriptor = -1;
  };

  void follow();
  bool read_events();
  void refresh(const std::string& path, bool with_children);
  void insert(const std::string& path, uint64_t id);
  void erase(const std::string& path);
  void rescan();
  void go_blind(int code);

  Mount mount_;
  Runtimes runtimes_;
  Fd changes_;
  Fd stop_;
  /// By their paths under the mount point, which is "". So a parent comes before its children.
  std::map<std::string, Node> nodes_;
  std::map<int, std::string> paths_;
  /// Some changes are not reported, so only a new scan finds them.
  bool blind_ = false;
  std::vector<Listener*> listeners_;
  News news_;
  std::mutex mutex_;
  std::thread thread_;
};

}  // namespace readlat::containers
