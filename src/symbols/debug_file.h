#pragma once

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "symbols/elf_image.h"

namespace readlat::symbols {

struct DebugFile {
  ElfImage image;
  /// Under the root of the search.
  std::string path;
};

/// Finds separate debug files where gdb does, and keeps notes of what is there but cannot be used.
class DebugSearch {
 public:
  /// `root` is empty or like "/proc/12/root". Each path is tried under it, and then outside it.
  explicit DebugSearch(std::string root) : root_(std::move(root)) {}

  const std::string& root() const { return root_; }

  /// The debug file of the image at `path`, by build id or by debuglink.
  std::optional<DebugFile> find_on_disk(const ElfImage& image, const std::string& path);

  /// The same from a server, if debuginfod is enabled.
  std::optional<DebugFile> download(const std::string& build_id, const std::string& path);

  /// The file that dwz made, to which the DWARF at `path` refers by `name` and `build_id`.
  std::optional<DebugFile> find_shared(const std::string& path, const std::string& name,
                                       const std::string& build_id);

  void note_unread(std::string_view what, const std::string& path, std::string_view reason);
  std::vector<std::string> take_notes() { return std::exchange(notes_, {}); }

 private:
  std::optional<DebugFile> first_of(const std::vector<std::string>& candidates,
                                    const std::string& owner,
                                    const std::function<bool(const ElfImage&)>& fits);

  std::string root_;
  std::vector<std::string> notes_;
};

}  // namespace readlat::symbols
