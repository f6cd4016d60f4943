#pragma once

#include <string_view>

/// What the names of well-known functions say about them.
namespace readlat::userfunc {

/// The function never calls back into the program, and a thread cannot be cancelled in it: malloc,
/// strlen.
bool is_self_contained(std::string_view name);

/// The function never calls back into the program, but a thread can be cancelled in it: read,
/// nanosleep.
bool is_cancellation_point(std::string_view name);

/// It keeps its return address, acts on it, or returns twice: setjmp, dlsym, vfork.
bool needs_return_address(std::string_view name);

/// Throws, ends a thread or takes a backtrace.
bool unwinds_stack(std::string_view name);

bool switches_stacks(std::string_view name);
bool starts_program(std::string_view name);

/// A program can put itself under a seccomp filter with it.
bool may_install_filter(std::string_view name);

/// The files of glibc, musl and libgcc, which offer all of the above and use them only on request.
bool is_runtime_file(std::string_view path);

}  // namespace readlat::userfunc
