#include "trace/read/kernel_frames.h"

#include "base/escape.h"

namespace readlat::trace {

const symbols::KernelSymbols& KernelFrames::table() {
  if (!table_) table_ = symbols::KernelSymbols::load();
  return *table_;
}

std::optional<std::string> KernelFrames::name(uint64_t return_address) {
  const auto* symbol = table().function_at(return_address - 1);
  if (symbol == nullptr) return "[kernel]";
  if (symbol->module == "bpf" || symbol->name.find("trampoline") != std::string_view::npos ||
      symbol->name == "return_to_handler")
    return std::nullopt;
  return escape_name(symbol->name.substr(0, symbol->name.find('.')));
}

}  // namespace readlat::trace
