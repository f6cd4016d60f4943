#pragma once

#include "trace/values/signature.h"
#include "userfunc/probes.h"

namespace readlat::trace {

/// From the DWARF of the body's file, which has to outlive the result. Without that it has no
/// types. `needed`: the debug file is worth a download.
Signature user_signature(const std::string& name, const userfunc::Body& body, bool needed);

}  // namespace readlat::trace
