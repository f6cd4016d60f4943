#include "trace/names/disks.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/file.h"
#include "base/strings.h"
#include "events/files.h"
#include "trace/names/words.h"

namespace readlat::trace {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t kMinorMask = (1U << DISK_MINOR_BITS) - 1;

/// Where a link in sysfs leads; empty if it is not there.
fs::path target_of(const std::string& link) {
  std::error_code missing;
  return fs::canonical(link, missing);
}

uint64_t read_number(const std::string& path) {
  return to_unsigned(read_setting(path).value_or("")).value_or(0);
}

/// "8:16".
std::string number_text(uint64_t major, uint64_t minor) {
  return fmt::format("{}:{}", major, minor);
}

}  // namespace

std::string Disks::folder_of(const std::string& kernel_name) const {
  return sysfs_ + "/class/block/" + kernel_name;
}

std::string Disks::shown_name(const std::string& kernel_name) const {
  auto name = kernel_name;
  std::ranges::replace(name, '!', '/');  // As in cciss/c0d0.
  return read_setting(folder_of(kernel_name) + "/dm/name").value_or(name);
}

std::string Disks::name(uint64_t disk) const {
  const uint64_t major = (disk & ~DISK_IS_NVME) >> DISK_MINOR_BITS;
  if ((disk & DISK_IS_NVME) != 0) return fmt::format("nvme{}n{}", major, disk & kMinorMask);
  const auto number = number_text(major, disk & kMinorMask);
  const auto folder = target_of(sysfs_ + "/dev/block/" + number);
  return folder.empty() ? number : shown_name(folder.filename());
}

/// The kernel's name for it.
std::string Disks::find(const std::string& written) const {
  const auto by_number = [&](const std::string& number) {
    return target_of(sysfs_ + "/dev/block/" + number).filename().string();
  };
  struct stat status{};
  const bool exists = stat(written.c_str(), &status) == 0;
  std::string name = written;
  if (exists && S_ISBLK(status.st_mode)) {
    name = number_text(major(status.st_rdev), minor(status.st_rdev));
  } else {
    // A service may have a /dev of its own, with no disks in it.
    for (const std::string_view folder : {"/dev/", "mapper/"}) {
      if (name.starts_with(folder)) name.erase(0, folder.size());
    }
  }
  std::vector<std::string> disks;
  for (const auto& device : events::list_folder(folder_of(""))) {
    const auto shown = shown_name(device);
    if (name == device || name == shown || name == read_setting(folder_of(device) + "/dev"))
      return device;
    if (device == whole_disk(device) && takes_requests(device) &&
        read_number(folder_of(device) + "/size") > 0 &&
        read_number(folder_of(device) + "/hidden") == 0) {
      disks.push_back(shown);
    }
  }
  const auto holder =
      exists ? by_number(number_text(major(status.st_dev), minor(status.st_dev))) : "";
  if (!holder.empty() && written.find('/') != std::string::npos) {
    throw usage_error(fmt::format("--device: {} is not a block device", written),
                      fmt::format("It is stored on {}.", shown_name(holder)));
  }
  throw usage_error(fmt::format("--device: there is no disk '{}'", written),
                    disks.empty() ? "This machine shows none in /sys/class/block."
                                  : fmt::format("The disks here are {}.", name_some(disks)));
}

std::string Disks::whole_disk(const std::string& kernel_name) const {
  const auto folder = folder_of(kernel_name);
  if (!path_exists(folder + "/partition")) return kernel_name;
  return target_of(folder).parent_path().filename();
}

bool Disks::takes_requests(const std::string& kernel_name) const {
  const auto disk = whole_disk(kernel_name);
  return nvme_disk(disk.c_str()) != 0 || path_exists(folder_of(disk) + "/mq");
}

void Disks::add_devices_below(const std::string& kernel_name,
                              std::vector<std::string>& found) const {
  for (const auto& below : events::list_folder(folder_of(whole_disk(kernel_name)) + "/slaves")) {
    if (!takes_requests(below)) {
      add_devices_below(below, found);
    } else if (std::ranges::count(found, below) == 0) {
      found.push_back(below);
    }
  }
}

/// A disk stands for all its requests, and with NVMe multipath for those of all its paths. A
/// partition stands for the requests for its sectors, which leaves out cache flushes.
disk_range Disks::range(const std::string& written) const {
  const auto device = find(written);
  if (!takes_requests(device)) {
    std::vector<std::string> below;
    add_devices_below(device, below);
    throw usage_error(fmt::format("--device: {} has no requests of its own", written),
                      below.empty()
                          ? "Time the calls that use it, with --reads or --writes."
                          : fmt::format("It passes its I/O on to the disks below: use --device {}.",
                                        join(below, ",")));
  }
  const auto disk = whole_disk(device);
  disk_range range{.disk = nvme_disk(disk.c_str()), .end_sector = IO_UNKNOWN};
  if (range.disk == 0) {
    const auto number = read_file(folder_of(disk) + "/dev");
    const auto halves = split(trim(number), ':');
    range.disk = to_unsigned(halves.front()).value_or(0) << DISK_MINOR_BITS |
                 to_unsigned(halves.back()).value_or(0);
  }
  if (device != disk) {
    range.first_sector = read_number(folder_of(device) + "/start");
    range.end_sector = range.first_sector + read_number(folder_of(device) + "/size");
  }
  return range;
}

std::vector<disk_range> Disks::ranges(const std::vector<std::string>& written) const {
  if (written.size() > MAX_DISK_RANGES) {
    throw usage_error(fmt::format("--device takes at most {} names", +MAX_DISK_RANGES),
                      "Use --disk --by device for all of them.");
  }
  std::vector<disk_range> ranges;
  ranges.reserve(written.size());
  for (const auto& name : written) ranges.push_back(range(name));
  return ranges;
}

}  // namespace readlat::trace
