#include "kernel/types.h"

#include <bpf/bpf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <array>
#include <span>

#include "base/file.h"

namespace readlat::kernel {
namespace {

constexpr std::string_view kTracepointPrefix = "btf_trace_";

const btf_type* without_aliases(const btf* types, uint32_t id) {
  const btf_type* type = btf__type_by_id(types, id);
  while (btf_is_mod(type) || btf_is_typedef(type)) type = btf__type_by_id(types, type->type);
  return type;
}

Prototype describe(const btf* types, uint32_t id, const btf_type* signature) {
  Prototype prototype{.id = id};
  for (const auto& entry : std::span(btf_params(signature), btf_vlen(signature))) {
    const btf_type* type = without_aliases(types, entry.type);
    Parameter parameter{
        .name = btf__name_by_offset(types, entry.name_off),
        .is_pointer = btf_is_ptr(type),
        .size = static_cast<unsigned>(std::max(0LL, btf__resolve_size(types, entry.type)))};
    if (parameter.is_pointer) {
      parameter.points_to =
          btf__name_by_offset(types, without_aliases(types, type->type)->name_off);
    }
    prototype.parameters.push_back(std::move(parameter));
  }
  prototype.result_type =
      btf__name_by_offset(types, btf__type_by_id(types, signature->type)->name_off);
  const btf_type* result = without_aliases(types, signature->type);
  if (btf_is_ptr(result)) prototype.result_size = sizeof(void*);
  if (btf_is_int(result) && (btf_int_encoding(result) & BTF_INT_SIGNED) != 0 &&
      (result->size == 4 || result->size == 8)) {
    prototype.result_size = result->size;
  }
  return prototype;
}

std::optional<uint32_t> find_member(const btf* types, const btf_type* outer,
                                    std::string_view name) {
  for (int i = 0; i < btf_vlen(outer); ++i) {
    const btf_member& member = btf_members(outer)[i];
    const uint32_t offset = btf_member_bit_offset(outer, i) / 8;
    if (btf__name_by_offset(types, member.name_off) == name) return offset;
    const btf_type* inner = without_aliases(types, member.type);
    if (member.name_off != 0 || !btf_is_composite(inner)) continue;
    if (const auto found = find_member(types, inner, name)) return offset + *found;
  }
  return std::nullopt;
}

/// From 6.16 the file can be mapped, which saves libbpf one of its two copies.
btf* read_own_btf() {
  constexpr const char* kPath = "/sys/kernel/btf/vmlinux";
  const Fd file(open(kPath, O_RDONLY | O_CLOEXEC));
  struct stat status{};
  if (!file || fstat(file.get(), &status) != 0) return nullptr;
  const auto size = static_cast<uint32_t>(status.st_size);
  void* data = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (data == MAP_FAILED) return btf__parse(kPath, nullptr);
  btf* types = btf__new(data, size);
  munmap(data, size);
  return types;
}

Fd open_module_btf(const std::string& module) {
  for (uint32_t id = 0; bpf_btf_get_next_id(id, &id) == 0;) {
    Fd fd(bpf_btf_get_fd_by_id(id));
    std::array<char, 64> name{};
    bpf_btf_info info{.name = reinterpret_cast<uintptr_t>(name.data()), .name_len = name.size()};
    uint32_t size = sizeof info;
    if (fd && bpf_obj_get_info_by_fd(fd.get(), &info, &size) == 0 && info.kernel_btf != 0 &&
        module == name.data()) {
      return fd;
    }
  }
  return {};
}

}  // namespace

std::unique_ptr<btf, Deleter<btf__free>> read_btf_file(const std::string& path) {
  // libbpf reads raw BTF whole, and of a vmlinux, which may hold DWARF too, only one section.
  constexpr uint64_t kMaxRawBytes = uint64_t{256} << 20U;
  constexpr uint64_t kMaxElfBytes = uint64_t{4} << 30U;
  check_input_file("--btf", path, kMaxElfBytes);
  const Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  uint16_t magic = 0;
  if (read(file.get(), &magic, sizeof magic) > 0 && magic == BTF_MAGIC)
    check_input_file("--btf", path, kMaxRawBytes);
  return std::unique_ptr<btf, Deleter<btf__free>>(btf__parse(path.c_str(), nullptr));
}

Types::Types(const LoadOptions& options)
    : kernel_(options.btf_path.empty() ? Btf(read_own_btf()) : read_btf_file(options.btf_path)) {
  if (!kernel_) {
    throw os_error("cannot read the kernel's BTF", errno, "A newer libbpf may understand it.");
  }
}

const btf* Types::of_module(const std::string& module) {
  if (module.empty()) return kernel_.get();
  const auto [entry, added] = modules_.try_emplace(module);
  if (added)
    entry->second.reset(btf__parse_split(("/sys/kernel/btf/" + module).c_str(), kernel_.get()));
  return entry->second.get();
}

int Types::find_function(const btf* types, const std::string& name) {
  const auto name_of = [types](uint32_t id) -> std::string_view {
    const btf_type* type = btf__type_by_id(types, id);
    return btf_is_func(type) ? btf__name_by_offset(types, type->name_off) : "";
  };
  const uint32_t kernel_count = btf__type_cnt(kernel_.get());
  if (types != kernel_.get()) {
    for (uint32_t id = kernel_count; id < btf__type_cnt(types); ++id) {
      if (name_of(id) == name) return static_cast<int>(id);
    }
    return -1;
  }
  // A search reads every type, and an index pays only for a family.
  constexpr unsigned kSearches = 8;
  if (++lookups_ <= kSearches) return btf__find_by_name_kind(types, name.c_str(), BTF_KIND_FUNC);
  if (function_index_.empty()) {
    for (uint32_t id = 1; id < kernel_count; ++id) function_index_.try_emplace(name_of(id), id);
  }
  const auto found = function_index_.find(name);
  return found == function_index_.end() ? -1 : found->second;
}

std::optional<Prototype> Types::function(const std::string& name, const std::string& module) {
  const btf* types = of_module(module);
  const int id = types == nullptr ? -1 : find_function(types, name);
  if (id <= 0) return std::nullopt;
  return describe(types, id, btf__type_by_id(types, btf__type_by_id(types, id)->type));
}

std::optional<Prototype> Types::tracepoint(const std::string& name) const {
  const btf* types = kernel_.get();
  const int id = btf__find_by_name_kind(types, (std::string(kTracepointPrefix) + name).c_str(),
                                        BTF_KIND_TYPEDEF);
  if (id <= 0) return std::nullopt;
  auto prototype = describe(types, id, without_aliases(types, without_aliases(types, id)->type));
  prototype.parameters.erase(prototype.parameters.begin());
  return prototype;
}

std::vector<std::string> Types::tracepoints() const {
  std::vector<std::string> names;
  for (uint32_t id = 1; id < btf__type_cnt(kernel_.get()); ++id) {
    const btf_type* type = btf__type_by_id(kernel_.get(), id);
    if (!btf_is_typedef(type)) continue;
    const std::string_view name = btf__name_by_offset(kernel_.get(), type->name_off);
    if (name.starts_with(kTracepointPrefix))
      names.emplace_back(name.substr(kTracepointPrefix.size()));
  }
  return names;
}

std::optional<uint32_t> Types::find(const char* name, uint32_t kind) const {
  const int id = btf__find_by_name_kind(kernel_.get(), name, kind);
  if (id <= 0) return std::nullopt;
  return id;
}

std::optional<uint32_t> Types::per_cpu_offset(const char* name) const {
  const auto id = variable(name);
  const int section = btf__find_by_name_kind(kernel_.get(), ".data..percpu", BTF_KIND_DATASEC);
  if (!id || section <= 0) return std::nullopt;
  const btf_type* type = btf__type_by_id(kernel_.get(), section);
  for (const auto& place : std::span(btf_var_secinfos(type), btf_vlen(type))) {
    if (place.type == *id) return place.offset;
  }
  return std::nullopt;
}

std::optional<uint32_t> Types::member_offset(const char* structure, const char* member) const {
  const int id = btf__find_by_name_kind(kernel_.get(), structure, BTF_KIND_STRUCT);
  if (id <= 0) return std::nullopt;
  return find_member(kernel_.get(), btf__type_by_id(kernel_.get(), id), member);
}

int ModuleBtfs::fd(const std::string& module) {
  if (module.empty()) return 0;
  Fd& handle = open_[module];
  if (!handle) handle = open_module_btf(module);
  return handle.get();
}

}  // namespace readlat::kernel
