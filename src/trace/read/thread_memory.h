#pragma once

#include <string>

#include "trace/read/thread_files.h"

namespace readlat::trace {

/// Up to `size` bytes of the thread's memory. They end before the first page that is not resident,
/// so that the process takes no fault. They are none if we may not look, or if the process is so
/// stuck that its memory map stays locked.
std::string read_resident(ThreadId thread, uint64_t address, size_t size);

}  // namespace readlat::trace
