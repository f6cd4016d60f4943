#pragma once

#include "trace/sources/plan.h"

/// Every check of a request. The program, serve and the library all get them through Tracer.
namespace readlat::trace {

/// Throws for what is a mistake on any machine. It needs no privileges. `no_target` is the remedy
/// for a request with nothing to time.
void validate(const Request& request,
              const char* no_target =
                  "Name a target, such as --func vfs_read or --syscall read. See readlat --help.");

/// Throws for an option that none of the planned targets can serve. Returns a notice for each
/// option that has no effect, or less than the user may expect.
std::vector<std::string> validate(const Request& request, const Plan& plan);

}  // namespace readlat::trace
