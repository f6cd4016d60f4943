#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "model/compare/confidence.h"

/// Finds what is the same thing in two builds or two runs, though its name differs.
namespace readlat::model {

struct Pairing {
  /// "target", "file", or the name of a key.
  std::string what;
  std::string before;
  std::string after;

  bool operator==(const Pairing&) const = default;
};

using Names = std::set<std::string>;

/// From names of the run before to the other names that they have after.
using Renames = std::map<std::string, std::string>;

const std::string& renamed(const Renames& renames, const std::string& name);

/// The part of a name that two runs have in common. A name with an empty stem is not paired.
using Stem = std::function<std::string(const std::string&)>;

/// Pairs the names that are on one side only, by each stem in turn. Two names pair if no other
/// that is still unpaired has their stem.
Renames pair_names(Sides<Names> names, const std::vector<Stem>& stems);

/// By their functions and probes, and as far as needed by their files.
Renames pair_targets(const Sides<Names>& names);

/// The paths of a run's files, and the functions that were seen in each.
using FunctionsByFile = std::map<std::string, Names>;

/// By their names without folders and versions. If each side has just one program, those also pair
/// if they share most of their functions, or if one's name only adds a suffix to the other's.
Renames pair_files(const Sides<FunctionsByFile>& files);

/// Whether the file is a program, and not a library or the kernel.
bool is_program_file(const std::string& path);

/// The name that the kernel gives to a thread of the program.
std::string comm_of(const std::string& path);

/// What follows the last slash.
std::string file_name_of(const std::string& path);

/// "app" for "app-1.2" and "app-v2", "libfoo.so" for "libfoo.so.1".
std::string without_numbers(const std::string& name);

/// A frame without what changes from build to build: a compiler's suffix, Rust's hashes, and the
/// offset of code that has no name. The last becomes "[libfoo.so]".
std::string stable_frame(const std::string& frame);

}  // namespace readlat::model
