#include "trace/values/signature.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace readlat::trace {
namespace {

#if defined(__x86_64__)
constexpr bool kIsX86 = true;
#else
constexpr bool kIsX86 = false;
#endif

constexpr unsigned kFloatRegisters = 8;
constexpr uint64_t kLargestInRegisters = 16;

/// Whether the type is nothing but integers and pointers, each aligned and in one word.
bool is_all_integers(const Type& type, int depth = 8) {
  if (type.kind == Type::Kind::kArray)
    return depth > 0 && is_all_integers(*type.target(), depth - 1);
  if (type.kind != Type::Kind::kRecord)
    return (type.kind == Type::Kind::kInteger || type.kind == Type::Kind::kPointer) &&
           type.size <= 8;
  const auto fields = type.fields();
  return depth > 0 && type.is_plain && !fields.empty() &&
         std::ranges::all_of(fields, [depth](const Field& field) {
           const bool is_scalar = !field.type->target && !field.type->fields;
           const uint64_t size = std::max<uint64_t>(field.type->size, 1);
           return is_all_integers(*field.type, depth - 1) &&
                  (field.bits > 0 || !is_scalar || field.bit_offset / 8 % size == 0);
         });
}

/// On x86-64 a result that goes through memory takes the first register. Nothing if that is unsure.
std::optional<unsigned> registers_before_arguments(const Type& result) {
  if (!kIsX86 || (result.kind != Type::Kind::kRecord && result.kind != Type::Kind::kOther))
    return 0;
  if (result.kind == Type::Kind::kRecord && result.size > kLargestInRegisters) return 1;
  return is_all_integers(result) ? std::optional(0) : std::nullopt;
}

}  // namespace

unsigned stack_pointer_word() {
  return *word_of_dwarf_register(kIsX86 ? 7 : 31);
}

unsigned result_word() {
  return *word_of_dwarf_register(0);
}

std::optional<unsigned> word_of_dwarf_register(uint64_t number) {
  // In struct pt_regs, for rax, rdx, rcx, rbx, rsi, rdi, rbp, rsp, r8 to r15, and rip.
  constexpr std::array<unsigned, 17> kWords{10, 12, 11, 5, 13, 14, 4, 19, 9,
                                            8,  7,  6,  3, 2,  1,  0, 16};
  if (number >= (kIsX86 ? kWords.size() : 32)) return std::nullopt;
  return kIsX86 ? kWords.at(number) : static_cast<unsigned>(number);
}

const std::vector<unsigned>& argument_words() {
  static const auto words = kIsX86 ? std::vector<unsigned>{14, 13, 12, 11, 9, 8} : first_words(8);
  return words;
}

void place_by_convention(Signature& signature, unsigned pushed) {
  const auto& registers = argument_words();
  signature.loadable = registers;
  const auto first = registers_before_arguments(*signature.result.type);
  std::string unsure = first ? "" : "the function returns a struct, which may move its arguments";
  size_t next = first.value_or(0);
  unsigned floats = 0;
  auto stack = static_cast<int32_t>(pushed + (kIsX86 ? 8 : 0));
  for (Argument& argument : signature.arguments) {
    const Type& type = *argument.type;
    const size_t words = (type.size + 7) / 8;
    if (type.kind == Type::Kind::kFloat && type.size <= 8 && floats++ < kFloatRegisters) continue;
    const bool is_usual = type.kind == Type::Kind::kWord ||
                          (is_all_integers(type) && type.size <= kLargestInRegisters);
    if (unsure.empty() && !is_usual) {
      argument.obstacle = "readlat does not know where such a type is passed";
      unsure = "an argument of the type " + type.name + " comes before it, and may move it";
    } else if (!unsure.empty()) {
      argument.obstacle = unsure;
    } else if (next + words <= registers.size()) {
      for (size_t word = 0; word < words; ++word) argument.words.push_back(registers[next++]);
    } else {
      if (!kIsX86) next = registers.size();
      argument.words = {stack_pointer_word()};
      argument.stack_offset = stack;
      stack += static_cast<int32_t>(8 * words);
    }
  }
}

Signature untyped_signature(std::string name, const std::vector<unsigned>& words,
                            std::string because) {
  Signature signature{.name = std::move(name), .untyped_because = std::move(because)};
  for (const unsigned word : words) signature.arguments.push_back({.words = {word}});
  return signature;
}

std::vector<unsigned> first_words(unsigned count) {
  std::vector<unsigned> words(count);
  std::iota(words.begin(), words.end(), 0);
  return words;
}

void obstruct(Signature& signature, const std::string& obstacle) {
  for (Argument& argument : signature.arguments) argument.obstacle = obstacle;
  signature.result.obstacle = obstacle;
}

}  // namespace readlat::trace
