#pragma once

#include "abi/tracer.h"

// After the types that it names.
#include "tracer_general.skel.h"

/// The tracer's programs and maps, as members that the compiler checks. All builds have the same.
namespace readlat::trace {

struct Programs : decltype(tracer_general_bpf::progs) {};
struct Maps : decltype(tracer_general_bpf::maps) {};

}  // namespace readlat::trace
