#include "sample/plugin.h"

#include <elf.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "base/bytes.h"
#include "base/file.h"
#include "base/shell_word.h"
#include "symbols/demangle.h"
#include "userfunc/instruction.h"

namespace readlat::sample {
namespace {

std::string read_kernel_build_id() {
  const std::string notes = try_read_file("/sys/kernel/notes").value_or("");
  const auto padded = [](size_t size) { return (size + 3) & ~size_t{3}; };
  Elf64_Nhdr note;
  for (size_t at = 0; at + sizeof note <= notes.size(); at += padded(note.n_descsz)) {
    std::memcpy(&note, &notes[at], sizeof note);
    const bool from_gnu = notes.compare(at + sizeof note, 3, "GNU") == 0;
    at += sizeof note + padded(note.n_namesz);
    if (from_gnu && note.n_type == NT_GNU_BUILD_ID && at < notes.size()) {
      return notes.substr(at, note.n_descsz);
    }
  }
  return {};
}

std::vector<uint8_t> code_at(const Place& place, size_t size) {
  const auto* file = place.module ? place.module->file() : nullptr;
  if (file == nullptr) return {};
  return read_at(file->image().fd(), place.position, size);
}

Plugin& host(void* pointer) {
  return *static_cast<Plugin*>(pointer);
}

}  // namespace

dlfilter_callbacks Plugin::callbacks() {
  return {
      .locate_ip = [](void* h) { return host(h).locate_ip(); },
      .locate_data = [](void* h) { return host(h).locate_data(); },
      .arguments = [](void* h, int* count) -> char** {
        if (count == nullptr) return nullptr;
        *count = static_cast<int>(host(h).arguments_.size());
        return *count != 0 ? host(h).argument_pointers_.data() : nullptr;
      },
      .locate = [](void* h, uint64_t at, dlfilter_location* to) { return host(h).locate(at, to); },
      .instruction = [](void* h, uint32_t* length) { return host(h).instruction(length); },
      .source_line = [](void* h, uint32_t* line) { return host(h).source_line(line); },
      .attr = [](void* h) { return host(h).subject_ != nullptr ? &host(h).attr_ : nullptr; },
      .read_code = [](void* h, uint64_t at, void* to,
                      uint32_t length) { return host(h).read_code(at, to, length); },
      .release_location = [](void*, dlfilter_location*) {},  // A location owns nothing.
  };
}

Plugin::Plugin(PluginFile file, std::vector<std::string> arguments, const Plan& plan,
               Frames& frames)
    : file_(std::move(file)),
      arguments_(std::move(arguments)),
      event_(plan.event.name),
      attr_(plan.attr()),
      resolves_data_(plan.has_addresses),
      frames_(frames),
      kernel_build_id_(read_kernel_build_id()) {
  for (auto& argument : arguments_) argument_pointers_.push_back(argument.data());
  argument_pointers_.push_back(nullptr);
  if (file_.callbacks != nullptr) *file_.callbacks = callbacks();
  if (file_.start != nullptr) check(file_.start(&state_, this), "start");
  running_ = true;
}

Plugin::~Plugin() {
  if (running_ && file_.stop != nullptr) file_.stop(state_, this);
  std::fflush(stdout);
}

void Plugin::stop() {
  if (!std::exchange(running_, false)) return;
  const int result = file_.stop != nullptr ? file_.stop(state_, this) : 0;
  std::fflush(stdout);
  check(result, "stop");
}

void Plugin::check(int result, const char* entry) const {
  if (result >= 0) return;
  std::fflush(stdout);
  throw Error(fmt::format("the plug-in '{}' failed: {}() returned {}", file_.path, entry, result),
              fmt::format("Check its --dlarg values; readlat sample --list-dlfilters --dlfilter {} "
                          "describes it.",
                          shell_word(file_.path)));
}

bool Plugin::ask(PluginFile::Filter filter, const char* name, const Subject& subject) {
  if (filter == nullptr) return true;
  const RawSample& raw = subject.sample;
  const dlfilter_sample sample{.size = sizeof sample,
                               .ip = raw.ip,
                               .pid = raw.pid,
                               .tid = raw.tid,
                               .time = raw.time,
                               .data_address = raw.address,
                               .id = raw.id,
                               .stream_id = raw.stream_id,
                               .period = raw.period,
                               .cpu = static_cast<int32_t>(raw.cpu),
                               .data_source = raw.data_source,
                               .cgroup = raw.cgroup,
                               .cpu_mode = raw.mode(),
                               .data_address_resolves = resolves_data_,
                               .misc = raw.misc,
                               .raw_size = static_cast<uint32_t>(raw.raw.size()),
                               .raw = raw.raw.data(),
                               .chain_length = raw.chain.size(),
                               .chain = raw.chain.data(),
                               .event = event_.c_str(),
                               .virtual_cpu = -1};
  subject_ = &subject;
  const int result = filter(state_, &sample, this);
  subject_ = nullptr;
  check(result, name);
  return result == DLFILTER_KEEP;
}

Place Plugin::place_of(uint64_t address) const {
  if (static_cast<int64_t>(address) < 0) return Place::in_kernel(address);
  return Place::in(*subject_->task.space, address);
}

const char* Plugin::lasting_name(std::string_view symbol) {
  const auto known = demangled_.find(symbol);
  if (known != demangled_.end()) return known->second;
  return demangled_.emplace(symbol, lasting(symbols::function_name(symbol))).first->second;
}

dlfilter_location Plugin::describe(uint64_t address) {
  const Place place = place_of(address);
  if (place.kernel || place.module) return describe(place);
  const auto& memory = subject_->task.space->data();
  const auto* area = memory.area_at(address);
  const bool in_file = area != nullptr && area->inode != 0;
  dlfilter_location location{.size = sizeof location,
                             .position = in_file ? address - area->start + area->offset : address};
  if (const auto found = memory.static_at(address); found && found->variable != nullptr) {
    // Most of a .bss has no offset in the file, so there the position stays the address.
    location.symbol = lasting_name(found->variable->name);
    location.offset_in_symbol = static_cast<uint32_t>(found->address - found->variable->address);
    location.symbol_start = location.position - (found->address - found->variable->address);
    location.symbol_end = location.symbol_start + found->variable->size;
    location.binding = found->variable->binding;
    describe_file(found->module->path(), found->module->file(), location);
  } else if (area != nullptr) {
    describe_file(area->path.empty() ? "//anon" : area->path, nullptr, location);
  }
  return location;
}

dlfilter_location Plugin::describe(const Place& place) {
  dlfilter_location location{
      .size = sizeof location, .position = place.position, .in_kernel = place.kernel};
  if (const auto function = frames_.function_at(place)) {
    location.symbol = lasting_name(function->symbol);
    location.symbol_start = function->start;
    location.symbol_end = function->end;
    location.offset_in_symbol = static_cast<uint32_t>(place.position - function->start);
    location.binding = function->binding;
  }
  if (const std::string path = frames_.file_at(place); !path.empty()) {
    describe_file(path, place.module ? place.module->file() : nullptr, location);
  }
  return location;
}

void Plugin::describe_file(const std::string& path, const symbols::ElfFile* file,
                           dlfilter_location& location) {
  location.file = lasting(path);
  location.is_64_bit = file == nullptr || file->image().is_64_bit();
  const std::string id = file != nullptr               ? file->image().build_id()
                         : path == "[kernel.kallsyms]" ? kernel_build_id_
                                                       : "";
  location.build_id = reinterpret_cast<const uint8_t*>(lasting(id));
  location.build_id_size = static_cast<uint32_t>(id.size());
}

const dlfilter_location* Plugin::locate_ip() {
  if (subject_ == nullptr) return nullptr;
  ip_location_ = describe(subject_->place);
  ip_location_.filtered = subject_->filtered;
  ip_location_.comm = lasting(subject_->task.comm);
  return &ip_location_;
}

const dlfilter_location* Plugin::locate_data() {
  if (subject_ == nullptr || !resolves_data_) return nullptr;
  data_location_ = describe(subject_->sample.address);
  return &data_location_;
}

int32_t Plugin::locate(uint64_t address, dlfilter_location* location) {
  if (subject_ == nullptr || location == nullptr) return -1;
  dlfilter_location found = describe(address);
  found.size = location->size;
  std::memcpy(location, &found, std::min<size_t>(found.size, sizeof found));
  return 0;
}

const uint8_t* Plugin::instruction(uint32_t* length) {
  if (length == nullptr) return nullptr;
  *length = 0;
  if (subject_ == nullptr || !subject_->sample.registers) return nullptr;
  instruction_ = code_at(subject_->place, userfunc::kLongestInstruction);
  *length = static_cast<uint32_t>(userfunc::instruction_length(instruction_));
  return *length != 0 ? instruction_.data() : nullptr;
}

const char* Plugin::source_line(uint32_t* line) {
  if (subject_ == nullptr || line == nullptr) return nullptr;
  const Place& place = subject_->place;
  const auto found = place.module ? place.module->source_line(place.position) : std::nullopt;
  *line = found ? found->line : 0;
  return found ? lasting(found->file) : nullptr;
}

int32_t Plugin::read_code(uint64_t address, void* buffer, uint32_t length) const {
  const auto* region = subject_ != nullptr ? subject_->task.space->find(address) : nullptr;
  if (region == nullptr || region->module->file() == nullptr) return -1;
  const auto bytes = code_at(place_of(address), std::min<uint64_t>(length, region->end - address));
  std::ranges::copy(bytes, static_cast<uint8_t*>(buffer));
  return static_cast<int32_t>(bytes.size());
}

}  // namespace readlat::sample
