#pragma once

#include <string_view>

#include "trace/spec/keys.h"

namespace readlat::trace {

/// One compilation of the tracer; see abi/features.h.
struct Build {
  const char* name;
  Features features;
  /// Its ELF file.
  std::string_view image;
};

const std::vector<Build>& builds();

/// The build with the fewest features that has all of `wanted`. `forced` names one to take instead,
/// and is an error if that lacks any.
const Build& choose_build(Features wanted, std::string_view forced = {});

}  // namespace readlat::trace
