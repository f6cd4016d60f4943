#pragma once

#include <bpf/libbpf.h>

#include <cstdlib>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "base/error.h"

namespace readlat::kernel {

/// How BPF objects are loaded: the options --btf and -v.
struct LoadOptions {
  /// Describes the kernel's types, where the kernel does not do so itself.
  std::string btf_path;
  /// Says which build is loaded.
  bool verbose = false;
};

template <auto Destroy>
struct Deleter {
  template <class T>
  void operator()(T* pointer) const {
    Destroy(pointer);
  }
};

/// A program stays attached for as long as its link lives.
using Link = std::unique_ptr<bpf_link, Deleter<bpf_link__destroy>>;

template <class Generated>
using Skeleton = std::unique_ptr<Generated, Deleter<Generated::destroy>>;

/// Sets what libbpf prints, for the whole process. So only the program calls it.
void set_verbose(bool verbose);

/// Keeps libbpf quiet while it lives, and then gives the library's host its own logger back.
class QuietLibbpf {
  static inline std::mutex turn_;
  std::lock_guard<std::mutex> lock_{turn_};
  libbpf_print_fn_t logger_ = libbpf_set_print(nullptr);

 public:
  ~QuietLibbpf() { libbpf_set_print(logger_); }
};

/// Says why a program or a map did not load, from the errno.
Error load_error(const std::string& what, int code);

/// Opens a bpftool skeleton. No program of it loads unless enable() names it. `describe` is the
/// header's NAME__create_skeleton, and `image` may be another ELF file with the same programs, maps
/// and variables.
template <class Generated>
Skeleton<Generated> open_skeleton(const LoadOptions& options, int (*describe)(Generated*),
                                  std::string_view image = {}) {
  bpf_object_open_opts open_options{};
  open_options.sz = sizeof open_options;
  if (!options.btf_path.empty()) open_options.btf_custom_path = options.btf_path.c_str();
  Skeleton<Generated> skeleton(static_cast<Generated*>(std::calloc(1, sizeof(Generated))));
  if (!skeleton || describe(skeleton.get()) != 0) throw std::bad_alloc();
  if (!image.empty()) {
    skeleton->skeleton->data = image.data();
    skeleton->skeleton->data_sz = image.size();
  }
  if (const int result = bpf_object__open_skeleton(skeleton->skeleton, &open_options))
    throw os_error("cannot open the BPF programs", -result);
  bpf_program* program = nullptr;
  bpf_object__for_each_program(program, skeleton->obj) bpf_program__set_autoload(program, false);
  return skeleton;
}

inline void enable(bpf_program* program) {
  bpf_program__set_autoload(program, true);
}

template <class Generated>
void load_skeleton(Generated& skeleton) {
  if (const int result = Generated::load(&skeleton)) {
    throw load_error("the BPF programs", -result);
  }
}

/// Attaches a program where its section's name says.
Link attach(const bpf_program* program);

}  // namespace readlat::kernel
