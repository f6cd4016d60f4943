#include "symbols/debug_file.h"

#include <elfutils/libdwelf.h>
#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>

#include "base/error.h"
#include "base/file.h"
#include "symbols/debuginfod.h"
#include "symbols/paths.h"

namespace readlat::symbols {
namespace {

constexpr std::string_view kDebugFolder = "/usr/lib/debug";

uint32_t checksum(int fd) {
  std::vector<Bytef> block(size_t{1} << 16);
  uLong sum = 0;
  ssize_t size = 0;
  for (off_t offset = 0; (size = pread(fd, block.data(), block.size(), offset)) > 0;
       offset += size) {
    sum = crc32(sum, block.data(), static_cast<uInt>(size));
  }
  return static_cast<uint32_t>(sum);
}

std::vector<std::string> by_build_id(const std::string& build_id) {
  if (build_id.size() < 2) return {};
  std::string hex;
  for (const char byte : build_id) hex += fmt::format("{:02x}", uint8_t(byte));
  return {fmt::format("{}/.build-id/{}.debug", kDebugFolder, hex.insert(2, "/"))};
}

std::vector<std::string> by_link(const std::string& path, const char* link) {
  const std::string folder = folder_of(path);
  // Where /lib is a link to /usr/lib, a package may have either in the name of its debug file.
  const std::string twin = folder.starts_with("/usr/") ? folder.substr(4) : "/usr" + folder;
  std::vector<std::string> paths;
  for (const auto& place : {folder, folder + "/.debug", std::string(kDebugFolder) + folder,
                            std::string(kDebugFolder) + twin}) {
    if (auto one = place + "/" + link; one != path) paths.push_back(std::move(one));
  }
  return paths;
}

}  // namespace

std::optional<DebugFile> DebugSearch::first_of(const std::vector<std::string>& candidates,
                                               const std::string& owner,
                                               const std::function<bool(const ElfImage&)>& fits) {
  std::string unusable;
  std::string reason;
  for (const auto& path : candidates) {
    for (const auto& root : {root_, std::string()}) {
      Fd fd = open_under(root, path);
      const bool denied = !fd && errno == EACCES && root.empty();
      if (!fd && !denied) continue;
      const bool too_large = size_of(fd.get()) > kLargestElfFile;
      auto image = too_large ? std::nullopt : ElfImage::from(std::move(fd));
      const bool readable = image && !image->sections().empty();
      // The debug file of another build would give wrong names.
      if (readable && fits(*image)) return DebugFile{std::move(*image), real_path(root, path)};
      unusable = path;
      reason = readable ? "it belongs to another build" : "it is cut short, or is not ELF";
      if (too_large) reason = over_limit("it", kLargestElfFile);
      if (denied) reason = describe_errno(EACCES);
    }
  }
  if (!unusable.empty()) note_unread("the debug file " + unusable, owner, reason);
  return std::nullopt;
}

std::optional<DebugFile> DebugSearch::find_on_disk(const ElfImage& image, const std::string& path) {
  auto candidates = by_build_id(image.build_id());
  GElf_Word sum = 0;
  if (const char* link = dwelf_elf_gnu_debuglink(image.elf(), &sum)) {
    std::ranges::move(by_link(path, link), std::back_inserter(candidates));
  }
  return first_of(candidates, path, [&](const ElfImage& debug) {
    return image.build_id().empty() ? checksum(debug.fd()) == sum
                                    : debug.build_id() == image.build_id();
  });
}

std::optional<DebugFile> DebugSearch::download(const std::string& build_id,
                                               const std::string& path) {
  if (!debuginfod_is_enabled()) return std::nullopt;
  try {
    if (build_id.empty()) throw Error("the file has no build id");
    auto image = ElfImage::from(download_debug_file(build_id));
    if (!image || image->build_id() != build_id) throw Error("the server sent another file");
    return DebugFile{std::move(*image), path};
  } catch (const Error& error) {
    notes_.push_back(
        fmt::format("cannot get the debug file of {} from debuginfod: {}", path, error.what()));
  }
  return std::nullopt;
}

std::optional<DebugFile> DebugSearch::find_shared(const std::string& path, const std::string& name,
                                                  const std::string& build_id) {
  auto candidates = by_build_id(build_id);
  candidates.push_back(name.starts_with('/') ? name : folder_of(path) + "/" + name);
  const size_t noted = notes_.size();
  auto found = first_of(candidates, path,
                        [&](const ElfImage& shared) { return shared.build_id() == build_id; });
  if (!found) found = download(build_id, name);
  if (!found && notes_.size() == noted) {
    note_unread("the shared debug file " + name, path, "it is missing");
  }
  return found;
}

void DebugSearch::note_unread(std::string_view what, const std::string& path,
                              std::string_view reason) {
  notes_.push_back(fmt::format("cannot read {} of {}: {}", what, path, reason));
}

}  // namespace readlat::symbols
