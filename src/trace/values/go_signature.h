#pragma once

#include <elfutils/libdw.h>

#include "trace/values/signature.h"
#include "userfunc/probes.h"

/// The signatures of bodies that are Go functions. The caller gives them their names.
namespace readlat::trace {

/// `function` is the body's entry in the DWARF of its file.
Signature go_signature(const userfunc::Body& body, Dwarf_Die function);

/// The integer registers in Go's order, without the one for a generic's dictionary.
Signature untyped_go_signature(const userfunc::Body& body, std::string because);

}  // namespace readlat::trace
