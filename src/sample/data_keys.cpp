#include "sample/data_keys.h"

#include <fmt/core.h>

#include "base/escape.h"
#include "base/file.h"
#include "base/strings.h"

namespace readlat::sample {
namespace {

uint64_t cache_line_size() {
  constexpr uint64_t kUsual = 64;
  const auto text = read_setting("/sys/devices/system/cpu/cpu0/cache/index0/coherency_line_size");
  const uint64_t size = to_unsigned(text.value_or("")).value_or(0);
  return size != 0 ? size : kUsual;
}

symbols::DataPlace place_in_kernel(uint64_t address, const symbols::KernelSymbols& kernel) {
  const auto* variable = kernel.variable_at(address);
  if (variable == nullptr) return {"[kernel memory]"};
  return {fmt::format("{} ({})", variable->name,
                      variable->module.empty() ? "kernel" : variable->module),
          address - variable->address};
}

}  // namespace

bool missed_first_cache(const RawSample& sample) {
  const perf_mem_data_src source{.val = sample.data_source};
  if ((source.mem_op & (PERF_MEM_OP_LOAD | PERF_MEM_OP_STORE)) == 0) return false;
  constexpr uint64_t kFirstLevelHit = PERF_MEM_LVL_L1 | PERF_MEM_LVL_HIT;
  return (source.mem_lvl & kFirstLevelHit) != kFirstLevelHit;
}

DataKeys::DataKeys(const Options& options, bool zero_is_address)
    : zero_is_address_(zero_is_address),
      pages_{options.by(Key::kPage) ? static_cast<uint64_t>(getpagesize()) : 0},
      lines_{options.by(Key::kCacheLine) ? cache_line_size() : 0} {}

DataKeys::Values DataKeys::of(const RawSample& sample, const symbols::MemoryMap& memory,
                              const symbols::KernelSymbols& kernel) {
  const uint64_t address = sample.address;
  if (address == 0 && !zero_is_address_) return {kNoAddress, kNoAddress, kNoAddress};
  if (sample.is_foreign()) return {"[guest]", "[guest]", "[guest]"};
  const bool in_kernel = static_cast<int64_t>(address) < 0;
  const auto place = in_kernel ? place_in_kernel(address, kernel) : memory.place_of(address);
  Values values{escape_name(place.name), block_of(address, place, pages_),
                block_of(address, place, lines_)};
  const uint64_t block_size = lines_.size != 0 ? lines_.size : pages_.size;
  if (place.offset) {
    values.offsets = {*place.offset, *place.offset};
  } else if (block_size != 0) {
    values.offsets = {address % block_size, address % block_size};
  }
  return values;
}

// Shared memory goes by its file, so that the processes that share a line meet in one row.
std::string DataKeys::block_of(uint64_t address, const symbols::DataPlace& place, Blocks& blocks) {
  if (blocks.size == 0) return {};
  auto name = place.shared_as ? fmt::format("{}+{:#x}", escape_name(*place.shared_as),
                                            *place.offset / blocks.size * blocks.size)
                              : fmt::format("{:#x}", address / blocks.size * blocks.size);
  if (blocks.seen.size() < kMaxBlocks) blocks.seen.insert(name);
  if (blocks.seen.contains(name)) return name;
  overflowed_ = true;
  return "(other)";
}

}  // namespace readlat::sample
