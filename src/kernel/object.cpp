#include "kernel/object.h"

#include <fmt/core.h>

#include <cstdio>

#include "kernel/features.h"

namespace readlat::kernel {
namespace {

int print_unless_debug(libbpf_print_level level, const char* format, va_list arguments) {
  return level == LIBBPF_DEBUG ? 0 : std::vfprintf(stderr, format, arguments);
}

}  // namespace

void set_verbose(bool verbose) {
  libbpf_set_print(verbose ? print_unless_debug : nullptr);
}

Error load_error(const std::string& what, int code) {
  if (const auto limited = code == EPERM ? locked_memory_obstacle() : std::nullopt)
    return Error(fmt::format("cannot load {}: {}", what, limited->what()), limited->remedy());
  const char* remedy =
      "Run again with -v for the verifier's log; readlat doctor shows what works here.";
  if (code == ENOMEM) remedy = "Lower the limits (--max-keys, --max-threads, --max-depth).";
  if (code == EPERM)
    remedy = "A security policy may forbid it; readlat doctor shows what works here.";
  return os_error("the kernel did not load " + what, code, remedy);
}

Link attach(const bpf_program* program) {
  Link link(bpf_program__attach(program));
  if (link) return link;
  const int code = errno;
  throw os_error(fmt::format("cannot attach to {}", bpf_program__section_name(program)), code,
                 "readlat doctor shows what works here.");
}

}  // namespace readlat::kernel
