#include "userfunc/loader.h"

#include <elf.h>
#include <fmt/core.h>

#include <algorithm>
#include <climits>
#include <filesystem>
#include <set>

#include "base/bytes.h"
#include "base/file.h"
#include "base/strings.h"
#include "symbols/paths.h"
#include "userfunc/replaced.h"

namespace readlat::userfunc {
namespace {

using Strings = std::vector<std::string>;
using symbols::base_name;

#if defined(__x86_64__)
constexpr std::string_view kProcessor = "x86_64";
#else
constexpr std::string_view kProcessor = "aarch64";
#endif

std::optional<symbols::ElfImage> open_native(const std::string& root, const std::string& path) {
  auto image = symbols::ElfImage::from(symbols::open_under(root, path));
  if (image && !image->is_native()) image.reset();
  return image;
}

/// Nothing if the file is missing. Whatever follows its first 16 MiB is left unread.
std::optional<std::string> read_under(const std::string& root, const std::string& path) {
  const Fd fd = symbols::open_under(root, path);
  if (!fd) return std::nullopt;
  return read_at<std::string>(fd.get(), 0, std::min<uint64_t>(size_of(fd.get()), 16 << 20));
}

/// musl is one file, which is its loader too. glibc's libc.so is not ELF.
bool is_musl(std::string_view path) {
  const auto file = base_name(path);
  return file.starts_with("ld-musl-") || file.starts_with("libc.musl-") || file == "libc.so";
}

bool is_part_of_musl(std::string_view name) {
  return is_one_of(
      name.substr(0, name.find('.')),
      "libc libm libpthread librt libdl libutil libxnet libcrypt libmusl libresolv ld-musl");
}

/// What may stand between a library's name and ".so": libc-2.31.so, libpython3.11.so,
/// libstd-0f1e2d3c.so, _ssl.cpython-311-x86_64-linux-gnu.so.
bool is_version(std::string_view text) {
  constexpr size_t kShortestHash = 8;
  if (text.empty() || text[0] == '.') return true;
  return text[0] == '-' && (text.find_first_not_of("-.0123456789") == text.npos ||
                            (text.size() > kShortestHash && to_unsigned(text.substr(1), 16)));
}

/// An empty part of a list of folders is the working directory.
std::string with_dots(std::string_view list) {
  if (list.empty()) return "";
  Strings folders;
  for (const auto folder : split(list, ':')) folders.emplace_back(folder.empty() ? "." : folder);
  return join(folders, ":");
}

/// The sorted paths, from the root, of what a folder holds.
Strings entries_of(const Environment& environment, const std::string& listed) {
  const bool relative = !listed.starts_with('/') && !environment.folder.empty();
  const auto folder =
      symbols::real_path(environment.root, relative ? environment.folder + "/" + listed : listed);
  Strings paths;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(environment.root + folder, ignored))
    paths.push_back(folder + "/" + entry.path().filename().native());
  std::ranges::sort(paths);
  return paths;
}

}  // namespace

bool has_short_name(std::string_view path, std::string_view name) {
  if (is_musl(path) && is_part_of_musl(name)) return true;
  std::string_view rest = base_name(path);
  if (!rest.starts_with(name)) return false;
  rest.remove_prefix(name.size());
  if (rest.empty()) return true;
  if (name.find(".so") != name.npos) return rest.starts_with('.');
  const size_t suffix = rest.find(".so");
  return suffix != rest.npos && is_version(rest.substr(0, suffix));
}

std::string short_name(std::string_view path) {
  if (is_musl(path)) return "libc";
  const auto file = base_name(path);
  return std::string(file.substr(0, file.find(".so")));
}

std::vector<CachedLibrary> parse_loader_cache(std::string_view bytes) {
  constexpr size_t kCountAt = 20, kHeaderSize = 48, kEntrySize = 24;
  // A table in an older format may come first.
  bytes.remove_prefix(std::min(bytes.find("glibc-ld.so.cache1.1"), bytes.size()));
  if (bytes.size() < kHeaderSize) return {};
  const auto number = [&](size_t at) -> size_t { return load_unaligned<uint32_t>(bytes, at); };
  const auto text = [&](size_t at) {
    const auto rest = bytes.substr(std::min(number(at), bytes.size()));
    return std::string(rest.substr(0, std::min<size_t>(rest.find('\0'), PATH_MAX)));
  };
  std::vector<CachedLibrary> libraries;
  const size_t count = std::min(number(kCountAt), (bytes.size() - kHeaderSize) / kEntrySize);
  for (size_t i = 0; i < count; ++i) {
    const size_t at = kHeaderSize + i * kEntrySize;
    libraries.push_back({text(at + 4), text(at + 8)});
  }
  return libraries;
}

Environment Environment::own() {
  Environment result;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) result.set(*entry);
  return result;
}

void Environment::set(std::string_view assignment) {
  const auto value = assignment.substr(assignment.find('=') + 1);
  if (assignment.starts_with("LD_LIBRARY_PATH=")) library_path = with_dots(value);
  if (assignment.starts_with("LD_PRELOAD=")) preload = value;
}

Loader::Loader(Environment environment, const symbols::ElfImage* program)
    : environment_(std::move(environment)),
      interpreter_(program != nullptr ? interpreter_of(*program) : "") {
  const auto& root = environment_.root;
  if (is_musl(interpreter_)) {
    const auto prefix = symbols::folder_of(symbols::folder_of(interpreter_));
    const auto listed = read_under(root, fmt::format("{}/etc/ld-musl-{}.path", prefix, kProcessor));
    system_folders_ = replaced(listed.value_or("/lib:/usr/local/lib:/usr/lib"), "\n", ":");
  } else {
    cache_ = parse_loader_cache(read_under(root, "/etc/ld.so.cache").value_or(""));
    system_folders_ = fmt::format(
        "/lib/{0}-linux-gnu:/usr/lib/{0}-linux-gnu:/lib64:/usr/lib64:/lib:/usr/lib", kProcessor);
  }
}

