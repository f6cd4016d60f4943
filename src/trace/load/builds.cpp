#include "trace/load/builds.h"

#include <fmt/core.h>

#include <bit>

#include "base/error.h"
#include "base/strings.h"
#include "trace/sources/skeleton.h"

// After the types that they name.
#include "tracer_builds.h"

namespace readlat::trace {
namespace {

/// Every build is opened through the general one's skeleton, so their variables have to agree.
template <class Generated>
std::string_view image_of() {
  static_assert(sizeof *Generated::rodata == sizeof *tracer_general_bpf::rodata &&
                sizeof *Generated::bss == sizeof *tracer_general_bpf::bss);
  size_t size = 0;
  const auto* bytes = static_cast<const char*>(Generated::elf_bytes(&size));
  return {bytes, size};
}

const std::vector<Build>& builds() {
#define DESCRIBE_BUILD(name, required, optional) \
  {#name, required, (required) | (optional), image_of<tracer_##name##_bpf>()},
  static const std::vector<Build> all{BUILDS(DESCRIBE_BUILD)};
  return all;
}

}  // namespace

const Build& choose_build(Features wanted, std::string_view forced) {
  const Build* chosen = nullptr;
  std::vector<std::string> able;
  for (const auto& build : builds()) {
    if ((wanted & ~build.allowed) != 0 || (build.required & ~wanted) != 0) continue;
    able.emplace_back(build.name);
    if (!forced.empty() && forced != build.name) continue;
    if (chosen == nullptr || std::popcount(build.allowed) < std::popcount(chosen->allowed))
      chosen = &build;
  }
  if (chosen != nullptr) return *chosen;
  throw usage_error(fmt::format("READLAT_BUILD: no build '{}' can make this run", forced),
                    fmt::format("Use {}, or leave it unset.", join_words(able, "or")));
}

}  // namespace readlat::trace
