#include "userfunc/program.h"

#include <fcntl.h>
#include <link.h>

#include <algorithm>
#include <set>

#include "base/file.h"
#include "base/strings.h"
#include "symbols/mapping.h"
#include "symbols/paths.h"

namespace readlat::userfunc {
namespace {

using Strings = std::vector<std::string>;
using symbols::Mapping;

/// An address in each file that the process has loaded, from the list that its loader keeps for
/// debuggers. `code` is a mapping of the program.
std::vector<uint64_t> load_order(pid_t pid, const symbols::ElfImage& program, const Mapping& code) {
  constexpr size_t kMaxFiles = 4096;
  const auto slot = loader_list_slot(program);
  const auto entry = program.offset_of(program.entry());
  if (!slot || !entry) return {};
  const Fd memory(open(symbols::proc_path(pid, "mem").c_str(), O_RDONLY | O_CLOEXEC));
  const auto word_at = [&](uint64_t address) {
    uint64_t word = 0;
    return pread(memory.get(), &word, sizeof word, static_cast<off_t>(address)) > 0 ? word : 0;
  };
  const uint64_t bias = code.start + *entry - code.offset - program.entry();
  std::vector<uint64_t> addresses;
  for (uint64_t file = word_at(word_at(bias + *slot) + offsetof(r_debug, r_map));
       file != 0 && addresses.size() < kMaxFiles;
       file = word_at(file + offsetof(link_map, l_next))) {
    addresses.push_back(word_at(file + offsetof(link_map, l_ld)));
  }
  return addresses;
}

Environment environment_of(pid_t pid) {
  Environment result{.root = symbols::proc_path(pid, "root"),
                     .folder = symbols::read_link(symbols::proc_path(pid, "cwd"))};
  const auto text = try_read_file(symbols::proc_path(pid, "environ")).value_or("");
  for (const auto assignment : split(text, '\0')) result.set(assignment);
  return result;
}

/// The paths among a program's constants that have this short name.
Strings paths_mentioned(const symbols::ElfImage& image, const std::string& name) {
  constexpr size_t kMaxBytes = size_t{64} << 20;
  const auto* section = image.section(".rodata");
  if (section == nullptr) return {};
  const auto bytes = image.read(section->address, std::min<size_t>(section->size, kMaxBytes));
  const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  Strings paths;
  for (size_t at = 0; (at = text.find("/" + name, at)) != text.npos; at = text.find('\0', at)) {
    auto path = text.substr(text.rfind('\0', at) + 1);
    path = path.substr(0, path.find('\0'));
    if (has_short_name(path, name)) paths.emplace_back(path);
  }
  return paths;
}

}  // namespace

bool Program::is_static() const {
  // The loader itself can be run as a program, and has a soname.
  const auto& image = executable().image();
  return files.size() == 1 && interpreter_of(image).empty() &&
         dynamic_strings(image, DT_SONAME).empty();
}

Strings Program::would_load(const std::string& name) const {
  const Loader loader(environment, &executable().image());
  std::string inherited;
  Strings folders;
  for (const auto& file : files) {
    folders.push_back(loader.folders_for(file->image(), file->path(), inherited));
  }
  Strings paths = loader.find_in(join(folders, ":"), name);
  if (paths.empty()) paths = loader.find_installed(name);
  for (const auto& mentioned : paths_mentioned(executable().image(), name)) {
    if (auto path = loader.loadable(mentioned); !path.empty()) paths.push_back(std::move(path));
  }
  return paths;
}

std::optional<Program> program_of(pid_t pid) {
  const auto all = symbols::read_mappings(pid, true);
  const auto path = symbols::read_link(symbols::proc_path(pid, "exe"));
  const auto code = std::ranges::find_if(
      all, [&](const auto& one) { return one.executable && one.path == path; });
  Program program{.pid = pid, .environment = environment_of(pid)};
  std::set<std::pair<dev_t, uint64_t>> seen;
  const auto add = [&](const Mapping& mapping) {
    if (!seen.emplace(mapping.device, mapping.inode).second) return;
    if (auto file = symbols::open_mapped_file(pid, mapping)) {
      program.files.push_back(std::move(file));
    }
  };
  if (code != all.end()) add(*code);
  if (program.files.empty()) return std::nullopt;
  for (const uint64_t address : load_order(pid, program.executable().image(), *code)) {
    const auto mapping = std::ranges::upper_bound(all, address, {}, &Mapping::end);
    if (mapping != all.end() && mapping->start <= address) add(*mapping);
  }
  for (const auto& mapping : all) {
    if (mapping.executable) add(mapping);
  }
  return program;
}

std::optional<Program> program_at(const std::string& path, Environment environment) {
  Program program{.environment = std::move(environment)};
  const auto& root = program.environment.root;
  for (const auto& one : dependencies_of(path, program.environment).paths) {
    if (auto image = symbols::ElfImage::from(symbols::open_under(root, one))) {
      program.files.push_back(std::make_unique<symbols::ElfFile>(
          std::move(*image), symbols::real_path(root, one), root));
    } else if (program.files.empty()) {
      return std::nullopt;
    }
  }
  return program;
}

std::vector<Program> programs_of(const std::vector<pid_t>& pids, const Strings& command) {
  std::vector<Program> programs;
  std::set<std::vector<std::pair<dev_t, uint64_t>>> seen;
  for (const pid_t pid : pids) {
    std::vector<std::pair<dev_t, uint64_t>> files;
    for (const auto& one : symbols::read_mappings(pid)) files.emplace_back(one.device, one.inode);
    std::ranges::sort(files);
    if (!seen.insert(std::move(files)).second) continue;
    if (auto program = program_of(pid)) programs.push_back(*std::move(program));
  }
  auto launches = launches_of(command);
  for (auto& launch : launches) {
    auto program = program_at(launch.path, std::move(launch.environment));
    if (!program) continue;
    program->is_launcher = launch.runs_others;
    program->is_first_word = &launch == launches.data();
    programs.push_back(*std::move(program));
  }
  return programs;
}

bool goes_by(const symbols::ElfFile& file, std::string_view name) {
  const auto sonames = dynamic_strings(file.image(), DT_SONAME);
  return has_short_name(file.path(), name) ||
         (!sonames.empty() && has_short_name(sonames[0], name));
}

}  // namespace readlat::userfunc
