#pragma once

#include <memory>
#include <string>
#include <vector>

#include "userfunc/locate.h"
#include "userfunc/seccomp.h"

namespace readlat::userfunc {

/// What the traced processes might do that would make a uretprobe harm them. Each field is the
/// evidence, as a clause like "app uses swapcontext", or empty.
struct Hazards {
  std::string unwinding;
  std::string cancelling;
  std::string switching;
  /// A handler on a higher stack makes the kernel forget the calls that it interrupted.
  std::string signal_stack;
  /// Code may run that cannot be seen now.
  std::string unseen;
  /// A seccomp filter may kill a process for the system call that the trampoline makes.
  std::string seccomp;
  /// Only the processes that were examined will run the file.
  bool processes_known = true;
  /// The files of those processes.
  std::vector<std::shared_ptr<symbols::ElfFile>> files;
};

/// Looks at every file of the processes that will run `target`.
Hazards find_hazards(const Located& target, const Query& query,
                     bool trampoline_is_filtered = seccomp_filters_trampoline());

}  // namespace readlat::userfunc
