#pragma once

#include <map>
#include <memory>
#include <optional>

#include "symbols/address_space.h"
#include "trace/read/mapping_log.h"

namespace readlat::trace {

/// Finds the code that a process had mapped when a stack was taken.
class AddressSpaces {
 public:
  struct Moment {
    uint32_t pid = 0;
    /// The programs' id of the process's memory. It changes with each exec, but not with a fork.
    uint64_t space = 0;
    uint64_t time_ns = 0;
  };

  /// Libraries come and go, so what was read serves later stacks only for so long.
  struct Lifetime {
    uint64_t with_address_ns = 0;
    /// Nothing: it does not serve earlier stacks either.
    std::optional<uint64_t> without_address_ns;
  };

  MappingLog& log() { return log_; }

  /// If the process has ended and the log does not cover it, what was last read serves, or else a
  /// relative's. That may be empty, but is never null. Update the log first.
  std::shared_ptr<const symbols::AddressSpace> at(const Moment& moment, uint64_t address,
                                                  const Lifetime& lifetime);

  /// Lets go of all that has been read.
  void forget() {
    readings_.clear();
    modules_ = {};
  }

 private:
  struct Reading {
    uint64_t time_ns = 0;
    std::shared_ptr<const symbols::AddressSpace> space;
  };

  MappingLog log_;
  symbols::Modules modules_;
  /// By Moment::space and Moment::pid.
  std::map<std::pair<uint64_t, uint32_t>, Reading> readings_;
};

}  // namespace readlat::trace