std::string Loader::loadable(std::string_view path) const {
  std::string full(path);
  if (!path.starts_with('/') && !environment_.folder.empty()) {
    full.insert(0, environment_.folder + "/");
  }
  return open_native(environment_.root, full) ? full : "";
}

std::string Loader::folders_for(const symbols::ElfImage& image, const std::string& path,
                                std::string& inherited) const {
  const auto listed = [&](int64_t tag) {
    auto folders = with_dots(join(dynamic_strings(image, tag), ":"));
    if (folders.find('$') == folders.npos) return folders;
    const auto origin = symbols::folder_of(symbols::real_path(environment_.root, path));
    return replaced(replaced(folders, "$ORIGIN", origin), "${ORIGIN}", origin);
  };
  const auto runpath = listed(DT_RUNPATH);
  if (is_musl(interpreter_)) {
    inherited = join({runpath.empty() ? listed(DT_RPATH) : runpath, inherited}, ":");
    return join({environment_.library_path, inherited}, ":");
  }
  // For glibc, an RPATH also serves the libraries below the file that has it; a RUNPATH does not.
  inherited = join({listed(DT_RPATH), inherited}, ":");
  return join({runpath.empty() ? inherited : "", environment_.library_path, runpath}, ":");
}

Strings Loader::levels_of(std::string_view folder) const {
  Strings levels;
  if (!is_musl(interpreter_))
    levels = entries_of(environment_, fmt::format("{}/glibc-hwcaps", folder));
  levels.emplace_back(folder);
  return levels;
}

Strings Loader::find_needed(const std::string& name, std::string_view folders) const {
  if (name.find('/') != name.npos) return {name};
  if (name == base_name(interpreter_) || (is_musl(interpreter_) && is_part_of_musl(name))) {
    return {interpreter_};
  }
  const auto first_in = [&](std::string_view list) -> Strings {
    for (const auto folder : split(list, ':')) {
      if (folder.empty()) continue;
      Strings paths;
      for (const auto& level : levels_of(folder)) {
        if (auto path = loadable(fmt::format("{}/{}", level, name)); !path.empty())
          paths.push_back(std::move(path));
      }
      if (!paths.empty()) return paths;
    }
    return {};
  };
  Strings paths = first_in(folders);
  if (!paths.empty()) return paths;
  for (const auto& library : cache_) {
    if (library.name == name && !loadable(library.path).empty()) paths.push_back(library.path);
  }
  return paths.empty() ? first_in(system_folders_) : paths;
}

Strings Loader::find_in(std::string_view folders, std::string_view name) const {
  Strings paths;
  for (const auto listed : split(folders, ':')) {
    if (listed.empty() || !paths.empty()) continue;
    for (const auto& level : levels_of(listed)) {
      for (auto& path : entries_of(environment_, level)) {
        if (has_short_name(path, name) && !loadable(path).empty()) paths.push_back(std::move(path));
      }
    }
  }
  return paths;
}

Strings Loader::find_installed(std::string_view name) const {
  Strings paths;
  for (const auto& library : cache_) {
    if (has_short_name(library.name, name) && !loadable(library.path).empty()) {
      paths.push_back(library.path);
    }
  }
  // Only glibc has a cache, and a musl beside it is not what its programs load.
  if (!std::ranges::all_of(paths, is_musl)) std::erase_if(paths, is_musl);
  return paths.empty() ? find_in(system_folders_, name) : paths;
}

Strings Loader::preloaded() const {
  auto names = environment_.preload + ":";
  if (!is_musl(interpreter_)) {
    names += read_under(environment_.root, "/etc/ld.so.preload").value_or("");
  }
  std::ranges::replace_if(names, [](char c) { return c == ' ' || c == '\t' || c == '\n'; }, ':');
  Strings result;
  for (const auto name : split(names, ':')) {
    if (!name.empty()) result.emplace_back(name);
  }
  return result;
}

Dependencies dependencies_of(const std::string& path, const Environment& environment) {
  const auto program = open_native(environment.root, path);
  const Loader loader(environment, program ? &*program : nullptr);
  Dependencies result{.paths = {path}};
  Strings inherited{""};
  std::set<std::string> seen;
  for (size_t i = 0; i < result.paths.size(); ++i) {
    const auto image = open_native(environment.root, result.paths[i]);
    result.complete &= image && !image->sections().empty();
    if (!image) continue;
    std::string passed_on = inherited[i];
    const auto folders = loader.folders_for(*image, result.paths[i], passed_on);
    const auto needed = dynamic_strings(*image, DT_NEEDED);
    // A static program has no loader to preload anything.
    Strings names = i == 0 && !needed.empty() ? loader.preloaded() : Strings();
    names.insert(names.end(), needed.begin(), needed.end());
    for (const auto& name : names) {
      if (!seen.insert(name).second) continue;
      const auto found = loader.find_needed(name, folders);
      result.complete &= !found.empty();
      result.paths.insert(result.paths.end(), found.begin(), found.end());
      inherited.resize(result.paths.size(), passed_on);
    }
  }
  return result;
}

}  // namespace readlat::userfunc
