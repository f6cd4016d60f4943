#pragma once

#include <string>
#include <string_view>

/// The paths of Rust functions, which its two manglings spell differently.
namespace readlat::userfunc {

/// A demangled path as the source has it: "db::Table::get" for "<db::Table>::get" and for
/// "db::io::<impl db::Table>::get", and "<db::Table as db::Store>::get" for a trait's method.
std::string rust_source_path(std::string_view demangled);

/// "db::Table::get" for "<db::Table as db::Store>::get". Any other path comes back as it is.
std::string without_rust_trait(std::string_view path);

/// Whether `wanted` names the function at `actual`; both are source paths. It may leave out generic
/// arguments, have a parameter like T in their place, and leave out the modules of a type in them.
bool rust_path_matches(std::string_view wanted, std::string_view actual);

}  // namespace readlat::userfunc
