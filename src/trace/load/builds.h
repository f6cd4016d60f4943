#pragma once

#include <string_view>

#include "trace/spec/keys.h"

namespace readlat::trace {

/// One compilation of the tracer; see abi/features.h.
struct Build {
  const char* name;
  /// The features that a run must have, and all that it may have.
  Features required;
  Features allowed;
  /// Its ELF file.
  std::string_view image;
};

/// The build with the fewest features that can make a run with `wanted`. `forced` names one to take
/// instead, and is an error if that cannot.
const Build& choose_build(Features wanted, std::string_view forced = {});

}  // namespace readlat::trace
