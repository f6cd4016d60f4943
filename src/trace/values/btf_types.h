#pragma once

#include "trace/values/signature.h"

struct btf;

/// The kernel's types. `types` has to outlive the results.
namespace readlat::trace {

/// Of the function, or the typedef of a pointer to a function, with this id. Nothing is placed yet.
Signature btf_signature(const btf* types, uint32_t id);

FindType btf_finder(const btf* types);

}  // namespace readlat::trace
