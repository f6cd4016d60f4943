#pragma once

#include "model/explain/breakdown.h"
#include "render/json/line.h"

/// What --explain gathers, as JSON that can be read back.
namespace readlat::render {

/// Adds "cells", and the lists of waits and of sampled stacks that they refer to.
void add_cells(Json& object, const model::Breakdown& breakdown);

Json wait_json(const model::Wait& wait);
Json holder_json(const model::Holder& holder);

}  // namespace readlat::render
