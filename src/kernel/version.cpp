#include "kernel/version.h"

#include <sys/utsname.h>

#include <array>

#include "base/strings.h"

namespace readlat::kernel {
namespace {

using Version = std::array<uint64_t, 3>;

Version parse_version(std::string_view text) {
  Version version{};
  const auto parts = split(text.substr(0, text.find_first_not_of("0123456789.")), '.');
  for (size_t i = 0; i < std::min(parts.size(), version.size()); ++i)
    version.at(i) = to_unsigned(parts[i]).value_or(0);
  return version;
}

}  // namespace

bool user_reads_take_lock(std::string_view release, std::string_view version) {
  // Debian's release hides the last number.
  constexpr std::string_view kDebian = "Debian ";
  const size_t debian = version.find(kDebian);
  const Version own = parse_version(
      debian == std::string_view::npos ? release : version.substr(debian + kDebian.size()));
  const bool has_backport = own >= Version{6, 1, 39} && own < Version{6, 2, 0};
  return own >= Version{5, 19, 0} && own < Version{6, 5, 0} && !has_backport;
}

bool user_reads_take_lock() {
  utsname names{};
  uname(&names);
  return user_reads_take_lock(names.release, names.version);
}

}  // namespace readlat::kernel
