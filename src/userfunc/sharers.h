#pragma once

#include <map>
#include <string>
#include <vector>

#include "userfunc/body.h"

namespace readlat::userfunc {

/// Finds the other functions of a file whose calls pass the same probes: those that a linker or a
/// compiler folded into one, and IFUNCs that may pick the same code, as memmove does memcpy's.
class Sharers {
 public:
  /// `code` must outlive this.
  explicit Sharers(Code& code);

  /// The other functions' names, not escaped. `symbols` are the function's own. Another name for
  /// the same function, like __libc_malloc, is left out.
  std::vector<std::string> of(const std::vector<const symbols::Symbol*>& symbols,
                              const std::vector<Entry>& entries);

 private:
  std::vector<const symbols::Symbol*> picking(const std::vector<const symbols::Symbol*>& symbols,
                                              const std::vector<Entry>& entries);

  Code& code_;
  bool is_c_library_;
  /// The functions that are nothing but a jump, by its target. gcc folds an exported function so.
  std::multimap<uint64_t, const symbols::Symbol*> jumps_;
};

}  // namespace readlat::userfunc
