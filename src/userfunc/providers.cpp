#include "userfunc/providers.h"

#include <elf.h>
#include <fmt/core.h>

#include <algorithm>

#include "base/escape.h"
#include "symbols/paths.h"
#include "userfunc/match.h"

namespace readlat::userfunc {
namespace {

std::string file_name(const symbols::ElfFile& file) {
  return escape_name(symbols::base_name(file.path()));
}

/// A plug-in's entry has the same name in every plug-in, but no file imports it.
bool is_imported(const Program& program, std::string_view symbol) {
  return std::ranges::any_of(program.files, [&](const auto& file) {
    return std::ranges::count(dynamic_names(file->image()).imports, symbol) > 0;
  });
}

}  // namespace

Providers::Providers(const Query& query, const std::vector<Located>& targets)
    : query_(query), programs_(programs_of(query.pids, query.command)) {
  const auto is_target = [&](const auto& file) {
    return std::ranges::any_of(targets, [&](const Located& target) {
      return is_same_file(target.file->fd.get(), file->image().fd());
    });
  };
  bool loaded = std::ranges::any_of(targets, [](auto& target) { return !target.pids.empty(); });
  bool launcher_loads = false;
  for (const auto& program : programs_) {
    const auto target = std::ranges::find_if(program.files, is_target);
    if (target == program.files.end()) continue;
    launcher_loads |= program.is_launcher;
    if (program.is_launcher) continue;
    loaded = true;
    for (auto file = program.files.begin(); file != target; ++file) {
      for (const auto name : dynamic_names((*file)->image()).exports) {
        earlier_.try_emplace(name, Definition{&program, file->get()});
      }
    }
  }
  if (loaded || targets.empty() || std::ranges::any_of(query.pids, symbols::hides_its_files))
    return;
  if (!query.pids.empty() || (!programs_.empty() && !is_program(targets[0].elf->image()))) {
    not_loaded_ = explain_absence(targets[0]);
    if (launcher_loads && !not_loaded_->certain) not_loaded_.reset();
  }
}

Bypass Providers::explain_absence(const Located& target) const {
  const auto& path = target.file->path;
  const auto program = std::ranges::find_if(programs_, &Program::is_static);
  if (program != programs_.end() && !is_program(target.elf->image())) {
    return {fmt::format("{} is linked statically, and does not use {}",
                        file_name(program->executable()), path),
            name_of({&*program, &program->executable()})};
  }
  if (query_.pids.empty()) {
    return {.reason = fmt::format("{} does not load {} when it starts",
                                  file_name(programs_.back().executable()), path),
            .certain = false};
  }
  if (query_.pids.size() > 1) return {"none of the processes has loaded " + path};
  return {fmt::format("process {} has not loaded {}", query_.pids[0], path)};
}

std::string Providers::name_of(const Definition& definition) const {
  const auto& [program, file] = definition;
  if (file != &program->executable()) return short_name(file->path());
  const bool is_named =
      program->pid != 0 ? !query_.descendants.contains(program->pid) : program->is_first_word;
  return is_named ? "" : file->path();
}

std::optional<Bypass> Providers::overridden(std::string_view symbol) const {
  const auto found = earlier_.find(symbol);
  if (found == earlier_.end()) return std::nullopt;
  const auto& [program, file] = found->second;
  const auto name = escape_name(written_name(symbol));
  const auto user = file_name(program->executable());
  if (file == &program->executable()) {
    return Bypass{fmt::format("{} has its own {}", user, name), name_of(found->second)};
  }
  if (!is_imported(*program, symbol)) return std::nullopt;
  return Bypass{fmt::format("{} takes {} from {}", user, name, file_name(*file)),
                name_of(found->second)};
}

std::optional<std::string> Providers::find(const std::string& name) const {
  for (size_t i = programs_.size(); i-- > 0;) {
    if (const auto* file = first_with(programs_[i], name)) return name_of({&programs_[i], file});
  }
  return std::nullopt;
}

const symbols::ElfFile* first_with(const Program& program, const std::string& name) {
  for (const auto& file : program.files) {
    const auto serves = [&](const symbols::Symbol* symbol) {
      return symbol->binding != STB_LOCAL || file == program.files.front();
    };
    if (std::ranges::any_of(find_named(file->symbols(), name), serves)) return file.get();
  }
  return nullptr;
}

}  // namespace readlat::userfunc
