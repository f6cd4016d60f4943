#pragma once

#include <dlfcn.h>

#include <string>

#include "base/error.h"

namespace readlat::symbols {

/// A function of a library that few runs need. The library is loaded now, and stays.
template <typename Function>
Function* load_function(const std::string& soname, const char* name) {
  void* library = dlopen(soname.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* function = library != nullptr ? dlsym(library, name) : nullptr;
  if (function == nullptr) throw Error(soname + " is not installed");
  return reinterpret_cast<Function*>(function);
}

}  // namespace readlat::symbols

#define READLAT_LOAD_FUNCTION(soname, name) \
  ::readlat::symbols::load_function<decltype(name)>(soname, #name)
