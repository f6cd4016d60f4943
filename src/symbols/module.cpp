#include "symbols/module.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include "base/bytes.h"
#include "base/console.h"
#include "base/escape.h"
#include "symbols/demangle.h"

namespace readlat::symbols {
namespace {

int64_t modified_ns(const Module& module) {
  struct stat status{};
  fstat(module.file()->image().fd(), &status);
  return status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec;
}

}  // namespace

Module::Module(std::string path, std::unique_ptr<ElfFile> file)
    : path_(std::move(path)), file_(std::move(file)) {}

Module::Module(pid_t generating_process) : jit_(generating_process) {
  path_ = jit_->path();
}

std::optional<uint64_t> Module::address_of(uint64_t position) const {
  return file_ ? file_->image().address_of(position) : std::nullopt;
}

void Module::give_notes() {
  for (const auto& note : file_->take_notes()) notice(escape_name(note));
}

void Module::finish() {
  if (!jit_) return;
  jit_->refresh();
  jit_->append("\n");
}

const Symbol* Module::symbol(uint64_t position) {
  if (jit_) {
    if (const auto now = std::chrono::steady_clock::now(); now >= next_refresh_) {
      jit_->refresh();
      next_refresh_ = now + std::chrono::milliseconds(2);
    }
    return jit_->at(position);
  }
  const auto address = address_of(position);
  if (!address) return nullptr;
  const Symbol* found = file_->symbols().at(*address);
  give_notes();
  return found;
}

const Symbol* Module::variable(uint64_t address) {
  const Symbol* found = file_->variables().at(address);
  give_notes();
  return found;
}

uint64_t Module::distance(const Symbol& symbol, uint64_t position) const {
  return address_of(position).value_or(position) - symbol.address;
}

std::string Module::name(uint64_t position) {
  if (const Symbol* found = symbol(position)) return function_name(found->name);
  return fmt::format("{}+{:#x}", jit_ ? "[anon]" : path_.substr(path_.rfind('/') + 1), position);
}

const Symbol* Module::called_before(uint64_t position) {
  const auto end = address_of(position);
  if (!end) return nullptr;
#if defined(__x86_64__)
  constexpr size_t kLength = 5;
  constexpr uint8_t kCall = 0xe8;
  const auto bytes = file_->image().read(*end - kLength, kLength);
  if (bytes.size() != kLength || bytes[0] != kCall) return nullptr;
  const uint64_t target = *end + load_unaligned<int32_t>(&bytes[1]);
#else
  constexpr size_t kLength = 4;
  constexpr unsigned kOffsetBits = 26, kBranchWithLink = 0x25;
  const auto bytes = file_->image().read(*end - kLength, kLength);
  if (bytes.size() != kLength) return nullptr;
  const auto word = load_unaligned<uint32_t>(bytes.data());
  if (word >> kOffsetBits != kBranchWithLink) return nullptr;
  const int64_t words = static_cast<int32_t>(word << (32 - kOffsetBits)) >> (32 - kOffsetBits);
  const uint64_t target = *end + (words - 1) * kLength;
#endif
  const Symbol* callee = file_->symbols().at(target);
  // A stub's function has another name, or several.
  return callee != nullptr && callee->address == target && !callee->name.ends_with("@plt")
             ? callee
             : nullptr;
}

std::optional<SourceLine> Module::source_line(uint64_t position) {
  const auto address = address_of(position);
  if (!address) return std::nullopt;
  auto line = file_->source_line(*address);
  give_notes();
  return line;
}

bool Module::is_entry_code(uint64_t position) const {
  constexpr uint64_t kEntryCodeSize = 64;
  return file_ && address_of(position).value_or(0) - file_->image().entry() < kEntryCodeSize;
}

const FrameRule* Module::frame_rule(uint64_t position) {
  if (!file_) return nullptr;
  auto [entry, added] = rules_.try_emplace(position);
  if (const auto address = added ? address_of(position) : std::nullopt) {
    entry->second = file_->frame_rule(*address);
    give_notes();
    // Linkers may describe no stubs, and on its first instruction no function needs describing.
    const Symbol* found = entry->second ? nullptr : symbol(position);
    const bool first = found && found->address == *address && *address != file_->image().entry();
    if (first || (found && found->name.ends_with("@plt"))) entry->second = FrameRule::on_entry();
  }
  return entry->second ? &*entry->second : nullptr;
}

std::shared_ptr<Module> Modules::get(const Mapping& mapping, pid_t pid, pid_t parent) {
  // A 32-bit process has a vDSO of its own kind.
  if (mapping.path == "[vdso]" && mapping.start > UINT32_MAX) {
    if (!vdso_) vdso_ = std::make_shared<Module>(mapping.path, open_vdso());
    return vdso_;
  }
  const std::pair key(mapping.device, mapping.inode);
  const auto known = files_.find(key);
  // Copying over a program keeps its inode.
  if (known != files_.end() && known->second.modified_ns == modified_ns(*known->second.module)) {
    return known->second.module;
  }
  const std::string name(mapping.name());
  auto file = open_mapped_file(pid, mapping);
  if (!file && parent != 0) file = open_mapped_file(parent, mapping);
  if (!file) {
    auto& module = unreadable_[name];
    if (!module) module = std::make_shared<Module>(name, nullptr);
    return module;
  }
  auto module = std::make_shared<Module>(name, std::move(file));
  files_[key] = {module, modified_ns(*module)};
  return module;
}

}  // namespace readlat::symbols
