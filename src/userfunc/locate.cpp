#include "userfunc/locate.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <functional>
#include <set>

#include "base/error.h"
#include "base/escape.h"
#include "base/executable.h"
#include "base/file.h"
#include "base/strings.h"
#include "symbols/mapping.h"
#include "symbols/paths.h"
#include "userfunc/program.h"

namespace readlat::userfunc {
namespace {

using Strings = std::vector<std::string>;
using symbols::ElfFile;
using symbols::Mapping;

constexpr auto kRights =
    "Reading another user's process takes root, or CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH.";

bool is_path(const std::string& name) {
  return name.find('/') != std::string::npos;
}

/// One mapping of each file that the process runs.
std::vector<Mapping> mapped_files(pid_t pid) {
  auto mappings = symbols::read_mappings(pid);
  std::set<std::pair<dev_t, uint64_t>> seen;
  std::erase_if(mappings, [&](const Mapping& one) {
    return one.inode == 0 || !seen.emplace(one.device, one.inode).second;
  });
  return mappings;
}

template <typename Predicate>
std::vector<Mapping> those_with(std::vector<Mapping> mappings, Predicate predicate) {
  std::erase_if(mappings, std::not_fn(predicate));
  return mappings;
}

/// The mapping of a file that the user named by a path, inside the process's root or outside it.
std::vector<Mapping> mapped_by_path(pid_t pid, const std::string& path) {
  const auto mappings = mapped_files(pid);
  const auto root = symbols::proc_path(pid, "root");
  const auto given_root = symbols::root_in(path);
  const auto inner = path.substr(given_root.size());
  const auto real = symbols::real_path(given_root, inner);
  auto found = those_with(mappings, [&](auto& one) { return one.name() == real; });
  for (const auto& start : {path.starts_with('/') ? root : given_root, given_root}) {
    const Fd named = found.empty() ? symbols::open_under(start, inner) : Fd();
    if (!named) continue;
    found = those_with(mappings, [&](const Mapping& one) {
      const auto file = symbols::open_mapped_file(pid, one);
      return file ? is_same_file(file->image().fd(), named.get()) : one.name() == path;
    });
  }
  if (found.empty()) found = those_with(mappings, [&](auto& one) { return one.name() == path; });
  return found;
}

/// The program that a shell beside the process would run for `name`, with its root; or empty.
std::string executable_beside(pid_t pid, const std::string& name) {
  const auto root = symbols::proc_path(pid, "root");
  const auto environment = try_read_file(symbols::proc_path(pid, "environ")).value_or("");
  std::string_view folders = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
  for (const auto assignment : split(environment, '\0')) {
    if (assignment.starts_with("PATH=")) folders = assignment.substr(assignment.find('=') + 1);
  }
  for (const auto folder : split(folders, ':')) {
    const auto path = fmt::format("{}/{}", folder, name);
    if (folder.starts_with('/') && symbols::open_under(root, path)) return root + path;
  }
  return "";
}

/// What `path` means to the process, with its root.
std::string path_beside(pid_t pid, const std::string& path) {
  if (!symbols::root_in(path).empty()) return path;
  const auto folder =
      path.starts_with('/') ? "" : symbols::read_link(symbols::proc_path(pid, "cwd"));
  return fmt::format("{}{}/{}", symbols::proc_path(pid, "root"), folder, path);
}

std::vector<Mapping> mapped_by_name(pid_t pid, const std::string& name, bool is_contained) {
  const auto mappings = mapped_files(pid);
  if (name.empty()) {
    const auto program = symbols::read_link(symbols::proc_path(pid, "exe"));
    if (const int code = errno; program.empty()) {
      throw os_error(fmt::format("cannot find the program of process {}", pid), code,
                     code == EACCES ? kRights : "");
    }
    return those_with(mappings, [&](const Mapping& one) { return one.path == program; });
  }
  for (const auto& spelling : {name, "lib" + name}) {
    auto found =
        those_with(mappings, [&](auto& one) { return has_short_name(one.name(), spelling); });
    if (!found.empty()) return found;
  }
  auto found = those_with(mappings, [&](const Mapping& one) {
    const auto file = symbols::open_mapped_file(pid, one);
    return file && (goes_by(*file, name) || goes_by(*file, "lib" + name));
  });
  if (!found.empty()) return found;
  // The map has the name of the file, and the user may have that of a link to it.
  const auto program = is_contained ? executable_beside(pid, name) : executable_named(name);
  return program.empty() ? found : mapped_by_path(pid, program);
}

/// The files of a short name that the programs start with, or else would load. Each path starts
/// with its root.
Strings libraries_of(const std::vector<Program>& programs, const std::string& name) {
  Strings paths;
  for (const auto& program : programs) {
    const size_t before = paths.size();
    for (const auto& file : program.files) {
      if (goes_by(*file, name)) paths.push_back(file->root() + file->path());
    }
    if (paths.size() > before) continue;
    for (const auto& path : program.would_load(name)) {
      paths.push_back(program.environment.root + path);
    }
  }
  if (!programs.empty()) return paths;
  const Loader loader(Environment::own(), nullptr);
  return loader.find_installed(name);
}

/// The same where a program tends to keep what it loads by a path that it works out itself.
Strings libraries_near(const std::vector<Program>& programs, const std::string& name) {
  for (const auto& program : programs) {
    const auto folder = symbols::folder_of(program.executable().path());
    Strings paths = Loader(program.environment, nullptr).find_in(folder + ":.", name);
    for (auto& path : paths) path.insert(0, program.environment.root);
    if (!paths.empty()) return paths;
  }
  return {};
}

class Locator {
 public:
  Locator(const std::string& name, const Query& query, Strings& notices)
      : name_(name), query_(query), notices_(notices) {}

