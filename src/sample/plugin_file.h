#pragma once

#include <memory>
#include <string>
#include <vector>

#include "sample/dlfilter_abi.h"

namespace readlat::sample {

/// A loaded dlfilter plug-in. Any of its entry points may be null.
struct PluginFile {
  using Filter = int (*)(void* state, const dlfilter_sample* sample, void* host);

  /// A name without a slash is looked for in plugin_folders() alone: readlat runs as root, and the
  /// current folder may be anyone's. Throws unless the file is a plug-in.
  static PluginFile load(const std::string& name);

  std::string path;
  std::shared_ptr<void> handle;
  int (*start)(void** state, void* host) = nullptr;
  int (*stop)(void* state, void* host) = nullptr;
  Filter filter_early = nullptr;
  Filter filter = nullptr;
  const char* (*describe)(const char** details) = nullptr;
  dlfilter_callbacks* callbacks = nullptr;
};

/// readlat's own, then perf's.
std::vector<std::string> plugin_folders();

struct PluginDescription {
  std::string path;
  std::string summary;
  std::string details;
};

PluginDescription describe_plugin(const PluginFile& plugin);

/// Those that a bare name finds.
std::vector<PluginDescription> list_plugins();

}  // namespace readlat::sample
