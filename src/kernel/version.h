#pragma once

#include <string_view>

namespace readlat::kernel {

/// Whether a BPF program's read of user memory may take the spinlock of the kernel's vmalloc areas,
/// and so hang the CPU if it has interrupted the lock's holder. No trial can safely show that.
/// `release` and `version` are as uname gives them.
bool user_reads_take_lock(std::string_view release, std::string_view version);
bool user_reads_take_lock();

}  // namespace readlat::kernel
