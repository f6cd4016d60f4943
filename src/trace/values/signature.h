#pragma once

#include "trace/values/type.h"

namespace readlat::trace {

/// How an instruction's operand makes a word of more than one register.
struct Operand {
  /// Without it, the sum leaves out the argument's own word.
  bool has_base = true;
  uint64_t constant = 0;
  /// A word that is added too, shifted to the left.
  std::optional<unsigned> index;
  unsigned shift = 0;
};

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
  /// For a USDT probe: what stands in place of its word, and where in a register it begins.
  std::optional<Operand> operand;
  unsigned first_bit = 0;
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
  /// For a probe at the return: the word of its context that has the result.
  std::optional<unsigned> result_word;
  /// An untyped argument that is a string has its length in the next one, as in Go.
  bool has_counted_strings = false;
};

/// The words of a probe's registers.
unsigned stack_pointer_word();
unsigned result_word();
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
