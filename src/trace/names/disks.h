#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "abi/sites.h"

/// Between the names of block devices, as lsblk shows them, and what the programs know of a disk.
namespace readlat::trace {

class Disks {
 public:
  explicit Disks(std::string sysfs = "/sys") : sysfs_(std::move(sysfs)) {}

  /// For --device: disks and partitions, by their names, paths or numbers. Throws a usage error for
  /// any other, which names the disks below a volume.
  std::vector<disk_range> ranges(const std::vector<std::string>& written) const;

  /// The name of a disk_range's `disk`; "8:16" if it is gone. Not escaped.
  std::string name(uint64_t disk) const;

 private:
  std::string folder_of(const std::string& kernel_name) const;
  std::string shown_name(const std::string& kernel_name) const;
  std::string find(const std::string& written) const;
  std::string whole_disk(const std::string& kernel_name) const;
  bool takes_requests(const std::string& kernel_name) const;
  void add_devices_below(const std::string& kernel_name, std::vector<std::string>& found) const;
  disk_range range(const std::string& written) const;

  std::string sysfs_;
};

}  // namespace readlat::trace