  std::vector<Located> run() && {
    std::vector<pid_t> waiting;
    for (const pid_t pid : query_.pids) {
      if (name_.empty() && query_.descendants.contains(pid)) continue;
      try {
        if (!add_mapped_in(pid)) waiting.push_back(pid);
      } catch (const Error&) {
        // Nobody named a container's processes, and some of them last only a moment.
        if (!is_contained() || !mapped_files(pid).empty() || symbols::hides_its_files(pid)) throw;
      }
    }
    if (found_.empty() || (!waiting.empty() && !name_.empty())) add_unmapped(waiting);
    if (const auto hidden = std::ranges::find_if(waiting, symbols::hides_its_files);
        hidden != waiting.end()) {
      notices_.push_back(fmt::format("cannot see which files process {} runs, so {} is a guess. {}",
                                     *hidden, found_.front().file->path, kRights));
    }
    for (auto& located : found_) {
      if (!located.pids.empty())
        located.pids.insert(located.pids.end(), waiting.begin(), waiting.end());
      std::ranges::sort(located.pids);
      located.pids.erase(std::ranges::unique(located.pids).begin(), located.pids.end());
      located.file->pids = located.pids;
    }
    return std::move(found_);
  }

 private:
  bool is_contained() const { return !query_.containers.empty(); }

  /// False if the process has no such file mapped.
  bool add_mapped_in(pid_t pid) {
    const auto mappings =
        is_path(name_) ? mapped_by_path(pid, is_contained() ? path_beside(pid, name_) : name_)
                       : mapped_by_name(pid, name_, is_contained());
    for (const auto& mapping : mappings) add_mapped(pid, mapping);
    return !mappings.empty();
  }

  /// The entry for the file, and whether it is new.
  std::pair<Located&, bool> add(std::unique_ptr<ElfFile> elf) {
    for (auto& other : found_) {
      if (is_same_file(other.file->fd.get(), elf->image().fd())) return {other, false};
    }
    auto file = std::make_shared<File>();
    file->path = escape_name(elf->path());
    file->fd = Fd(fcntl(elf->image().fd(), F_DUPFD_CLOEXEC, 0));
    struct stat status{};
    if (!file->fd || fstat(file->fd.get(), &status) != 0)
      throw os_error("cannot open " + file->path);
    file->open_path = fmt::format("/proc/self/fd/{}", file->fd.get());
    file->device = status.st_dev;
    file->inode = status.st_ino;
    return {found_.emplace_back(Located{std::move(elf), std::move(file)}), true};
  }

  void add_mapped(pid_t pid, const Mapping& mapping) {
    const auto path = escape_name(mapping.name());
    auto elf = symbols::open_mapped_file(pid, mapping);
    if (!elf) {
      throw Error(fmt::format("cannot read {} as process {} has it mapped", path, pid), kRights);
    }
    auto [located, is_new] = add(std::move(elf));
    located.pids.push_back(pid);
    if (is_new && mapping.name() != mapping.path) {
      notices_.push_back(fmt::format(
          "{} was replaced or deleted; tracing the code that process {} still runs", path, pid));
    }
  }

