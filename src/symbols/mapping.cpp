#include "symbols/mapping.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <array>
#include <cstdio>
#include <optional>

#include "base/file.h"
#include "base/process.h"
#include "base/strings.h"
#include "symbols/paths.h"

namespace readlat::symbols {
namespace {

std::optional<Mapping> parse_mapping(const std::string& line) {
  Mapping mapping;
  std::array<char, 5> rights{};
  unsigned major = 0, minor = 0;
  int path_at = 0;
  if (std::sscanf(line.c_str(), "%lx-%lx %4s %lx %x:%x %lu%n", &mapping.start, &mapping.end,
                  rights.data(), &mapping.offset, &major, &minor, &mapping.inode, &path_at) != 7) {
    return std::nullopt;
  }
  mapping.device = makedev(major, minor);
  mapping.path = trim(std::string_view(line).substr(path_at));
  mapping.executable = rights[2] == 'x';
  mapping.accessible = !std::string_view(rights.data()).starts_with("---");
  mapping.shared = rights[3] == 's';
  return mapping;
}

/// Devices are not compared: btrfs and overlayfs give stat() another than they give the map.
bool has_inode(const Fd& fd, uint64_t inode) {
  struct stat status{};
  return fd && fstat(fd.get(), &status) == 0 && status.st_ino == inode;
}

bool has_path(const Fd& fd, std::string_view path) {
  return read_link(fmt::format("/proc/self/fd/{}", fd.get())) == path;
}

Fd open_mapped(pid_t pid, const Mapping& mapping, const std::string& root) {
  Fd fd = open_regular_file(
      fmt::format("/proc/{}/map_files/{:x}-{:x}", pid, mapping.start, mapping.end));
  // By now the process may have put another file at these addresses.
  if (has_inode(fd, mapping.inode) || has_path(fd, mapping.path)) return fd;
  const std::string name(mapping.name());
  for (const auto& path : {root + name, name, fmt::format("/proc/{}/exe", pid)}) {
    fd = open_regular_file(path);
    if (has_inode(fd, mapping.inode)) return fd;
  }
  return {};
}

}  // namespace

std::string_view Mapping::name() const {
  constexpr std::string_view kDeleted = " (deleted)";
  const std::string_view text = path;
  return text.ends_with(kDeleted) ? text.substr(0, text.size() - kDeleted.size()) : text;
}

std::vector<Mapping> parse_mappings(std::string_view maps, bool with_data) {
  std::vector<Mapping> mappings;
  for (const auto line : split(maps, '\n')) {
    auto mapping = parse_mapping(std::string(line));
    if (mapping && (with_data || mapping->executable)) mappings.push_back(std::move(*mapping));
  }
  return mappings;
}

std::vector<Mapping> read_mappings(pid_t pid, bool with_data) {
  const auto maps_of = [](pid_t tid) {
    return try_read_file(fmt::format("/proc/{}/maps", tid)).value_or("");
  };
  std::string maps = maps_of(pid);
  if (const pid_t tid = maps.empty() ? live_thread(pid) : pid; tid != pid) maps = maps_of(tid);
  return parse_mappings(maps, with_data);
}

std::unique_ptr<ElfFile> open_mapped_file(pid_t pid, const Mapping& mapping) {
  if (mapping.inode == 0) return nullptr;
  const pid_t tid = live_thread(pid);
  auto root = fmt::format("/proc/{}/root", tid);
  auto image = ElfImage::from(open_mapped(tid, mapping, root));
  if (!image) return nullptr;
  return std::make_unique<ElfFile>(std::move(*image), std::string(mapping.name()), std::move(root));
}

std::unique_ptr<ElfFile> open_vdso() {
  for (const auto& mapping : parse_mappings(try_read_file("/proc/self/maps").value_or(""))) {
    if (mapping.path != "[vdso]") continue;
    Fd copy(memfd_create("vdso", MFD_CLOEXEC));
    const auto* bytes = reinterpret_cast<const void*>(mapping.start);
    if (write(copy.get(), bytes, mapping.end - mapping.start) <= 0) break;
    if (auto image = ElfImage::from(std::move(copy))) {
      return std::make_unique<ElfFile>(std::move(*image), mapping.path, "");
    }
  }
  return nullptr;
}

}  // namespace readlat::symbols
