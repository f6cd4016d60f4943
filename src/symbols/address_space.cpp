#include "symbols/address_space.h"

#include <fmt/core.h>

#include <algorithm>

#include "symbols/demangle.h"

namespace readlat::symbols {
namespace {

bool is_anonymous(const Mapping& mapping) {
  const std::string_view path = mapping.name();
  if (mapping.inode == 0) return path != "[vdso]" && path != "[vsyscall]" && path != "[uprobes]";
  return path == "/dev/zero" || path == "/anon_hugepage" || path.starts_with("/SYSV");
}

}  // namespace

std::string with_distance(const std::string& variable, uint64_t distance) {
  return distance == 0 ? variable : fmt::format("{}+{:#x}", variable, distance);
}

AddressSpace::AddressSpace(pid_t pid, pid_t parent, bool with_data) : pid_(pid), parent_(parent) {
  if (with_data) data_.emplace(pid);
}

AddressSpace AddressSpace::snapshot(pid_t pid, Modules& modules, bool with_data) {
  AddressSpace space(pid, 0, with_data);
  for (const auto& mapping : read_mappings(pid, with_data)) space.add(mapping, modules);
  return space;
}

AddressSpace AddressSpace::forked(pid_t child) const {
  AddressSpace space(child, pid_);
  space.regions_ = regions_;
  if (data_) space.data_ = data_->forked(child);
  return space;
}

void AddressSpace::add(const Mapping& mapping, Modules& modules) {
  if (mapping.start >= mapping.end) return;
  Region region{mapping.start, mapping.end, mapping.offset};
  if (mapping.executable && !is_anonymous(mapping))
    region.module = modules.get(mapping, pid_, parent_);
  if (data_) data_->add(mapping, region.module);
  cut_out(regions_, mapping.start, mapping.end);
  if (!mapping.executable) return;
  // Some JIT compilers map their code from a memfd, to have it writable at another address.
  const bool memfd = mapping.path.starts_with("/memfd:");
  if (!region.module || (memfd && !region.module->file())) {
    if (!generated_) generated_ = std::make_shared<Module>(pid_);
    region.module = generated_;
    region.offset = mapping.start;
  }
  regions_[mapping.end] = std::move(region);
}

const AddressSpace::Region* AddressSpace::find(uint64_t address) const {
  const auto found = regions_.upper_bound(address);
  return found != regions_.end() && found->second.start <= address ? &found->second : nullptr;
}

std::string AddressSpace::name(uint64_t address) const {
  const Region* region = find(address);
  if (region == nullptr) return fmt::format("{:#x}", address);
  return region->module->name(region->position_of(address));
}

/// A file's data is as far from its code in a process as the linker put it.
std::string AddressSpace::variable(uint64_t address) const {
  for (const auto& [end, region] : regions_) {
    const auto* file = region.module->file();
    if (file == nullptr) continue;
    const auto& segments = file->image().segments();
    const auto code = std::ranges::find_if(segments, &ElfImage::Segment::executable);
    if (code == segments.end()) continue;
    const uint64_t linked = address - (region.start - region.offset + code->offset) + code->address;
    if (linked >= segments.back().address + segments.back().size_in_memory) continue;
    if (const auto* found = region.module->variable(linked))
      return with_distance(demangle(found->name), linked - found->address);
  }
  return "";
}

}  // namespace readlat::symbols
