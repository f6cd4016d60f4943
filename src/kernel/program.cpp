#include "kernel/program.h"

#include <bpf/bpf.h>

#include <array>
#include <cstring>
#include <vector>

namespace readlat::kernel {
namespace {

using Instructions = std::vector<bpf_insn>;

/// A 64-bit constant takes two instructions, and `change` gets both.
template <class Change>
Instructions with_patches(const bpf_program* program, uint32_t marker, Change change) {
  const bpf_insn* first = bpf_program__insns(program);
  Instructions code(first, first + bpf_program__insn_cnt(program));
  for (size_t i = 0; i + 1 < code.size(); ++i) {
    if (code[i].code == (BPF_LD | BPF_IMM | BPF_DW) && code[i].src_reg == 0 &&
        static_cast<uint32_t>(code[i + 1].imm) == marker) {
      change(code[i], code[i + 1]);
    }
  }
  return code;
}

Instructions with_value(const bpf_program* program, uint32_t marker, uint32_t value) {
  return with_patches(program, marker, [value](bpf_insn& low, bpf_insn& /*high*/) {
    low.imm = static_cast<int32_t>(value);
  });
}

void replace(bpf_program* program, Instructions code) {
  if (const int result = bpf_program__set_insns(program, code.data(), code.size())) {
    throw os_error("cannot prepare a BPF program", -result);
  }
}

Attempt load(bpf_prog_type type, bpf_attach_type attach_type, const char* name,
             const Instructions& code, const BtfFunction& function) {
  bpf_prog_load_opts options{};
  options.sz = sizeof options;
  options.expected_attach_type = attach_type;
  options.attach_btf_id = function.id;
  options.attach_btf_obj_fd = static_cast<uint32_t>(function.module_fd);
  return Attempt::from(
      bpf_prog_load(type, name, "Dual BSD/GPL", code.data(), code.size(), &options));
}

}  // namespace

Attempt Attempt::from(long result) {
  return {.fd = Fd(static_cast<int>(result)), .error = result < 0 ? errno : 0};
}

void patch_value(bpf_program* program, uint32_t marker, uint32_t value) {
  replace(program, with_value(program, marker, value));
}

void patch_variable(bpf_program* program, uint32_t marker, uint32_t variable_id) {
  replace(program, with_patches(program, marker, [=](bpf_insn& low, bpf_insn& high) {
            low.src_reg = BPF_PSEUDO_BTF_ID;
            low.imm = static_cast<int32_t>(variable_id);
            high.imm = 0;
          }));
}

void patch_tail_call(bpf_program* program, uint32_t marker) {
  replace(program, with_patches(program, marker, [](bpf_insn& low, bpf_insn& high) {
            low = {.code = BPF_ALU64 | BPF_MOV | BPF_K};
            high = {.code = BPF_JMP | BPF_CALL, .imm = BPF_FUNC_tail_call};
          }));
}

std::string with_barriers(std::string_view image, uint32_t marker) {
  const std::array<bpf_insn, 2> patch_point{
      {{.code = BPF_LD | BPF_IMM | BPF_DW}, {.imm = static_cast<int32_t>(marker)}}};
  const std::string_view bytes(reinterpret_cast<const char*>(patch_point.data()),
                               sizeof patch_point);
  constexpr int32_t kFetchingAdd = BPF_ADD | BPF_FETCH;
  constexpr size_t kOperation = 3 * sizeof(bpf_insn) + offsetof(bpf_insn, imm);
  std::string copy(image);
  for (size_t at = image.find(bytes); at != image.npos; at = image.find(bytes, at + 1))
    std::memcpy(&copy.at(at + kOperation), &kFetchingAdd, sizeof kFetchingAdd);
  return copy;
}

bool has_fetching_atomics() {
  const Instructions code{{.code = BPF_ALU64 | BPF_MOV | BPF_K},
                          {.code = BPF_STX | BPF_MEM | BPF_DW, .dst_reg = BPF_REG_10, .off = -8},
                          {.code = BPF_STX | BPF_ATOMIC | BPF_DW,
                           .dst_reg = BPF_REG_10,
                           .off = -8,
                           .imm = BPF_ADD | BPF_FETCH},
                          {.code = BPF_JMP | BPF_EXIT}};
  const auto trial = load(BPF_PROG_TYPE_RAW_TRACEPOINT, {}, "readlat_trial", code, {});
  bpf_prog_info info{};
  uint32_t size = sizeof info;
  // What the JIT does not know, the kernel may load all the same, and interpret.
  return trial && bpf_obj_get_info_by_fd(trial.fd.get(), &info, &size) == 0 &&
         info.jited_prog_len > 0;
}

Attempt load_copy(const bpf_program* program, uint32_t marker, uint32_t value,
                  const BtfFunction& function) {
  return load(bpf_program__type(program), bpf_program__expected_attach_type(program),
              bpf_program__name(program), with_value(program, marker, value), function);
}

Attempt load_empty(bpf_prog_type type, bpf_attach_type attach_type, const BtfFunction& function) {
  const Instructions return_zero{{.code = BPF_ALU64 | BPF_MOV | BPF_K},
                                 {.code = BPF_JMP | BPF_EXIT}};
  return load(type, attach_type, "readlat_trial", return_zero, function);
}

bool can_address(uint32_t variable_id) {
  const Instructions code{{.code = BPF_LD | BPF_IMM | BPF_DW,
                           .src_reg = BPF_PSEUDO_BTF_ID,
                           .imm = static_cast<int32_t>(variable_id)},
                          {},
                          {.code = BPF_ALU64 | BPF_MOV | BPF_K},
                          {.code = BPF_JMP | BPF_EXIT}};
  return static_cast<bool>(load(BPF_PROG_TYPE_RAW_TRACEPOINT, {}, "readlat_trial", code, {}));
}

std::optional<uint64_t> recursion_misses(int program_fd) {
  bpf_prog_info info{};
  uint32_t size = sizeof info;
  if (bpf_obj_get_info_by_fd(program_fd, &info, &size) != 0 ||
      size < offsetof(bpf_prog_info, recursion_misses) + sizeof info.recursion_misses) {
    return std::nullopt;
  }
  return info.recursion_misses;
}

}  // namespace readlat::kernel
