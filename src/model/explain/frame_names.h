#pragma once

#include <span>
#include <string>
#include <string_view>

/// What the names of a stack's frames say. Every stack here begins at its leaf.
namespace readlat::model {

using FrameNames = std::span<const std::string>;

/// Whether a kernel function is a part of a probe: readlat's programs, or what calls them.
bool runs_probe(std::string_view kernel_frame);

/// The same for a uprobe. The user's registers may then show a call half made or half ended.
bool runs_uprobe(std::string_view kernel_frame);

enum class Primitive { kUnknown, kLock, kCondition };

/// What a thread that sleeps on a futex, or a parked goroutine, is waiting on.
Primitive primitive_of(FrameNames user_frames);

/// The first function with a name that is not one of a library's wrappers around a system call, a
/// lock or a wait. It is empty if there is none.
std::string program_function(FrameNames user_frames);

/// The same past those functions that `other` begins with too, such as a helper that both locks
/// and unlocks. It is program_function() if nothing but the thread's start remains.
std::string distinct_function(FrameNames user_frames, FrameNames other);

/// Whether the first frame is main, or was called by main or by the start of a thread.
bool is_outermost(FrameNames user_frames);

}  // namespace readlat::model
