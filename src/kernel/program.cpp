#include "kernel/program.h"

#include <bpf/bpf.h>

#include <vector>

namespace readlat::kernel {
namespace {

using Instructions = std::vector<bpf_insn>;

/// A 64-bit constant takes two instructions, and `change` gets the code from the first on.
template <class Change>
void for_each_patch_point(std::span<bpf_insn> code, uint32_t marker, Change change) {
  for (size_t i = 0; i + 1 < code.size(); ++i) {
    if (code[i].code == (BPF_LD | BPF_IMM | BPF_DW) && code[i].src_reg == 0 &&
        static_cast<uint32_t>(code[i + 1].imm) == marker) {
      change(code.subspan(i));
    }
  }
}

Instructions with_value(const bpf_program* program, uint32_t marker, uint32_t value) {
  const bpf_insn* first = bpf_program__insns(program);
  Instructions code(first, first + bpf_program__insn_cnt(program));
  for_each_patch_point(code, marker, [value](auto at) { at[0].imm = static_cast<int32_t>(value); });
  return code;
}

bpf_insn call_kfunc(uint32_t function_id) {
  return {.code = BPF_JMP | BPF_CALL,
          .src_reg = BPF_PSEUDO_KFUNC_CALL,
          .imm = static_cast<int32_t>(function_id)};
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
  auto code = with_value(program, marker, value);
  if (const int result = bpf_program__set_insns(program, code.data(), code.size()))
    throw os_error("cannot prepare a BPF program", -result);
}

/// The file's code is aligned, and nothing else in it looks like a patch point.
std::span<bpf_insn> PatchedImage::words() {
  return {reinterpret_cast<bpf_insn*>(bytes_.data()), bytes_.size() / sizeof(bpf_insn)};
}

void PatchedImage::set_value(uint32_t marker, uint32_t value) {
  for_each_patch_point(words(), marker, [value](auto at) {
    at[0].imm = static_cast<int32_t>(value);
    at[1].imm = 0;
  });
}

void PatchedImage::set_operand(uint32_t marker, uint32_t value) {
  for (auto& word : words()) {
    if (BPF_CLASS(word.code) == BPF_ALU64 && static_cast<uint32_t>(word.imm) == marker)
      word.imm = static_cast<int32_t>(value);
  }
}

void PatchedImage::set_variable(uint32_t marker, uint32_t variable_id) {
  for_each_patch_point(words(), marker, [variable_id](auto at) {
    at[0].src_reg = BPF_PSEUDO_BTF_ID;
    at[0].imm = static_cast<int32_t>(variable_id);
    at[1].imm = 0;
  });
}

void PatchedImage::set_kfunc(uint32_t marker, uint32_t function_id) {
  for (auto& word : words()) {
    if (word.code == (BPF_JMP | BPF_CALL) && static_cast<uint32_t>(word.imm) == marker)
      word = call_kfunc(function_id);
  }
}

void PatchedImage::set_tail_call(uint32_t marker) {
  for_each_patch_point(words(), marker, [](auto at) {
    at[0] = {.code = BPF_ALU64 | BPF_MOV | BPF_K};
    at[1] = {.code = BPF_JMP | BPF_CALL, .imm = BPF_FUNC_tail_call};
  });
}

void PatchedImage::set_barrier(uint32_t marker) {
  for_each_patch_point(words(), marker, [](auto at) { at[3].imm = BPF_ADD | BPF_FETCH; });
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

Attempt load_kfunc_call(bpf_attach_type attach_type, uint32_t function_id, uint32_t argument) {
  const Instructions code{{.code = BPF_ALU64 | BPF_MOV | BPF_K,
                           .dst_reg = BPF_REG_2,
                           .imm = static_cast<int32_t>(argument)},
                          call_kfunc(function_id),
                          {.code = BPF_ALU64 | BPF_MOV | BPF_K},
                          {.code = BPF_JMP | BPF_EXIT}};
  return load(BPF_PROG_TYPE_KPROBE, attach_type, "readlat_trial", code, {});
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
