#pragma once

#include "model/explain/explanation.h"
#include "render/json/line.h"

/// --explain as JSON.
namespace readlat::render {

/// A row's "explain": the explanation, and the cells that it was cut from.
Json row_explain_json(const model::Target& target, const model::Breakdown& breakdown,
                      const model::Tail& tail);

/// Adds the explanation of each target, and what they were cut by, if there are any.
void add_explanations(Json& object, const model::LatencyReport& report);

/// Adds the fields from "on_cpu_ns" to "irq_ns", as means over `calls`.
void add_split(Json& object, const model::Split& split, uint64_t calls = 1);

}  // namespace readlat::render
