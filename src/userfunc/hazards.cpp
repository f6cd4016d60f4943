#include "userfunc/hazards.h"

#include <fmt/core.h>

#include <set>

#include "base/escape.h"
#include "base/executable.h"
#include "symbols/mapping.h"
#include "userfunc/known.h"
#include "userfunc/loader.h"

namespace readlat::userfunc {
namespace {

class HazardSearch {
 public:
  explicit HazardSearch(bool for_program) : for_program_(for_program) {}

  Hazards hazards;
  /// Evidence that a process may put itself under a seccomp filter.
  std::string filtering;

  void add_unknown_processes(std::string reason) {
    hazards.processes_known = false;
    if (hazards.unseen.empty()) hazards.unseen = std::move(reason);
  }

  void add_process(pid_t pid) {
    for (const auto& mapping : symbols::read_mappings(pid)) {
      if (mapping.path.starts_with("[") && !mapping.path.starts_with("[anon")) continue;
      if (auto file = symbols::open_mapped_file(pid, mapping)) {
        add_loaded_file(std::move(file));
      } else if (hazards.unseen.empty()) {
        hazards.unseen = fmt::format("process {} runs code that is in no file", pid);
      }
    }
  }

  void add_with_libraries(const std::string& path) {
    const auto dependencies = dependencies_of(path);
    for (const auto& one : dependencies.paths) {
      if (auto image = symbols::ElfImage::from(symbols::open_regular_file(one))) {
        add_loaded_file(std::make_unique<symbols::ElfFile>(*std::move(image), one, ""));
      }
    }
    if (!dependencies.complete) {
      add_unknown_processes(fmt::format("what {} will load is not known", escape_name(path)));
    }
  }

  void add_file(const symbols::ElfImage& image, const std::string& path) {
    if (is_runtime_file(path) || !seen_.insert(path + image.build_id()).second) return;
    const auto file = escape_name(path.substr(path.rfind('/') + 1));
    // These two are there even in a stripped static program.
    if (image.section(".gcc_except_table") != nullptr && hazards.unwinding.empty()) {
      hazards.unwinding = file + " handles exceptions";
    }
    if (symbols::is_go(image) || image.section(".dynsym") == nullptr) {
      add_unknown_processes(file + " has a runtime of its own");
    }
    for (const uint32_t table : {SHT_DYNSYM, SHT_SYMTAB}) {
      image.visit_symbols(table, [&](std::string_view name, auto&, int) { add_name(file, name); });
    }
  }

 private:
  void add_loaded_file(std::unique_ptr<symbols::ElfFile> file) {
    if (!loaded_.insert(file->path() + file->image().build_id()).second) return;
    // libelf keeps what it has read for as long as the file is open, so the search uses a copy.
    if (const auto copy = symbols::ElfImage::from(symbols::open_regular_file(file->open_path()))) {
      add_file(*copy, file->path());
    }
    hazards.files.push_back(std::move(file));
  }

  void add_name(const std::string& file, std::string_view name) {
    const auto note = [&](std::string& evidence, bool applies) {
      if (!applies || !evidence.empty()) return;
      evidence = fmt::format("{} uses {}", file, escape_name(name));
    };
    if (name.starts_with("_Z")) return;
    note(hazards.unwinding, unwinds_stack(name));
    note(hazards.cancelling, name == "pthread_cancel");
    note(hazards.switching, switches_stacks(name));
    note(hazards.signal_stack, name == "sigaltstack");
    note(hazards.unseen, name == "dlopen" || name == "dlmopen");
    note(filtering, may_install_filter(name));
    // What it starts is traced too, and may use the same library.
    if (!for_program_ && starts_program(name)) {
      add_unknown_processes(file + " can start other programs");
    }
  }

  bool for_program_;
  std::set<std::string> seen_;
  std::set<std::string> loaded_;
};

/// Why some process in which the probes are set may be under a filter; empty if none can be.
std::string filter_evidence(const Query& query, const HazardSearch& search) {
  for (const pid_t pid : query.pids) {
    if (is_under_seccomp(pid)) return fmt::format("process {} has a filter", pid);
  }
  if (query.pids.empty() || query.everywhere)
    return "any process that runs the file may have a filter";
  return search.filtering.empty() ? search.hazards.unseen : search.filtering;
}

}  // namespace

Hazards find_hazards(const Located& target, const Query& query, bool trampoline_is_filtered) {
  const bool program = is_program(target.elf->image());
  HazardSearch search(program);
  search.add_file(target.elf->image(), target.elf->path());
  for (const pid_t pid : target.pids) search.add_process(pid);
  if (target.pids.empty()) {
    search.add_with_libraries(target.elf->path());
    for (const pid_t pid : query.pids) search.add_process(pid);
  }
  if (!program && !query.command.empty()) {
    search.add_with_libraries(find_executable(query.command[0]));
  }
  if (!program && (query.everywhere || (query.command.empty() && query.pids.empty()))) {
    search.add_unknown_processes("any program may be the caller");
  }
  if (const auto evidence = trampoline_is_filtered ? filter_evidence(query, search) : "";
      !evidence.empty()) {
    search.hazards.seccomp = "this kernel's return probe is fatal under seccomp, and " + evidence;
  }
  return std::move(search.hazards);
}

}  // namespace readlat::userfunc
