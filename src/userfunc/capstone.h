#pragma once

#include <capstone/capstone.h>

#include <memory>

#include "userfunc/instruction.h"

namespace readlat::userfunc {

/// Capstone's x86-64 decoder. Relocating its tables takes 3 MB, so the library is loaded only while
/// one of these lives.
class Capstone {
 public:
  /// Throws if the library is not installed.
  Capstone();
  Capstone(const Capstone&) = delete;
  Capstone& operator=(const Capstone&) = delete;
  virtual ~Capstone();

  /// The first instruction of `code`, valid until the next call; null if it is not known.
  virtual const cs_insn* decode(Bytes code, uint64_t address);

 private:
  struct Library;

  std::unique_ptr<Library> library_;
  csh handle_ = 0;
  cs_insn* instruction_ = nullptr;
};

}  // namespace readlat::userfunc
