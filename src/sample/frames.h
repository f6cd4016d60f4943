#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <unordered_map>

#include "model/profile/profile.h"
#include "symbols/address_space.h"
#include "symbols/kernel_symbols.h"

namespace readlat::sample {

/// An address, in terms that hold in every process and outlast it.
struct Place {
  /// Null in the kernel, and where nothing is mapped.
  std::shared_ptr<symbols::Module> module;
  /// In the module, or else the address itself.
  uint64_t position = 0;
  bool kernel = false;
  /// In a virtual machine that the task runs.
  bool guest = false;

  static Place in_guest() { return {.guest = true}; }
  static Place in_kernel(uint64_t address) { return {nullptr, address, true}; }
  static Place in(const symbols::AddressSpace& space, uint64_t address);
};

/// The function that holds a place.
struct Function {
  /// Mangled.
  std::string_view symbol;
  /// Positions, as in the place.
  uint64_t start = 0;
  uint64_t end = 0;
  uint8_t binding = 0;
};

/// Names places, and numbers the distinct frames.
class Frames {
 public:
  Frames(bool with_lines, symbols::KernelSymbols kernel)
      : with_lines_(with_lines), kernel_(std::move(kernel)) {}

  uint32_t number_of(const Place& place);
  const model::Frame& operator[](uint32_t number) const { return frames_[number]; }

  std::optional<Function> function_at(const Place& place) const;

  /// A path, "[kernel.kallsyms]" or "[ext4]"; empty where nothing is mapped. Not escaped.
  std::string file_at(const Place& place) const;

  const symbols::KernelSymbols& kernel() const { return kernel_; }

  /// All frames by number. A JIT may name its code only as it exits, so that gets a second try.
  std::vector<model::Frame> finish();

 private:
  /// A module, and a position in it; or a JIT's symbol, whose address may be used again.
  using Identity = std::pair<const void*, uint64_t>;
  struct Hash {
    size_t operator()(const Identity& identity) const {
      return reinterpret_cast<size_t>(identity.first) * 31 + identity.second;
    }
  };

  model::Frame describe(const Place& place) const;

  bool with_lines_;
  symbols::KernelSymbols kernel_;
  std::unordered_map<Identity, uint32_t, Hash> by_identity_;
  std::map<model::Frame, uint32_t> by_value_;
  std::deque<model::Frame> frames_;
  /// Kept alive, so that no other module gets the address by which these are known.
  std::map<const symbols::Module*, std::shared_ptr<symbols::Module>> modules_;
  std::vector<std::pair<uint32_t, Place>> unnamed_;
};

}  // namespace readlat::sample
