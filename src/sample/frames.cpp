#include "sample/frames.h"

#include <elf.h>
#include <fmt/core.h>

#include "base/escape.h"
#include "symbols/demangle.h"
#include "symbols/unwind.h"

namespace readlat::sample {

Place Place::in(const symbols::AddressSpace& space, uint64_t address) {
  const auto* region = space.find(address);
  if (region == nullptr) return {nullptr, address};
  return {region->module, region->position_of(address)};
}

std::optional<Function> Frames::function_at(const Place& place) const {
  if (place.kernel) {
    const auto* symbol = kernel_.function_at(place.position);
    if (symbol == nullptr) return std::nullopt;
    const uint64_t end = symbol != &kernel_.all().back() ? symbol[1].address : place.position + 1;
    return Function{symbol->name, symbol->address, end,
                    static_cast<uint8_t>(symbol->is_global ? STB_GLOBAL : STB_LOCAL)};
  }
  const auto* symbol = place.module ? place.module->symbol(place.position) : nullptr;
  if (symbol == nullptr) return std::nullopt;
  const uint64_t start = place.position - place.module->distance(*symbol, place.position);
  return Function{symbol->name, start, start + symbol->size, symbol->binding};
}

std::string Frames::file_at(const Place& place) const {
  if (!place.kernel) return place.module ? place.module->path() : "";
  const auto* symbol = kernel_.function_at(place.position);
  return fmt::format("[{}]",
                     symbol && !symbol->module.empty() ? symbol->module : "kernel.kallsyms");
}

model::Frame Frames::describe(const Place& place) const {
  if (place.guest) return {.function = "[guest]", .file = "[guest]"};
  if (!place.module && place.position == symbols::kSkippedCaller)
    return {"[unknown caller]", model::kUnknownFrame};
  model::Frame frame{.file = escape_name(file_at(place)), .kernel = place.kernel};
  if (place.module) {
    frame.function = escape_name(place.module->name(place.position));
  } else if (const auto function = function_at(place)) {
    frame.function = escape_name(function->symbol);
  } else {
    frame.function = fmt::format("[{}]+{:#x}", place.kernel ? "kernel" : "unknown", place.position);
  }
  if (frame.file.empty()) frame.file = model::kUnknownFrame;
  if (with_lines_ && place.module) {
    if (const auto line = place.module->source_line(place.position)) {
      frame.source = escape_name(line->file);
      frame.line = line->line;
    }
  }
  return frame;
}

uint32_t Frames::number_of(const Place& place) {
  const bool generated = place.module && place.module->generated();
  const auto* jit_symbol = generated ? place.module->symbol(place.position) : nullptr;
  const Identity identity = jit_symbol    ? Identity(jit_symbol, 0)
                            : place.guest ? Identity(this, 0)
                                          : Identity(place.module.get(), place.position);
  if (const auto known = by_identity_.find(identity); known != by_identity_.end()) {
    return known->second;
  }
  modules_.try_emplace(place.module.get(), place.module);
  const auto [entry, added] = by_value_.try_emplace(describe(place), frames_.size());
  if (added) frames_.push_back(entry->first);
  if (added && generated && jit_symbol == nullptr) unnamed_.emplace_back(entry->second, place);
  return by_identity_[identity] = entry->second;
}

std::vector<model::Frame> Frames::finish() {
  for (const auto& [address, module] : modules_) {
    if (module) module->finish();
  }
  for (const auto& [number, place] : unnamed_) frames_[number] = describe(place);
  return {frames_.begin(), frames_.end()};
}

}  // namespace readlat::sample
