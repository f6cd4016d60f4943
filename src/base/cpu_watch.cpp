#include "base/cpu_watch.h"

#include <fmt/core.h>
#include <linux/netlink.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <array>
#include <cerrno>

namespace readlat {
namespace {

/// The kernel removes a CPU's topology folder when the CPU goes offline, and makes a new one when
/// it is back. So a new inode shows that the CPU has been offline.
ino_t topology_inode(int cpu) {
  struct stat status{};
  stat(fmt::format("/sys/devices/system/cpu/cpu{}/topology", cpu).c_str(), &status);
  return status.st_ino;
}

Fd open_uevent_socket() {
  Fd fd(socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_KOBJECT_UEVENT));
  const sockaddr_nl from_kernel{.nl_family = AF_NETLINK, .nl_groups = 1};
  if (bind(fd.get(), reinterpret_cast<const sockaddr*>(&from_kernel), sizeof from_kernel) != 0) {
    return {};
  }
  return fd;
}

}  // namespace

CpuWatch::CpuWatch() : socket_(open_uevent_socket()) {
  take_arrivals();
}

bool CpuWatch::take_announcements() {
  bool announced = false;
  for (std::array<char, 64> start{};;) {
    const ssize_t size = recv(fd(), start.data(), start.size(), 0);
    if (size < 0) return announced || errno == ENOBUFS;
    announced |= std::string_view(start.data(), size).starts_with("online@/devices/system/cpu/");
  }
}

CpuList CpuWatch::take_arrivals() {
  CpuList arrivals;
  for (const int cpu : online_cpus()) {
    const ino_t now = topology_inode(cpu);
    const auto [known, added] = topology_inodes_.try_emplace(cpu, now);
    if (added || (now != 0 && now != known->second)) arrivals.push_back(cpu);
    known->second = now;
  }
  return arrivals;
}

std::string describe_arrival(int cpu, bool resumed, std::string_view measured) {
  if (resumed) {
    return fmt::format("CPU {} came online, and is {} from now on. Its first moments are missing.",
                       cpu, measured);
  }
  return fmt::format("CPU {} came online, and what runs there is not {}. Run again to include it.",
                     cpu, measured);
}

}  // namespace readlat
