#pragma once

#include "trace/values/type.h"

namespace readlat::trace {

/// A parameter or a result, and where a probe finds it.
struct Argument {
  std::string name;
  TypeRef type = untyped_word();
  /// As value_recipe::word. A small struct can take two.
  std::vector<unsigned> words;
  /// If it is on the stack, `words` has the stack pointer, and this is its distance from that.
  std::optional<int32_t> stack_offset;
  /// Why it cannot be read, as a clause. Empty if it can.
  std::string obstacle;
  /// Why what is read may not be it, as a clause. Empty if it is.
  std::string doubt;
  /// For a system call: 32-bit programs pass it in the same place.
  bool fits_compat = false;
};

/// What one site's calls take and give.
struct Signature {
  /// The target's name, for messages.
  std::string name;
  std::vector<Argument> arguments;
  Argument result;
  /// Why there are no names and types, as a clause. Empty if there are.
  std::string untyped_because;
  /// Its pointers can lead into the kernel.
  bool in_kernel = false;
  /// The words that a program may load directly, in the order of load_argument().
  std::vector<unsigned> loadable;
  FindType find_type;
};

/// The words of a probe's registers.
unsigned stack_pointer_word();
std::optional<unsigned> word_of_dwarf_register(uint64_t number);

/// Those that the calling convention uses for integers and pointers, in its order.
const std::vector<unsigned>& argument_words();

/// Says where the calling convention puts each argument, or that it cannot tell. `pushed` is what
/// the function has put on its stack before the probe.
void place_by_convention(Signature& signature, unsigned pushed = 0);

/// Arguments of no known type in these words.
Signature untyped_signature(std::string name, const std::vector<unsigned>& words,
                            std::string because);

/// 0, 1, 2 and so on.
std::vector<unsigned> first_words(unsigned count);

/// Makes the arguments and the result unreadable, for one reason.
void obstruct(Signature& signature, const std::string& obstacle);

}  // namespace readlat::trace