  /// `waiting` are the processes that have no such file mapped.
  void add_unmapped(const std::vector<pid_t>& waiting) {
    if (is_contained()) return add_unmapped_in_containers(waiting);
    if (name_.empty()) {
      if (query_.command.empty()) {
        throw usage_error(fmt::format("'{}' names no file", escape_name(query_.spec)),
                          "Put one before the colon, or add -p PID or a command.");
      }
      add(ElfFile::open(find_executable(query_.command[0])));
      return;
    }
    for (const auto& path : is_path(name_) ? paths_in(waiting) : paths_by_name(waiting)) {
      add(ElfFile::open(path));
    }
  }

  void add_unmapped_in_containers(const std::vector<pid_t>& waiting) {
    if (waiting.empty()) {
      throw Error(fmt::format("cannot look for '{}' in {}, where no process is seen to run",
                              escape_name(query_.spec), query_.containers),
                  "Start the container first. Its processes have to be in readlat's PID namespace "
                  "or below it.");
    }
    for (const auto& path : paths_in_containers(waiting)) add(ElfFile::open(path));
    if (!found_.empty()) return;
    throw Error(fmt::format("there is no {} '{}' in {}",
                            is_path(name_) ? "file" : "library or program called",
                            escape_name(name_), query_.containers),
                std::ranges::any_of(waiting, symbols::hides_its_files)
                    ? kRights
                    : "Give its path as the container sees it.");
  }

  Strings paths_in_containers(const std::vector<pid_t>& waiting) const {
    if (name_.empty()) return {};
    const auto programs = is_path(name_) ? std::vector<Program>() : programs_of(waiting, {});
    for (const auto& spelling : {name_, "lib" + name_}) {
      Strings paths = programs.empty() ? Strings() : libraries_of(programs, spelling);
      if (!paths.empty()) return paths;
    }
    if (!is_path(name_) && !found_.empty()) return {};
    Strings paths;
    for (const pid_t pid : waiting) {
      auto path = is_path(name_) ? path_beside(pid, name_) : executable_beside(pid, name_);
      const auto root = symbols::root_in(path);
      if (!root.empty() && symbols::open_under(root, path.substr(root.size())))
        paths.push_back(std::move(path));
    }
    for (const auto& spelling : {name_, "lib" + name_}) {
      if (paths.empty()) paths = libraries_near(programs, spelling);
    }
    return paths;
  }

  Strings paths_in(const std::vector<pid_t>& waiting) const {
    Strings paths;
    for (const pid_t pid : waiting) {
      const auto root = symbols::proc_path(pid, "root");
      const bool inside = name_.starts_with('/') && symbols::root_in(name_).empty() &&
                          symbols::ElfImage::from(symbols::open_under(root, name_));
      if (inside) paths.push_back(root + name_);
    }
    if (paths.empty() && found_.empty()) paths.push_back(name_);
    return paths;
  }

  Strings paths_by_name(const std::vector<pid_t>& waiting) const {
    const auto programs = programs_of(waiting, query_.command);
    for (const auto& spelling : {name_, "lib" + name_}) {
      Strings paths = libraries_of(programs, spelling);
      for (const auto& word : query_.command) {
        const bool names_it = is_path(word) && has_short_name(word, spelling);
        if (names_it && symbols::ElfImage::from(symbols::open_regular_file(word))) {
          paths.push_back(word);
        }
      }
      if (!paths.empty()) return paths;
      if (spelling != name_ || !found_.empty()) continue;
      if (auto program = executable_named(name_); !program.empty()) return {program};
      if (symbols::open_regular_file(name_)) return {name_};
    }
    if (!found_.empty()) return {};
    for (const auto& spelling : {name_, "lib" + name_}) {
      if (auto paths = libraries_near(programs, spelling); !paths.empty()) return paths;
    }
    throw no_such_file(programs);
  }

  Error no_such_file(const std::vector<Program>& programs) const {
    auto cause = fmt::format("there is no library or program called '{}'", escape_name(name_));
    if (programs.empty() || !programs.back().is_static()) {
      return Error(cause, "Give its path, as in ./app:parse.");
    }
    return Error(fmt::format("{}, and {} is linked statically", cause,
                             escape_name(programs.back().executable().path())),
                 "For a function of the program itself, leave out the name before the colon.");
  }

  const std::string& name_;
  const Query& query_;
  Strings& notices_;
  std::vector<Located> found_;
};

}  // namespace

std::vector<Located> locate(const std::string& name, const Query& query, Strings& notices) {
  return Locator(name, query, notices).run();
}

}  // namespace readlat::userfunc
