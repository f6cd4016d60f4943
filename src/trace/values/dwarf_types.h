#pragma once

#include <elfutils/libdw.h>

#include "trace/values/type.h"

/// A program's types. Its DWARF has to outlive the results. Names are escaped.
namespace readlat::trace {

/// The type that an entry has: void if it names none.
TypeRef dwarf_type_of(Dwarf_Die entry);

FindType dwarf_finder(Dwarf* dwarf);

std::vector<Dwarf_Die> dwarf_children(Dwarf_Die parent);

/// These look in the entry that this one is an instance or a definition of, too.
std::string dwarf_name(Dwarf_Die entry);
std::optional<uint64_t> dwarf_number(Dwarf_Die entry, unsigned attribute);

}  // namespace readlat::trace
