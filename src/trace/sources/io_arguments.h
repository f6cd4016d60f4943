#pragma once

#include <string>

#include "abi/sites.h"
#include "kernel/types.h"

/// Where a call's file, size and offset are, and whether its result is a number of bytes.
namespace readlat::trace {

/// From the types and the names of a kernel function's parameters.
void describe_function_io(const kernel::Prototype& prototype, site& place);

/// A call that copies from one file to another is billed to its source, or else its `destination`.
void describe_syscall_io(const std::string& name, bool destination, site& place);

/// Makes the path that the call takes its file. False if it takes none. Of two, that is the first
/// that the call looks up.
bool describe_syscall_path(const std::string& name, site& place);

}  // namespace readlat::trace
