#include "symbols/memory_map.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <vector>

#include "symbols/demangle.h"

namespace readlat::symbols {
namespace {

constexpr uint64_t kMiB = 1 << 20;
/// A thread's stack has a guard below it. A longer stretch without access is a reservation.
constexpr uint64_t kMaxGuard = kMiB;
/// The C library's default, with the usual `ulimit -s`.
constexpr uint64_t kUsualThreadStack = 8 * kMiB;
/// The kernel keeps at least so much free below the first thread's stack.
constexpr uint64_t kRoomBelowStack = 128 * kMiB;
/// The kernel starts the heap at a random distance of up to this from the program's end.
constexpr uint64_t kMaxHeapGap = 1024 * kMiB;
/// Nothing can be mapped below vm.mmap_min_addr.
constexpr uint64_t kNullPageEnd = 64 << 10;

uint64_t page_start(uint64_t address) {
  return address & ~static_cast<uint64_t>(getpagesize() - 1);
}

bool is_library(const std::string& path) {
  return path.find(".so", path.rfind('/') + 1) != std::string::npos;
}

DataPlace stack_of(pid_t tid) {
  return {fmt::format("[stack of thread {}]", tid)};
}

std::optional<DataPlace> place_in_image(const MemoryMap::Static& found) {
  const std::string& path = found.module->path();
  const std::string file = path.substr(path.rfind('/') + 1);
  if (found.variable != nullptr) {
    return DataPlace{demangle(found.variable->name) + (is_library(path) ? " (" + file + ")" : ""),
                     found.address - found.variable->address};
  }
  for (const auto& section : found.module->file()->image().sections()) {
    if (!section.loaded || found.address - section.address >= section.size) continue;
    return DataPlace{fmt::format("[{} of {}]", section.name, file),
                     found.address - section.address};
  }
  return std::nullopt;
}

}  // namespace

MemoryMap MemoryMap::forked(pid_t child) const {
  MemoryMap copy = *this;
  copy.pid_ = child;
  for (auto& [end, area] : copy.areas_) area.stack_of = 0;
  return copy;
}

void MemoryMap::add(const Mapping& mapping, const std::shared_ptr<Module>& code) {
  const std::string_view name = mapping.name();
  // Private anonymous memory has a file behind it if it is made of huge pages.
  const bool anonymous = name.empty() || name == "//anon" ||
                         (!mapping.shared && (name == "/anon_hugepage" || name == "/dev/zero"));
  const Area area{mapping.start,
                  mapping.end,
                  mapping.offset,
                  anonymous ? "" : std::string(name),
                  anonymous ? 0 : mapping.inode,
                  mapping.accessible,
                  mapping.shared};
  if (anonymous) {
    add_anonymous(area);
  } else {
    put(area);
  }
  if (code && code->file() != nullptr) add_image(mapping, code);
}

void MemoryMap::put(const Area& area) {
  cut_out(areas_, area.start, area.end);
  areas_[area.end] = area;
}

// The old neighbours stay apart, or a large array would become a part of the stack below it, and a
// thread's guard a part of the memory that is reserved for the next thread's stack.
void MemoryMap::add_anonymous(const Area& area) {
  std::vector<Area> fresh{area};
  for (auto it = areas_.upper_bound(area.start); it != areas_.end() && it->second.start < area.end;
       ++it) {
    const Area& old = it->second;
    if (!old.path.empty() || old.accessible != area.accessible || old.start < area.start ||
        old.end > area.end)
      continue;
    fresh.back().end = old.start;
    fresh.emplace_back(area).start = old.end;
  }
  for (const auto& part : fresh) {
    if (part.start < part.end) put(part);
  }
}

void MemoryMap::add_image(const Mapping& mapping, const std::shared_ptr<Module>& module) {
  const auto& segments = module->file()->image().segments();
  for (const auto& segment : segments) {
    if (!segment.executable || page_start(segment.offset) != mapping.offset) continue;
    const uint64_t bias = mapping.start - page_start(segment.address);
    const uint64_t start = bias + segments.front().address;
    const uint64_t end = bias + segments.back().address + segments.back().size_in_memory;
    auto old = images_.upper_bound(start);
    while (old != images_.end() && old->second.start < end) old = images_.erase(old);
    images_[end] = {start, bias, mapping.inode, module};
  }
}

void MemoryMap::note_stack(pid_t tid, uint64_t stack_pointer) {
  const auto found = areas_.upper_bound(stack_pointer);
  if (found == areas_.end() || found == areas_.begin()) return;
  Area& area = found->second;
  if (area.stack_of == tid || area.start > stack_pointer || !area.path.empty()) return;
  // Without a guard it is a coroutine's stack, somewhere in a heap.
  const Area& below = std::prev(found)->second;
  if (below.accessible || below.end != area.start || below.end - below.start > kMaxGuard) return;
  // /proc shows a stack as one with the anonymous memory above it.
  Area stack = area;
  if (stack_pointer - stack.start < kUsualThreadStack) {
    stack.end = std::min(stack.end, stack.start + kUsualThreadStack);
  }
  stack.stack_of = tid;
  put(stack);
}

void MemoryMap::forget_stack(pid_t tid) {
  for (auto& [end, area] : areas_) {
    if (area.stack_of == tid) area.stack_of = 0;
  }
}

const MemoryMap::Area* MemoryMap::area_at(uint64_t address) const {
  const auto found = areas_.upper_bound(address);
  return found != areas_.end() && found->second.start <= address ? &found->second : nullptr;
}

std::optional<MemoryMap::Static> MemoryMap::static_at(uint64_t address) const {
  const auto found = images_.upper_bound(address);
  if (found == images_.end() || found->second.start > address) return std::nullopt;
  const Image& image = found->second;
  const uint64_t linked = address - image.bias;
  for (const auto& segment : image.module->file()->image().segments()) {
    if (linked - segment.address >= segment.size_in_memory) continue;
    // A library may have been unloaded. Its .bss is anonymous, so look at what lies before that.
    const uint64_t in_file = std::min(linked, segment.address + segment.size - 1);
    const Area* area = area_at(in_file + image.bias);
    if (segment.size != 0 && area != nullptr && area->inode != image.inode) return std::nullopt;
    return Static{image.module, linked, image.module->variable(linked)};
  }
  return std::nullopt;
}

// Since Linux 6.7, the kernel does not yet call the heap so when it reports the first brk.
bool MemoryMap::is_first_heap(const Area& area) const {
  if (images_.empty()) return false;
  const auto& [program_end, program] = *images_.begin();
  const auto next = areas_.upper_bound(page_start(program_end - 1) + getpagesize());
  return !is_library(program.module->path()) && next != areas_.end() && &next->second == &area &&
         area.start - program_end <= kMaxHeapGap;
}

DataPlace MemoryMap::place_of_unmapped(uint64_t address) const {
  if (address < kNullPageEnd) return {"[null page]"};
  // The sample of the fault that grows a stack comes before the report of the growth.
  const auto above = areas_.upper_bound(address);
  if (above != areas_.end() && above->second.path == "[stack]" &&
      above->second.start - address < kRoomBelowStack) {
    return stack_of(pid_);
  }
  return {"[remapped]"};
}

DataPlace MemoryMap::place_of(uint64_t address) const {
  if (const auto found = static_at(address)) {
    if (auto place = place_in_image(*found)) return *place;
  }
  const Area* area = area_at(address);
  if (area == nullptr) return place_of_unmapped(address);
  if (area->stack_of != 0) return stack_of(area->stack_of);
  if (area->path == "[stack]") return stack_of(pid_);
  if (area->path.empty()) return {is_first_heap(*area) ? "[heap]" : "[anon]"};
  if (area->path.starts_with('[')) return {area->path};
  const bool nameless = area->path == "/dev/zero" || area->path == "/anon_hugepage" ||
                        area->path.starts_with("/SYSV");
  DataPlace place{nameless ? fmt::format("[shared memory {}]", area->inode) : area->path,
                  address - area->start + area->offset};
  // Two files can have one path, like memfds or those of two containers.
  if (area->shared)
    place.shared_as = nameless ? place.name : fmt::format("{} (inode {})", area->path, area->inode);
  return place;
}

}  // namespace readlat::symbols
