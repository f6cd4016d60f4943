#pragma once

#include <optional>
#include <string>

#include "symbols/kernel_symbols.h"

namespace readlat::trace {

/// Names addresses in the kernel. It reads the symbols when they are first needed.
class KernelFrames {
 public:
  const symbols::KernelSymbols& table();

  /// The function that a return address is in, escaped, and without the compiler's suffixes.
  /// Nothing for the frames that probes add.
  std::optional<std::string> name(uint64_t return_address);

 private:
  std::optional<symbols::KernelSymbols> table_;
};

}  // namespace readlat::trace
