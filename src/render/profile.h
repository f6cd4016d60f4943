#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/profile/keys.h"
#include "model/profile/profile.h"
#include "render/writer.h"

/// The formats of `readlat sample`. Each takes a normalized profile.
namespace readlat::render {

/// The `top` functions and the `top` stacks.
std::string profile_text(const model::Profile& profile, size_t top);

/// The event, or "time per call" for the trees of --explain.
std::string profile_subject(const model::Profile& profile);

/// "page-faults, every 100: 1,043 samples in 10.0 s".
std::string profile_heading(const model::Profile& profile);

/// "1,050 taken: 1,043 recorded, 7 filtered out, 0 lost", and whatever else limits the figures.
std::string profile_ledger(const model::Profile& profile);

/// "No samples.", and the reason as far as the profile tells it.
std::string no_samples_text(const model::Profile& profile);

/// "61% (520 samples) in cache line 0x4040, shared by 2 threads", and whether that is false
/// sharing.
std::string block_heading(const model::Block& block, bool is_line, const model::Amount& whole);

/// "+0x8" or "+0x8..0x40"; empty for none.
std::string offsets_text(const model::Extent& offsets);

void profile_json(const model::Profile& profile, const Sink& sink);

/// A line for each stack, from the root to the leaf: "app;main;parse 40".
void profile_folded(const model::Profile& profile, const Sink& sink);

/// One HTML element with its own style and script. A page may hold several. It takes about 4 MB at
/// most, and says which frames it leaves out for that.
std::string flame_graph_element(const model::Profile& profile);

/// The same as an SVG file, which also has a still picture for viewers that run no script.
std::string flame_graph_file(const model::Profile& profile);

/// One graph of two profiles of the same event, coloured by what grew and what shrank. Their
/// frames are paired already. It opens on `measure`, which is "total", "rate" or "share".
std::string differential_flame_graph_element(const model::Profile& before,
                                             const model::Profile& after,
                                             std::string_view measure = "total");
std::string differential_flame_graph_file(const model::Profile& before, const model::Profile& after,
                                          std::string_view measure = "total");

/// Compressed, as pprof writes it.
std::string profile_pprof(const model::Profile& profile);

/// What goes before the first sample of a script; often nothing.
std::string script_header(const model::Sampling& sampling);

/// As `perf script` lays out a sample of `perf record -g --sample-cpu`.
std::string script_sample(const model::Sampling& sampling, const model::SampleLine& sample);

}  // namespace readlat::render
