#pragma once

#include "trace/sources/steps.h"

/// What user functions, Go functions and USDT probes share. plan_uprobes() completes their probes.
namespace readlat::trace {

/// Whether the uprobes will be set in every process. It throws if the kernel has none.
bool probes_everywhere(const Planning& planning);

/// Adds a uprobe at `offset`, and returns it for the rest of its fields.
Attachment& add_uprobe(Plan& plan, Program program,
                       const std::shared_ptr<const userfunc::File>& file, uint64_t offset,
                       unsigned cookie, std::optional<unsigned> target);

/// The probes of a Go function that has this site.
void add_go_function(const Planning& planning, const userfunc::Body& body, unsigned site);

/// Adds the probes in the runtime of the body's program, unless the plan has them.
void add_go_runtime(const Planning& planning, const userfunc::Body& body, bool for_spans);

}  // namespace readlat::trace
