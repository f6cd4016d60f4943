#include "sample/plugin_file.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <set>

#include "base/error.h"
#include "base/file.h"
#include "base/strings.h"
#include "events/files.h"
#include "symbols/elf_image.h"
#include "symbols/paths.h"

namespace readlat::sample {
namespace {

std::string find_plugin(const std::string& name) {
  if (name.find('/') != std::string::npos) return name;
  for (const auto& folder : plugin_folders()) {
    if (path_exists(folder + "/" + name)) return folder + "/" + name;
  }
  throw Error(fmt::format("no installed plug-in is named '{}'", name),
              fmt::format("The current folder is never searched: write ./{} for a file there. "
                          "--list-dlfilters shows the installed ones.",
                          name));
}

/// dlopen() would hang on a pipe, and crash on a file that is cut short.
void check_file(const std::string& path) {
  constexpr uint64_t kMaxBytes = uint64_t{1} << 30U;
  Fd file = symbols::open_regular_file(path);
  if (!file) throw os_error(fmt::format("cannot open the plug-in '{}'", path));
  check_input_file("--dlfilter", path, kMaxBytes);
  const auto image = symbols::ElfImage::from(std::move(file));
  if (!image || !image->is_whole()) {
    throw Error(fmt::format("the plug-in '{}' is not a whole shared library", path),
                "Build it with: cc -shared -fPIC -o FILE.so FILE.c");
  }
}

template <class T>
void find_entry(const PluginFile& plugin, const char* name, T& entry) {
  entry = reinterpret_cast<T>(dlsym(plugin.handle.get(), name));
}

}  // namespace

PluginFile PluginFile::load(const std::string& name) {
  PluginFile plugin{.path = find_plugin(name)};
  check_file(plugin.path);
  void* handle = dlopen(plugin.path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) throw Error(fmt::format("cannot load the plug-in: {}", dlerror()));
  plugin.handle.reset(handle, dlclose);
  find_entry(plugin, "start", plugin.start);
  find_entry(plugin, "stop", plugin.stop);
  find_entry(plugin, "filter_event_early", plugin.filter_early);
  find_entry(plugin, "filter_event", plugin.filter);
  find_entry(plugin, "filter_description", plugin.describe);
  find_entry(plugin, "perf_dlfilter_fns", plugin.callbacks);
  if (!plugin.start && !plugin.stop && !plugin.filter_early && !plugin.filter && !plugin.describe) {
    throw Error(fmt::format("'{}' is not a dlfilter plug-in: it has no filter_event, and no other "
                            "entry point",
                            plugin.path),
                "See perf-dlfilter(1). In C++, declare the entry points extern \"C\".");
  }
  return plugin;
}

std::vector<std::string> plugin_folders() {
  std::vector<std::string> folders;
  if (const auto program = symbols::read_link("/proc/self/exe"); !program.empty()) {
    const std::string bin = symbols::folder_of(program);
    // Beside the program in a build tree, and under its prefix once installed.
    folders = {bin + "/dlfilters", bin.substr(0, bin.rfind('/')) + "/lib/readlat/dlfilters"};
  }
  folders.insert(folders.end(),
                 {"/usr/lib/perf-core/dlfilters", "/usr/libexec/perf-core/dlfilters"});
  return folders;
}

PluginDescription describe_plugin(const PluginFile& plugin) {
  const char* details = nullptr;
  const char* summary = plugin.describe != nullptr ? plugin.describe(&details) : nullptr;
  return {plugin.path, summary != nullptr ? summary : "", details != nullptr ? details : ""};
}

std::vector<PluginDescription> list_plugins() {
  std::vector<PluginDescription> plugins;
  std::set<std::string> names;
  for (const auto& folder : plugin_folders()) {
    for (const auto& name : events::list_folder(folder)) {
      if (!name.ends_with(".so") || !names.insert(name).second) continue;
      const std::string path = folder + "/" + name;
      try {
        plugins.push_back(describe_plugin(PluginFile::load(path)));
      } catch (const Error& error) {
        plugins.push_back({path, error.what()});
      }
    }
  }
  return plugins;
}

}  // namespace readlat::sample
