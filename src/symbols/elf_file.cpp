#include "symbols/elf_file.h"

#include <elfutils/libdw.h>
#include <fmt/core.h>

#include <utility>

#include "base/error.h"
#include "base/file.h"
#include "symbols/compressed.h"
#include "symbols/go_frames.h"
#include "symbols/paths.h"

namespace readlat::symbols {

std::unique_ptr<ElfFile> ElfFile::open(const std::string& path) {
  const std::string root = root_in(path);
  // A debuglink is relative to the file itself, not to a link to it.
  std::string real = real_path(root, path.substr(root.size()));
  Fd fd = open_regular_file(root.empty() ? path : root + real);
  if (!fd) throw os_error(fmt::format("cannot open '{}'", path));
  if (size_of(fd.get()) > kLargestElfFile) throw Error(over_limit(path, kLargestElfFile));
  auto image = ElfImage::from(std::move(fd));
  if (!image) {
    throw Error(fmt::format("'{}' is not an ELF file", path),
                "Name a compiled program or a shared library; for a script, its interpreter.");
  }
  return std::make_unique<ElfFile>(std::move(*image), std::move(real), root);
}

ElfFile::ElfFile(ElfImage image, std::string path, std::string root)
    : image_(std::move(image)), path_(std::move(path)), search_(std::move(root)) {}

std::string ElfFile::open_path() const {
  return fmt::format("/proc/self/fd/{}", image_.fd());
}

const ElfImage* ElfFile::debug_image(bool needed) {
  if (!std::exchange(looked_on_disk_, true)) debug_file_ = search_.find_on_disk(image_, path_);
  // A name in brackets is the vDSO's.
  if (!debug_file_ && needed && !path_.starts_with('[') && !std::exchange(asked_server_, true)) {
    debug_file_ = search_.download(image_.build_id(), path_);
  }
  return debug_file_ ? &debug_file_->image : nullptr;
}

const ElfImage* ElfFile::names_image() {
  const bool stripped = image_.section(".symtab") == nullptr;
  const ElfImage* debug = debug_image(stripped);
  if (debug != nullptr && debug->section(".symtab") != nullptr) return debug;
  if (mini_debug_info_) return &*mini_debug_info_;
  if (image_.sections().empty()) {
    search_.note_unread("the symbols", path_, "it has no section headers");
  } else if (const auto* section = image_.section(".gnu_debugdata")) {
    try {
      mini_debug_info_ = unpack_image(*section);
    } catch (const Error& error) {
      search_.note_unread(section->name, path_, error.what());
    }
  }
  return mini_debug_info_ ? &*mini_debug_info_ : nullptr;
}

const SymbolTable& ElfFile::symbols() {
  if (symbols_) return *symbols_;
  const ElfImage* names = names_image();
  symbols_.emplace(image_, names);
  std::vector<Symbol> more;
  if (const DebugInfo* info = symbols_->is_stripped() ? debug_info_with("info") : nullptr) {
    more = info->functions();
  }
  if (const GoTable* table = go_table()) {
    std::erase_if(more, [&](const Symbol& one) { return table->at(one.address) != nullptr; });
    for (const GoFunction& one : table->functions())
      more.push_back({.name = one.name, .address = one.address, .size = one.end - one.address});
  }
  if (!more.empty()) symbols_.emplace(image_, names, more);
  return *symbols_;
}

const GoTable* ElfFile::go_table() {
  if (!std::exchange(looked_for_go_, true) && is_go(image_)) {
    try {
      go_table_.emplace(image_);
    } catch (const Error& error) {
      go_problem_ = error.what();
      search_.note_unread("the Go function table", path_, go_problem_);
    }
  }
  return go_table_ ? &*go_table_ : nullptr;
}

const std::string& ElfFile::go_problem() {
  go_table();
  return go_problem_;
}

const VariableTable& ElfFile::variables() {
  if (!variables_) variables_.emplace(image_, names_image());
  return *variables_;
}

DebugInfo* ElfFile::debug_info_with(const std::string& kind) {
  const bool own = image_.debug_section(kind) != nullptr;
  const ElfImage* image = own ? &image_ : debug_image(kind == "line");
  if (image == nullptr || image->debug_section(kind) == nullptr) return nullptr;
  auto& info = own ? own_info_ : separate_info_;
  if (!info) info.emplace(*image, own ? path_ : debug_file_->path, search_);
  return &*info;
}

DebugInfo* ElfFile::type_info(bool needed) {
  if (image_.debug_section("info") == nullptr) debug_image(needed);
  DebugInfo* info = debug_info_with("info");
  return info != nullptr && info->dwarf() != nullptr ? info : nullptr;
}

std::optional<SourceLine> ElfFile::source_line(uint64_t address) {
  if (const GoTable* table = go_table(); table != nullptr && table->at(address) != nullptr)
    return table->source_line(address);
  DebugInfo* info = debug_info_with("line");
  return info != nullptr ? info->source_line(address) : std::nullopt;
}

std::optional<FrameRule> ElfFile::frame_rule(uint64_t address) {
  if (!image_.is_native()) return std::nullopt;
  if (const GoTable* table = go_table(); table != nullptr && table->at(address) != nullptr)
    return go_frame_rule(*table, address);
  if (!eh_frame_) eh_frame_.emplace(dwarf_getcfi_elf(image_.elf()), dwarf_cfi_end);
  if (auto rule = FrameRule::find(eh_frame_->get(), address)) return rule;
  const DebugInfo* info = debug_info_with("frame");
  auto rule = info != nullptr ? FrameRule::find(info->frames(), address) : std::nullopt;
  // Go's DWARF describes neither its frame pointers nor its switches of stack, which only they
  // survive.
  if (rule && !rule->has_no_frame() && !go_problem_.empty()) return FrameRule::by_frame_pointer();
  return rule;
}

}  // namespace readlat::symbols
