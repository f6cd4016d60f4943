#pragma once

#include "trace/values/bind.h"

/// The key op: which of its many jobs a call is for.
namespace readlat::trace {

/// Nothing if the system call has only one.
std::optional<BoundValue> syscall_operation(const std::string& name);

/// Of the request that is the tracepoint's argument number `index`.
BoundValue disk_operation(const Signature& signature, unsigned index);

}  // namespace readlat::trace
