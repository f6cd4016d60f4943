#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "userfunc/dynamic.h"

/// Predicts what the dynamic loader will do, without running it: that would run the program's code.
namespace readlat::userfunc {

/// Whether `name` is how people call the file at `path`: "libc" or "libc.so.6" for libc.so.6.
bool has_short_name(std::string_view path, std::string_view name);

/// The shortest such name.
std::string short_name(std::string_view path);

struct CachedLibrary {
  std::string name;
  std::string path;
};

/// The entries of an ld.so.cache file, for every processor.
std::vector<CachedLibrary> parse_loader_cache(std::string_view bytes);

/// What decides where the loader looks, besides the files themselves.
struct Environment {
  /// Empty, or like "/proc/12/root". Every other path is under it.
  std::string root;
  /// LD_LIBRARY_PATH and LD_PRELOAD.
  std::string library_path;
  std::string preload;
  /// The working directory; empty for readlat's own.
  std::string folder;

  bool operator==(const Environment&) const = default;

  static Environment own();

  /// Takes "NAME=VALUE", if the loader reads NAME.
  void set(std::string_view assignment);
};

/// Finds libraries as the loader of one program does: glibc's, or musl's.
class Loader {
 public:
  /// `program` may be null.
  Loader(Environment environment, const symbols::ElfImage* program);

  const Environment& environment() const { return environment_; }

  /// The folders that come before the system's when the file at `path` asks for a library.
  /// `inherited` has the RPATH of the files that led to it, and gains its own.
  std::string folders_for(const symbols::ElfImage& image, const std::string& path,
                          std::string& inherited) const;

  /// The file for a name in DT_NEEDED. Several where there are builds for several levels of the
  /// processor.
  std::vector<std::string> find_needed(const std::string& name, std::string_view folders) const;

  /// The libraries of a short name in the first of `folders` that has any.
  std::vector<std::string> find_in(std::string_view folders, std::string_view name) const;

  /// The same among the system's libraries.
  std::vector<std::string> find_installed(std::string_view name) const;

  std::vector<std::string> preloaded() const;

  /// The path from the root, if a file that could be loaded is there; else empty.
  std::string loadable(std::string_view path) const;

 private:
  /// The folder, after those in it that have builds for newer processors.
  std::vector<std::string> levels_of(std::string_view folder) const;

  Environment environment_;
  std::string interpreter_;
  std::vector<CachedLibrary> cache_;
  std::string system_folders_;
};

struct Dependencies {
  /// The file itself, and then all that is loaded with it, in the order in which names are looked
  /// up.
  std::vector<std::string> paths;
  bool complete = true;
};

Dependencies dependencies_of(const std::string& path,
                             const Environment& environment = Environment::own());

}  // namespace readlat::userfunc
