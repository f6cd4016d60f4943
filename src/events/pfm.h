#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

/// The names that a processor's manual uses, from libpfm4. With LIBPFM_FORCE_PMU=skl or the like in
/// the environment, libpfm4 gives the names and encodings of another processor.
namespace readlat::events::pfm {

/// An event's encoding. It is no perf_event_attr, because libpfm4's headers define their own.
struct Code {
  uint32_t type;
  uint64_t config;
  uint64_t config1;
  uint64_t config2;
  /// The processor can sample it precisely.
  bool precise;
};

/// False if libpfm4 is not installed, in which case it knows no name.
bool available();

std::optional<Code> encode(const std::string& name);

/// Every EVENT or EVENT.UMASK of this machine's processor.
std::vector<std::string> names();

}  // namespace readlat::events::pfm
