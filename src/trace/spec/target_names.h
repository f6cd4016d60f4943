#pragma once

#include <string>
#include <vector>

#include "trace/spec/request.h"

/// Decides what kind of target each name stands for, however it is spelled.
namespace readlat::trace {

/// The request with each name in the list of its kind, without bpftrace's prefixes. Among its
/// functions, FILE:SYMBOL is then a user function, and any other is read by KernelName::parse().
Request with_names_sorted(Request request, std::vector<std::string>& notices);

}  // namespace readlat::trace
