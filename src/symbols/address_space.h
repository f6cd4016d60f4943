#pragma once

#include <sys/types.h>

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "symbols/memory_map.h"
#include "symbols/module.h"

namespace readlat::symbols {

/// A place in a variable: "counters+0x8", or "counters" for its start.
std::string with_distance(const std::string& variable, uint64_t distance);

/// The code that one process has mapped. It goes on giving names after the process has ended.
///
///   Modules modules;
///   const auto space = AddressSpace::snapshot(pid, modules);
///   space.name(return_address - 1);
class AddressSpace {
 public:
  struct Region {
    uint64_t start = 0;
    uint64_t end = 0;
    /// The position in the module that is mapped at `start`.
    uint64_t offset = 0;
    std::shared_ptr<Module> module;

    uint64_t position_of(uint64_t address) const { return address - start + offset; }
  };

  /// `with_data`: it also keeps a MemoryMap.
  explicit AddressSpace(pid_t pid, pid_t parent = 0, bool with_data = false);

  /// From /proc/PID/maps; empty if the process has ended.
  static AddressSpace snapshot(pid_t pid, Modules& modules, bool with_data = false);

  /// The address space that a forked child starts with.
  AddressSpace forked(pid_t child) const;

  /// What is left after an exec.
  AddressSpace emptied() const { return AddressSpace(pid_, parent_, data_.has_value()); }

  /// Replaces whatever was at the mapping's addresses.
  void add(const Mapping& mapping, Modules& modules);

  /// Null where no code is mapped.
  const Region* find(uint64_t address) const;

  /// Throws unless the address space was made `with_data`.
  MemoryMap& data() { return data_.value(); }

  /// As Module::name(), or the bare address where no code is mapped. Not escaped.
  std::string name(uint64_t address) const;

  /// The variable that an address points into, as "counters" or "counters+0x8"; or "". Not escaped.
  std::string variable(uint64_t address) const;

  bool empty() const { return regions_.empty(); }

 private:
  pid_t pid_;
  pid_t parent_;
  /// The key is the end address of the region.
  std::map<uint64_t, Region> regions_;
  std::shared_ptr<Module> generated_;
  std::optional<MemoryMap> data_;
};

}  // namespace readlat::symbols
