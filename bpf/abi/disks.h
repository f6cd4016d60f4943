// What BPF and C++ share about disks.
#pragma once

#include "abi/types.h"

enum { MAX_DISK_RANGES = 64, DISK_NAME_SIZE = 32, DISK_MINOR_BITS = 20 };

// A disk is known by its device number, or by this bit, its subsystem and its namespace.
#define DISK_IS_NVME (1ULL << 42)

// The sectors of one disk that --device chooses.
struct disk_range {
  __u64 disk;
  __u64 first_sector;
  __u64 end_sector;
};

// With NVMe multipath, the requests for nvme0n1 run on hidden disks named like nvme0c2n1, whose
// device numbers nothing shows. This gives both names the same value, and any other name 0.
static inline __u64 nvme_disk(const char* name) {
  if (name[0] != 'n' || name[1] != 'v' || name[2] != 'm' || name[3] != 'e') return 0;
  __u64 subsystem = 0;
  __u64 number = 0;
  int letters = 0;
  for (int i = 4; i < DISK_NAME_SIZE && name[i] != 0; i++) {
    if (name[i] >= '0' && name[i] <= '9') {
      number = number * 10 + (name[i] - '0');
      continue;
    }
    if (letters == 0) subsystem = number;
    letters = 1;
    number = 0;
  }
  const __u64 mask = (1ULL << DISK_MINOR_BITS) - 1;
  return DISK_IS_NVME | (subsystem & mask) << DISK_MINOR_BITS | (number & mask);
}

ABI_SIZE(disk_range, 24);
