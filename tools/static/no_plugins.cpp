// Stands in for src/sample/plugin_file.cpp. Whatever a static program loads brings a second C
// library into the process, which need not match the first.
#include "base/error.h"
#include "sample/plugin_file.h"

/// libdw and --debuginfod would load libdebuginfod. The linker's --wrap sets the name.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming,cert-dcl*)
extern "C" void* __wrap_dlopen(const char* /*file*/, int /*flags*/) {
  return nullptr;
}

namespace readlat::sample {
namespace {

Error no_plugins() {
  return Error("this build of readlat is static, and cannot load plug-ins",
               "Filter with --sym or --dso, or use the .deb.");
}

}  // namespace

PluginFile PluginFile::load(const std::string& /*name*/) {
  throw no_plugins();
}

std::vector<std::string> plugin_folders() {
  return {};
}

PluginDescription describe_plugin(const PluginFile& /*plugin*/) {
  throw no_plugins();
}

std::vector<PluginDescription> list_plugins() {
  throw no_plugins();
}

}  // namespace readlat::sample
