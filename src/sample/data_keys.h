#pragma once

#include <string>
#include <unordered_set>

#include "model/profile/profile.h"
#include "sample/options.h"
#include "sample/records.h"
#include "symbols/kernel_symbols.h"
#include "symbols/memory_map.h"

namespace readlat::sample {

/// The data of a precise sample that has none, like one of an instruction that touches no memory.
constexpr const char* kNoAddress = "[no address]";

/// Whether the sample is of a load or a store that its data source says missed the L1 data cache.
bool missed_first_cache(const RawSample& sample);

/// Works out the keys data, page and cacheline. With the last two, memory that has no name of its
/// own, such as [heap], has offsets from the start of the page or line. Two mappings that had one
/// address in turn get separate rows, unless both are [anon].
class DataKeys {
 public:
  /// The most pages or cache lines to tell apart. Further ones share the value "(other)".
  static constexpr size_t kMaxBlocks = 100'000;

  /// The text is escaped.
  struct Values {
    std::string data;
    std::string page;
    std::string cache_line;
    /// As in model::StackRow.
    model::Extent offsets;
  };

  /// `zero_is_address`: 0 is a real address for a page fault, but "none" for a processor's event.
  DataKeys(const Options& options, bool zero_is_address);

  Values of(const RawSample& sample, const symbols::MemoryMap& memory,
            const symbols::KernelSymbols& kernel);

  bool overflowed() const { return overflowed_; }

 private:
  struct Blocks {
    /// 0 if it is not a key.
    uint64_t size;
    std::unordered_set<std::string> seen;
  };

  std::string block_of(uint64_t address, const symbols::DataPlace& place, Blocks& blocks);

  bool zero_is_address_;
  Blocks pages_;
  Blocks lines_;
  bool overflowed_ = false;
};

}  // namespace readlat::sample
