#include "trace/values/usdt_signature.h"

#include <fmt/core.h>

#include <array>
#include <bit>
#include <set>
#include <utility>

#include "base/escape.h"
#include "base/strings.h"
#include "symbols/elf_file.h"
#include "trace/values/dwarf_types.h"

namespace readlat::trace {
namespace {

/// Thrown inside this file, with a clause that becomes the argument's obstacle.
struct Unreadable {
  std::string because = "readlat does not know this kind of operand";
};

constexpr unsigned kInstructionPointer = 16;

struct Register {
  /// As DWARF numbers them.
  unsigned number = 0;
  unsigned bits = 64;
  unsigned first_bit = 0;
};

Register x86_register(std::string_view name) {
  constexpr std::array<std::string_view, 8> kOld{"a", "d", "c", "b", "si", "di", "bp", "sp"};
  if (name == "%rip") return {kInstructionPointer};
  for (unsigned number = 0; number < kInstructionPointer; ++number) {
    const auto stem = number < kOld.size() ? std::string(kOld.at(number)) : std::to_string(number);
    const auto word = stem + (number < 4 ? "x" : "");
    const auto names = number < kOld.size() ? std::array{stem + 'l', word, 'e' + word, 'r' + word}
                                            : std::array{'r' + stem + 'b', 'r' + stem + 'w',
                                                         'r' + stem + 'd', 'r' + stem};
    for (unsigned size = 0; size < names.size(); ++size) {
      if (name == '%' + names.at(size)) return {number, 8U << size};
    }
    if (number < 4 && name == '%' + stem + 'h') return {number, 8, 8};
  }
  if (name.starts_with("%xmm")) throw Unreadable{"probes cannot see floating-point registers"};
  throw Unreadable();
}

Register arm64_register(std::string_view name) {
  constexpr unsigned kStackPointer = 31;
  if (name == "sp") return {kStackPointer};
  const auto number = name.empty() ? std::nullopt : to_unsigned(name.substr(1));
  if (!number || *number >= kStackPointer || (name[0] != 'x' && name[0] != 'w')) throw Unreadable();
  return {static_cast<unsigned>(*number), name[0] == 'x' ? 64U : 32U};
}

unsigned word_of(const Register& which) {
  const auto word = word_of_dwarf_register(which.number);
  if (!word) throw Unreadable();
  return *word;
}

unsigned word_of_address(const Register& which) {
  if (which.bits != 64) throw Unreadable();
  return word_of(which);
}

/// A sum of numbers, and of at most one variable's address.
struct Displacement {
  uint64_t value = 0;
  bool has_variable = false;
};

Displacement displacement_of(std::string_view text, const FindVariable& find) {
  Displacement sum;
  for (text = trim(text); !text.empty();) {
    const bool negative = text[0] == '-';
    if (negative || text[0] == '+') text.remove_prefix(1);
    const auto term = text.substr(0, text.find_first_of("+-"));
    text.remove_prefix(term.size());
    auto value = parse_literal(term);
    if (!value) {
      if (term.find_first_of("%@:") != std::string_view::npos)
        throw Unreadable{"it is thread-local, or reached through a table of the loader's"};
      if (term.empty() || negative || std::exchange(sum.has_variable, true)) throw Unreadable();
      value = find(term);
    }
    if (!value) {
      throw Unreadable{
          fmt::format("it is in the variable {}, whose address the file's symbols "
                      "do not give",
                      escape_name(term))};
    }
    sum.value += negative ? -*value : *value;
  }
  return sum;
}

void place_in_memory(Argument& argument, std::optional<unsigned> base, uint64_t displacement) {
  argument.words = {base.value_or(0)};
  argument.stack_offset = 0;
  argument.operand = {.has_base = base.has_value(), .constant = displacement};
}

void place_constant(Argument& argument, uint64_t value) {
  argument.words = {0};
  argument.operand = {.has_base = false, .constant = value};
}

/// DISPLACEMENT(BASE,INDEX,SCALE), of which any part may be missing.
void place_x86_memory(std::string_view text, uint64_t address, const FindVariable& find,
                      Argument& argument) {
  const size_t open = std::min(text.find('('), text.size());
  if (open < text.size() && !text.ends_with(')')) throw Unreadable();
  auto displacement = displacement_of(text.substr(0, open), find);
  const auto parts =
      split(open < text.size() ? text.substr(open + 1, text.size() - open - 2) : "", ',');
  std::optional<unsigned> base;
  if (!parts[0].empty()) base = word_of_address(x86_register(parts[0]));
  // The file can be anywhere in a process, but the probe stays as far from the variable.
  if (parts[0] == "%rip") {
    if (!displacement.has_variable) throw Unreadable();
    displacement.value -= address;
  }
  place_in_memory(argument, base, displacement.value);
  if (parts.size() == 1) return;
  const auto scale = parts.size() == 2 ? 1 : to_unsigned(parts[2]).value_or(0);
  if (parts.size() > 3 || scale > 8 || !std::has_single_bit(scale)) throw Unreadable();
  argument.operand->index = word_of_address(x86_register(parts[1]));
  argument.operand->shift = std::countr_zero(scale);
}

void place_x86(std::string_view text, uint64_t address, const FindVariable& find,
               Argument& argument) {
  if (text.starts_with('$'))
    return place_constant(argument, displacement_of(text.substr(1), find).value);
  if (!text.starts_with('%') || text.find(':') != std::string_view::npos)
    return place_x86_memory(text, address, find, argument);
  const Register which = x86_register(text);
  argument.words = {word_of(which)};
  argument.first_bit = which.first_bit;
}

std::optional<uint64_t> arm64_number(std::string_view text) {
  text = trim(text);
  if (text == "xzr" || text == "wzr") return 0;
  if (text.starts_with('#')) text.remove_prefix(1);
  const bool negative = text.starts_with('-');
  const auto value = parse_literal(text.substr(negative ? 1 : 0));
  return value && negative ? -*value : value;
}

/// A number, or #:lo12:VARIABLE, which is the variable's place in the page that the base has.
std::optional<uint64_t> arm64_offset(std::string_view text, const FindVariable& find) {
  constexpr std::string_view kInPage = ":lo12:";
  const size_t at = text.find(kInPage);
  if (at == std::string_view::npos) return arm64_number(text);
  return displacement_of(text.substr(at + kInPage.size()), find).value & 0xfffU;
}

/// A number, a register, [BASE], [BASE, OFFSET], [BASE, INDEX] or [BASE, INDEX, lsl SHIFT].
void place_arm64(std::string_view text, const FindVariable& find, Argument& argument) {
  if (const auto number = arm64_number(text)) return place_constant(argument, *number);
  if (!text.starts_with('[') || !text.ends_with(']')) {
    argument.words = {word_of(arm64_register(text))};
    return;
  }
  const auto parts = split(text.substr(1, text.size() - 2), ',');
  const auto offset = parts.size() == 1 ? 0 : arm64_offset(parts[1], find);
  place_in_memory(argument, word_of_address(arm64_register(trim(parts[0]))), offset.value_or(0));
  if (offset && parts.size() <= 2) return;
  const auto shift = parts.size() == 2                   ? 0
                     : trim(parts[2]).starts_with("lsl") ? arm64_number(trim(parts[2]).substr(3))
                                                         : std::nullopt;
  if (parts.size() > 3 || !shift || *shift > 4) throw Unreadable();
  argument.operand->index = word_of_address(arm64_register(trim(parts[1])));
  argument.operand->shift = static_cast<unsigned>(*shift);
}

/// From what comes before the "@": the bytes, negative for a signed number, and "f" for a float.
TypeRef type_of_size(std::string_view size) {
  const bool is_signed = size.starts_with('-');
  if (is_signed) size.remove_prefix(1);
  if (size.ends_with('f')) return std::make_shared<Type>(Type{Type::Kind::kFloat, "float"});
  if (!is_one_of(size, "1 2 4 8")) throw Unreadable{"its note gives no size that a number has"};
  return resolve_type({fmt::format("{}int{}", is_signed ? "" : "u", 8 * (size[0] - '0'))}, {});
}

std::optional<uint64_t> variable_address(const symbols::ElfImage& image, std::string_view name) {
  std::set<uint64_t> addresses;
  for (const uint32_t table : {SHT_DYNSYM, SHT_SYMTAB}) {
    image.visit_symbols(table, [&](std::string_view own, const Elf64_Sym& entry, int /*index*/) {
      if (own.substr(0, own.find('@')) == name && entry.st_shndx != SHN_UNDEF)
        addresses.insert(entry.st_value);
    });
  }
  return addresses.size() == 1 ? std::optional(*addresses.begin()) : std::nullopt;
}

}  // namespace

Argument usdt_argument(std::string_view text, int machine, uint64_t address,
                       const FindVariable& find) {
  Argument argument;
  try {
    // The oldest notes give no sizes.
    const size_t at = text.find_first_not_of("-0123456789f");
    const bool has_size = at != 0 && at < text.size() && text[at] == '@';
    argument.type = type_of_size(has_size ? text.substr(0, at) : "8");
    text.remove_prefix(has_size ? at + 1 : 0);
    if (text.empty()) throw Unreadable();
    machine == EM_X86_64 ? place_x86(text, address, find, argument)
                         : place_arm64(text, find, argument);
  } catch (const Unreadable& problem) {
    argument.obstacle = problem.because;
  }
  return argument;
}

Signature usdt_signature(const userfunc::UsdtSite& site) {
  const auto& image = site.elf->image();
  Signature signature{.name = escape_name(site.note.provider + ':' + site.note.name),
                      .result = {.type = std::make_shared<Type>(Type{Type::Kind::kVoid, "void"}),
                                 .obstacle = "a USDT probe returns nothing"}};
  for (const auto& text : site.note.arguments) {
    signature.arguments.push_back(
        usdt_argument(text, image.machine(), site.note.address,
                      [&image](std::string_view name) { return variable_address(image, name); }));
  }
  // Only a cast needs the debug file.
  signature.find_type = [elf = site.elf](const std::string& name) {
    symbols::DebugInfo* info = elf->type_info(true);
    return info == nullptr ? nullptr : dwarf_finder(info->dwarf())(name);
  };
  return signature;
}

}  // namespace readlat::trace
