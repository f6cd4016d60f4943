#include "userfunc/locate.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>

#include "base/child.h"
#include "base/error.h"
#include "base/file.h"
#include "model/names.h"
#include "symbols/mapping.h"
#include "userfunc/loader.h"

namespace readlat::userfunc {
namespace {

using symbols::ElfFile;
using symbols::Mapping;

bool is_path(const std::string& name) {
  return name.find('/') != std::string::npos;
}

std::string root_of(pid_t pid) {
  return fmt::format("/proc/{}/root", pid);
}

uint64_t inode_of(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 ? status.st_ino : 0;
}

/// Without links or dots, even if the file itself has been deleted.
std::string canonical(const std::string& path) {
  std::array<char, PATH_MAX> real{};
  if (realpath(path.c_str(), real.data()) != nullptr) return real.data();
  const size_t slash = path.rfind('/');
  if (realpath(path.substr(0, slash).c_str(), real.data()) == nullptr) return path;
  return real.data() + path.substr(slash);
}

std::vector<std::string> on_path(const std::string& name) {
  try {
    return {find_executable(name)};
  } catch (const Error&) {
    return {};
  }
}

/// The mapping of a file that the user named by a path, inside the process's root or outside it.
std::vector<Mapping> mapped_by_path(pid_t pid, const std::string& path) {
  const auto mappings = symbols::read_mappings(pid);
  const auto real = canonical(path);
  auto found = std::ranges::find_if(
      mappings, [&](const Mapping& one) { return one.name() == path || one.name() == real; });
  for (const auto& candidate : {root_of(pid) + path, path}) {
    const uint64_t inode = inode_of(candidate);
    if (found != mappings.end() || inode == 0) continue;
    found = std::ranges::find(mappings, inode, &Mapping::inode);
  }
  if (found == mappings.end()) return {};
  return {*found};
}

std::vector<Mapping> mapped_by_name(pid_t pid, const std::string& name) {
  auto mappings = symbols::read_mappings(pid);
  if (name.empty()) {
    std::array<char, PATH_MAX> program{};
    if (readlink(fmt::format("/proc/{}/exe", pid).c_str(), program.data(), PATH_MAX - 1) < 0) {
      throw os_error(fmt::format("cannot find the program of process {}", pid));
    }
    std::erase_if(mappings, [&](const Mapping& one) { return one.path != program.data(); });
    return mappings;
  }
  for (const auto& spelling : {name, "lib" + name}) {
    auto named = mappings;
    std::erase_if(named, [&](const Mapping& one) { return !has_short_name(one.name(), spelling); });
    if (!named.empty()) return named;
  }
  // The map has the name of the file, and the user may have that of a link to it.
  const auto programs = on_path(name);
  return programs.empty() ? std::vector<Mapping>() : mapped_by_path(pid, programs.front());
}

/// Where a bare name leads when no process has it mapped.
std::vector<std::string> paths_for(const std::string& name, const Query& query,
                                   const std::string& root) {
  std::vector<std::string> loaded;
  if (!query.command.empty()) loaded = dependencies_of(find_executable(query.command[0])).paths;
  for (const auto& spelling : {name, "lib" + name}) {
    auto paths = loaded;
    std::erase_if(paths, [&](const auto& path) { return !has_short_name(path, spelling); });
    if (paths.empty()) paths = installed_libraries(spelling, root);
    if (paths.empty() && spelling == name) paths = on_path(name);
    if (paths.empty() && spelling == name && path_exists(name)) paths = {name};
    if (!paths.empty()) return paths;
  }
  throw Error(fmt::format("there is no library or program called '{}'", model::escape_name(name)),
              "Give its path, as in ./app:parse.");
}

class Locator {
 public:
  Locator(const std::string& name, const Query& query, std::vector<std::string>& notices)
      : name_(name), query_(query), notices_(notices) {}

  std::vector<Located> run() && {
    for (const pid_t pid : query_.pids) add_mapped(pid);
    if (found_.empty()) add_unmapped();
    return std::move(found_);
  }

 private:
  /// The entry for the file, and whether it is new.
  std::pair<Located&, bool> add(std::unique_ptr<ElfFile> elf) {
    auto file = std::make_shared<File>();
    file->path = model::escape_name(elf->path());
    file->fd = Fd(fcntl(elf->image().fd(), F_DUPFD_CLOEXEC, 0));
    struct stat status{};
    if (!file->fd || fstat(file->fd.get(), &status) != 0)
      throw os_error("cannot open " + file->path);
    file->open_path = fmt::format("/proc/self/fd/{}", file->fd.get());
    file->device = status.st_dev;
    file->inode = status.st_ino;
    for (auto& other : found_) {
      if (other.file->device == file->device && other.file->inode == file->inode) {
        return {other, false};
      }
    }
    return {found_.emplace_back(Located{std::move(elf), std::move(file)}), true};
  }

  void add_mapped(pid_t pid) {
    for (const auto& mapping :
         is_path(name_) ? mapped_by_path(pid, name_) : mapped_by_name(pid, name_)) {
      const auto path = model::escape_name(mapping.name());
      auto elf = symbols::open_mapped_file(pid, mapping);
      if (!elf) {
        throw Error(fmt::format("cannot read {} as process {} has it mapped", path, pid),
                    "Run readlat as root.");
      }
      auto [located, is_new] = add(std::move(elf));
      if (std::ranges::count(located.pids, pid) == 0) located.pids.push_back(pid);
      located.file->pids = located.pids;
      if (is_new && mapping.name() != mapping.path) {
        notices_.push_back(fmt::format(
            "{} was replaced or deleted; tracing the code that process {} still runs", path, pid));
      }
    }
  }

  void add_unmapped() {
    const std::string root = query_.pids.empty() ? "" : root_of(query_.pids[0]);
    if (name_.empty()) {
      if (query_.command.empty()) {
        throw usage_error(fmt::format("'{}' names no file", model::escape_name(query_.spec)),
                          "Put one before the colon, or add -p PID or a command.");
      }
      add(ElfFile::open(find_executable(query_.command[0])));
    } else if (is_path(name_)) {
      add_path(name_.starts_with('/') && path_exists(root + name_) ? root + name_ : name_, root);
    } else {
      for (const auto& path : paths_for(name_, query_, root)) add_path(path, root);
    }
    if (!query_.pids.empty()) {
      notices_.push_back(
          fmt::format("process {} has not loaded {}; there are no calls until it does",
                      query_.pids[0], found_[0].file->path));
    }
  }

  void add_path(const std::string& path, const std::string& root) {
    if (!root.empty() && path.starts_with(root)) {
      if (auto image = symbols::ElfImage::from(symbols::open_regular_file(path))) {
        add(std::make_unique<ElfFile>(std::move(*image), path.substr(root.size()), root));
        return;
      }
    }
    add(ElfFile::open(path));
  }

  const std::string& name_;
  const Query& query_;
  std::vector<std::string>& notices_;
  std::vector<Located> found_;
};

}  // namespace

std::vector<Located> locate(const std::string& name, const Query& query,
                            std::vector<std::string>& notices) {
  return Locator(name, query, notices).run();
}

}  // namespace readlat::userfunc
