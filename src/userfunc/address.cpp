#include "userfunc/address.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/escape.h"
#include "base/strings.h"
#include "userfunc/frames.h"
#include "userfunc/match.h"

namespace readlat::userfunc {

std::optional<uint64_t> parse_address(std::string_view text) {
  if (text.starts_with("0x") || text.starts_with("0X")) return to_unsigned(text.substr(2), 16);
  return text.size() == 16 && text.starts_with('0') ? to_unsigned(text, 16) : std::nullopt;
}

symbols::Symbol function_at(const Located& target, uint64_t address, std::string_view name) {
  const auto refusal = [&](const std::string& reason, const std::string& remedy) {
    return Error(fmt::format("no function of {} is known to start at {:#x}: {}", target.file->path,
                             address, reason),
                 remedy);
  };
  const auto& image = target.elf->image();
  const auto section = std::ranges::find_if(image.sections(), [&](const auto& one) {
    return one.executable && address - one.address < one.size;
  });
  if (section == image.sections().end()) {
    throw refusal("the file has no code there",
                  "Give the address that nm or objdump shows, not one in a running process.");
  }
  if (section->name.find("plt") != std::string_view::npos) {
    throw refusal("that is a stub, which leads to a library", "Trace the library's function.");
  }
  const auto* symbol = target.elf->symbols().at(address);
  const auto range = symbol != nullptr ? Range{symbol->address, symbol->address + symbol->size}
                                       : Frames(image).range_at(address);
  if (!range) {
    throw refusal("neither a symbol nor call frame information covers it",
                  "A probe inside an instruction would crash the program. Install the debug file.");
  }
  if (range->start != address) {
    const auto function = symbol != nullptr ? escape_name(written_name(symbol->name)) : "one";
    throw refusal("that is inside " + function, fmt::format("It starts at {:#x}.", range->start));
  }
  if (symbol == nullptr) return {.name = name, .address = address, .size = range->end - address};
  auto found = *symbol;
  found.indirect = false;
  return found;
}

}  // namespace readlat::userfunc
