#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/fd.h"
#include "kernel/object.h"

/// Programs as instructions. A patch point is a 64-bit constant in them whose upper half is a
/// marker; rewriting it gives one program many forms, at no cost per call and on any kernel.
namespace readlat::kernel {

/// A descriptor, or the errno that stood in its way.
struct Attempt {
  Fd fd;
  int error = 0;

  /// From a call that returns a descriptor, or sets errno.
  static Attempt from(long result);
  explicit operator bool() const { return static_cast<bool>(fd); }
};

/// A function as fentry and fexit name it.
struct BtfFunction {
  uint32_t id = 0;
  /// 0 for the kernel proper.
  int module_fd = 0;
};

/// Before loading: sets the lower half of each patch point.
void patch_value(bpf_program* program, uint32_t marker, uint32_t value);

/// A copy of an object's ELF file, for the patch points that are the same in all of its programs.
/// Those in subprograms can be reached only in this way.
class PatchedImage {
 public:
  explicit PatchedImage(std::string_view image) : bytes_(image) {}

  std::string_view bytes() const { return bytes_; }

  void set_value(uint32_t marker, uint32_t value);
  void set_operand(uint32_t marker, uint32_t value);
  /// Makes each patch point the address of a kernel variable.
  void set_variable(uint32_t marker, uint32_t variable_id);
  /// Makes each call of the helper with the number `marker` a call of a kfunc.
  void set_kfunc(uint32_t marker, uint32_t function_id);
  /// The patch points must be in dead code.
  void set_tail_call(uint32_t marker);
  /// Makes the atomic add that comes two instructions after each patch point fetch, which makes it
  /// a full memory barrier.
  void set_barrier(uint32_t marker);

 private:
  std::span<bpf_insn> words();

  std::string bytes_;
};

/// Whether the kernel compiles an atomic add that returns the old value.
bool has_fetching_atomics();

/// Loads a loaded program once more, with another value in its patch points. The copy shares the
/// maps. It has no BTF, so the verifier takes all its functions for static ones.
Attempt load_copy(const bpf_program* program, uint32_t marker, uint32_t value,
                  const BtfFunction& function = {});

/// Loads a program that does nothing, to see whether the kernel takes its kind.
Attempt load_empty(bpf_prog_type type, bpf_attach_type attach_type = {},
                   const BtfFunction& function = {});

/// Loads a program that calls a kfunc with its context and `argument`.
Attempt load_kfunc_call(bpf_attach_type attach_type, uint32_t function_id, uint32_t argument = 0);

/// Whether a program can take the address of this variable.
bool can_address(uint32_t variable_id);

/// How often the kernel skipped the program because it was already running on that CPU.
/// Nothing before 5.12.
std::optional<uint64_t> recursion_misses(int program_fd);

}  // namespace readlat::kernel
