#pragma once

#include <bpf/btf.h>

#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/fd.h"
#include "kernel/object.h"

namespace readlat::kernel {

struct Parameter {
  std::string name;
  /// The struct that it points to, if it does.
  std::string points_to;
  bool is_pointer = false;
  unsigned size = 0;
};

struct Prototype {
  uint32_t id = 0;
  std::vector<Parameter> parameters;
  /// 4 or 8 if the result can be an errno, else 0.
  unsigned result_size = 0;
  std::string result_type;

  /// The 8-byte words that the arguments fill.
  unsigned argument_words() const {
    unsigned words = 0;
    for (const auto& parameter : parameters) words += (parameter.size + 7) / 8;
    return words;
  }
};

/// The kernel's types, from its own BTF or from that of --btf.
class Types {
 public:
  explicit Types(const LoadOptions& options);

  const btf* all() const { return kernel_.get(); }

  /// `module` is empty for the kernel proper. A module's types are null if it has none.
  const btf* of_module(const std::string& module);
  std::optional<Prototype> function(const std::string& name, const std::string& module);

  /// Without the first parameter, which is the tracer's own.
  std::optional<Prototype> tracepoint(const std::string& name) const;
  std::vector<std::string> tracepoints() const;

  std::optional<uint32_t> variable(const char* name) const { return find(name, BTF_KIND_VAR); }
  std::optional<uint32_t> structure(const char* name) const { return find(name, BTF_KIND_STRUCT); }

  /// Where a variable is in each CPU's area.
  std::optional<uint32_t> per_cpu_offset(const char* name) const;

  std::optional<uint32_t> member_offset(const char* structure, const char* member) const;

 private:
  using Btf = std::unique_ptr<btf, Deleter<btf__free>>;

  std::optional<uint32_t> find(const char* name, uint32_t kind) const;
  int find_function(const btf* types, const std::string& name);

  Btf kernel_;
  std::map<std::string, Btf> modules_;
  std::unordered_map<std::string_view, int> function_index_;
  unsigned lookups_ = 0;
};

/// The BTF in the file of --btf; null if it has none. Throws for a pipe, or past the size limit.
std::unique_ptr<btf, Deleter<btf__free>> read_btf_file(const std::string& path);

/// The kernel's handles on the BTF of modules, which fentry takes for a module's functions.
class ModuleBtfs {
 public:
  /// For BtfFunction::module_fd: 0 for the kernel proper, and -1 if the handle cannot be had.
  int fd(const std::string& module);

 private:
  std::map<std::string, Fd> open_;
};

}  // namespace readlat::kernel
