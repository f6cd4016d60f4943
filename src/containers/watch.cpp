#include "containers/watch.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>

#include <array>
#include <csignal>
#include <cstring>

#include "base/cgroup.h"
#include "base/error.h"
#include "containers/folders.h"

namespace readlat::containers {

std::shared_ptr<Watch> Watch::shared() {
  static std::mutex making;
  static std::weak_ptr<Watch> existing;
  const std::scoped_lock held(making);
  auto watch = existing.lock();
  if (!watch) existing = watch = std::make_shared<Watch>(cgroup_mount(), "");
  return watch;
}

Watch::Watch(Mount cgroups, std::string root)
    : mount_(std::move(cgroups)), runtimes_(std::move(root)), stop_(eventfd(0, EFD_CLOEXEC)) {
  if (!stop_) throw os_error("cannot watch for containers");
  if (mount_.root == "/") mount_.root.clear();
  changes_ = Fd(inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
  if (!changes_) go_blind(errno);
  rescan();
  resume();
}

void Watch::pause() {
  if (!thread_.joinable()) return;
  eventfd_write(stop_.get(), 1);
  thread_.join();
}

void Watch::resume() {
  if (thread_.joinable()) return;
  // Signals are the main thread's business, and a new thread inherits the mask.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  thread_ = std::thread([this] { follow(); });
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void Watch::follow() {
  constexpr int kBlindPeriodMs = 500;
  std::array<pollfd, 2> fds{
      {{.fd = stop_.get(), .events = POLLIN}, {.fd = changes_.get(), .events = POLLIN}}};
  while (fds[0].revents == 0) {
    auto held = lock();
    catch_up();
    const int timeout = blind_ ? kBlindPeriodMs : -1;
    held.unlock();
    poll(fds.data(), fds.size(), timeout);
  }
  eventfd_t count = 0;
  eventfd_read(stop_.get(), &count);
}

void Watch::add(Listener& listener) {
  const auto held = lock();
  catch_up();
  listeners_.push_back(&listener);
  for (const auto& [path, node] : nodes_) listener.added(node.cgroup);
}

void Watch::drop(Listener& listener) {
  const auto held = lock();
  std::erase(listeners_, &listener);
}

std::vector<const Cgroup*> Watch::all() const {
  std::vector<const Cgroup*> cgroups;
  cgroups.reserve(nodes_.size());
  for (const auto& [path, node] : nodes_) cgroups.push_back(&node.cgroup);
  return cgroups;
}

void Watch::catch_up() {
  if (!read_events() || blind_) rescan();
}

/// False if the kernel has dropped some.
bool Watch::read_events() {
  bool complete = true;
  std::array<char, 16384> bytes;
  for (ssize_t size = 0; (size = read(changes_.get(), bytes.data(), bytes.size())) > 0;) {
    runtimes_.forget_processes();
    inotify_event event{};
    for (ssize_t at = 0; at < size; at += static_cast<ssize_t>(sizeof event + event.len)) {
      std::memcpy(&event, bytes.data() + at, sizeof event);
      if ((event.mask & IN_Q_OVERFLOW) != 0) complete = false;
      const auto parent = paths_.find(event.wd);
      if ((event.mask & IN_ISDIR) == 0 || event.len == 0 || parent == paths_.end()) continue;
      refresh(parent->second + "/" + (bytes.data() + at + sizeof event), false);
    }
  }
  return complete;
}

void Watch::rescan() {
  runtimes_.forget_processes();
  std::vector<std::string> gone;
  for (const auto& [path, node] : nodes_) {
    if (!file_identity(node.cgroup.folder)) gone.push_back(path);
  }
  for (const auto& path : gone) erase(path);
  refresh("", true);
}

/// Goes by what is there now, since a restart may have made a new cgroup of the same name by the
/// time that an event is read. The children of a new cgroup are always looked at.
void Watch::refresh(const std::string& path, bool with_children) {
  for (std::vector<std::string> pending{path}; !pending.empty();) {
    const std::string next = std::move(pending.back());
    pending.pop_back();
    const auto now = file_identity(mount_.point + next);
    const auto known = nodes_.find(next);
    const bool is_same = now && known != nodes_.end() && known->second.cgroup.id == now->inode;
    if (!is_same) erase(next);
    if (!now || (is_same && !with_children)) continue;
    if (!is_same) insert(next, now->inode);
    for (const auto& name : folders_in(mount_.point + next))
      pending.push_back(fmt::format("{}/{}", next, name));
  }
}

/// A container's name is read here, once, so one that is renamed keeps its earlier name for the
/// run. A cgroup that comes and goes while readlat gets no CPU never gets here, and is "(unknown)".
void Watch::insert(const std::string& path, uint64_t id) {
  Node node{{.id = id, .folder = mount_.point + path}};
  if (changes_) {
    node.descriptor = inotify_add_watch(changes_.get(), node.cgroup.folder.c_str(),
                                        IN_CREATE | IN_DELETE | IN_ONLYDIR);
    if (node.descriptor >= 0) paths_[node.descriptor] = path;
    if (node.descriptor < 0 && (errno == ENOSPC || errno == ENOMEM)) go_blind(errno);
  }
  auto& container = node.cgroup.container;
  if (const auto parent = nodes_.find(path.substr(0, path.rfind('/'))); parent != nodes_.end()) {
    node.cgroup.parent_id = parent->second.cgroup.id;
    container = parent->second.cgroup.container;
  }
  const auto clue = clue_in(mount_.root + path);
  auto own = clue ? runtimes_.identify(*clue) : std::nullopt;
  // A container can make a cgroup that is named like another's.
  const auto has_same_id = [&](const auto& other) {
    const auto& theirs = other.second.cgroup.container;
    return theirs && theirs->id == own->id;
  };
  if (own && container && own->id != container->id && std::ranges::any_of(nodes_, has_same_id))
    own.reset();
  // Inside a container, a name says more than the id of what runs in it.
  if (own && (!container || container->name.empty() || !own->name.empty()))
    container = std::make_shared<const Container>(*std::move(own));
  const Cgroup& added = (nodes_[path] = std::move(node)).cgroup;
  for (Listener* listener : listeners_) listener->added(added);
}

void Watch::erase(const std::string& path) {
  const auto erase_one = [this](auto entry) {
    const Node& node = entry->second;
    // The kernel would keep the watch on a cgroup that is gone.
    if (paths_.erase(node.descriptor) > 0) inotify_rm_watch(changes_.get(), node.descriptor);
    for (Listener* listener : listeners_) listener->removed(node.cgroup);
    nodes_.erase(entry);
  };
  const auto end = nodes_.lower_bound(path + static_cast<char>('/' + 1));
  while (end != nodes_.begin() && std::prev(end)->first.starts_with(path + '/'))
    erase_one(std::prev(end));
  if (const auto own = nodes_.find(path); own != nodes_.end()) erase_one(own);
}

void Watch::go_blind(int code) {
  if (std::exchange(blind_, true)) return;
  news_.add(
      fmt::format("inotify cannot watch the cgroups ({}), so a container is noticed up to half a "
                  "second late. Raise fs.inotify.max_user_watches and max_user_instances.",
                  describe_errno(code)));
}

}  // namespace readlat::containers
