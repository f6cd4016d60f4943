#pragma once

#include <map>
#include <vector>

#include "userfunc/hazards.h"
#include "userfunc/reach.h"

namespace readlat::userfunc {

/// Follows calls into the other files of the traced processes. A file's code is read only once
/// one of its functions is needed.
class Imports {
 public:
  /// `hazards` must outlive this.
  explicit Imports(const Hazards& hazards) : hazards_(hazards) {}

  /// `reach`, with what its imports may do in place of their names. It is unchanged if any of them
  /// cannot be read, leads to code that cannot, or uses its return address.
  Reach follow(const Reach& reach);

 private:
  struct Library {
    explicit Library(symbols::ElfFile& file) : code(file), graph(code) {}

    Code code;
    CallGraph graph;
  };

  /// Adds what every definition of `name` may do, since the loader could pick any.
  bool add_definitions(std::string_view name, Reach& total);

  const Hazards& hazards_;
  std::map<const symbols::ElfFile*, Library> libraries_;
};

}  // namespace readlat::userfunc
