#pragma once

#include <bpf/bpf.h>

#include <optional>

#include "abi/texts.h"

namespace readlat::trace {

/// The two maps of measure/texts.bpf.h.
struct Texts {
  int recent = -1;
  int kept = -1;

  std::optional<text_record> find(uint64_t id) const {
    text_record record{};
    if (bpf_map_lookup_elem(kept, &id, &record) != 0 &&
        bpf_map_lookup_elem(recent, &id, &record) != 0)
      return std::nullopt;
    return record;
  }
};

/// What stands for a value that the programs could not read.
constexpr const char* kUnreadable = "(unreadable)";

}  // namespace readlat::trace
