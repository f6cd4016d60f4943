#include "trace/spec/file_settings.h"

#include <fmt/core.h>
#include <unistd.h>

#include <bit>
#include <filesystem>

#include "base/pattern.h"
#include "base/strings.h"
#include "kernel/selection.h"

namespace readlat::trace {
namespace {

constexpr size_t kStates = GLOB_WORDS * 64;

constexpr std::string_view kSpecial = "*?[\\";

std::string as_glob(const std::string& path) {
  std::string glob;
  for (const char byte : path) {
    if (kSpecial.find(byte) != std::string_view::npos) glob += '\\';
    glob += byte;
  }
  return glob;
}

std::string absolute_glob(std::string glob, const std::string& folder) {
  if (glob.ends_with('/')) glob += '*';
  if (glob.find('/') == std::string::npos) return "*/" + glob;
  if (glob.starts_with('*')) return glob;
  return (std::filesystem::path(as_glob(folder)) / glob).lexically_normal();
}

/// The kernel's paths have no symbolic links, as /lib often is. The glob as it was written stays
/// too, since it may be meant for a container.
std::vector<std::string> with_links_followed(const std::vector<std::string>& written,
                                             const std::string& folder) {
  std::vector<std::string> globs = written;
  for (const auto& each : written) {
    const std::string glob = absolute_glob(each, folder);
    const size_t special = glob.find_first_of(kSpecial);
    const std::string plain =
        glob.substr(0, special == std::string::npos ? special : glob.rfind('/', special));
    if (special == 0 || plain.empty()) continue;
    std::error_code error;
    const std::string real = std::filesystem::weakly_canonical(plain, error);
    if (!error && real != plain) globs.push_back(as_glob(real) + glob.substr(plain.size()));
  }
  return globs;
}

void set_state(__u64* words, size_t state) {
  if (state >= kStates) {
    throw usage_error(
        fmt::format("--file: the globs are longer than the limit of {} bytes in all", kStates - 1),
        "Put a * in place of a long part.");
  }
  words[state / 64] |= 1ULL << (state % 64);
}

}  // namespace

unsigned compile_globs(const std::vector<std::string>& globs, const std::string& folder,
                       glob_set& set) {
  size_t state = 0;
  for (const auto& written : globs) {
    const std::string glob = absolute_glob(written, folder);
    set_state(set.steps[0].begun, state);
    const bool for_name = written.find('/') == std::string::npos;
    for (std::string_view rest = glob; !rest.empty();) {
      const std::string token(rest.substr(0, glob_token_length(rest)));
      rest.remove_prefix(token.size());
      const bool in_name = for_name && rest.size() < written.size();
      if (token != "*") ++state;
      for (int byte = 1; byte < 256; ++byte) {
        if (in_name && byte == '/') continue;
        if (token == "*") {
          set_state(set.steps[byte].kept, state);
        } else if (glob_matches(token, std::string(1, static_cast<char>(byte)))) {
          set_state(set.steps[byte].reached, state);
        }
      }
    }
    set_state(set.last, state++);
  }
  return static_cast<unsigned>((state + 63) / 64);
}

file_settings make_file_settings(const Request& request) {
  const FileFilter& filter = request.files;
  file_settings settings{};
  for (const file_type type : filter.types) settings.types |= 1U << type;
  settings.fs_count = kernel::encode_names("--fs", filter.systems, settings.fs_types);
  if (!filter.globs.empty()) {
    std::error_code ignored;
    const std::string folder = std::filesystem::current_path(ignored);
    settings.glob_words =
        compile_globs(with_links_followed(filter.globs, folder), folder, settings.globs);
  }
  settings.directions =
      (request.reads ? DIRECTION_READ : 0) | (request.writes ? DIRECTION_WRITE : 0);
  settings.page_shift = std::countr_zero(static_cast<unsigned>(getpagesize()));
  return settings;
}

}  // namespace readlat::trace
