#include "trace/values/go_convention.h"

#include <elf.h>

#include <algorithm>
#include <numeric>

namespace readlat::trace {
namespace {

constexpr uint64_t kGoWord = 8;

uint64_t aligned(uint64_t offset, uint64_t alignment) {
  return (offset + alignment - 1) / alignment * alignment;
}

/// A type, taken apart into numbers and pointers.
class GoParts {
 public:
  explicit GoParts(const Type& type) : size(type.size) { add(type, 0, true); }

  uint64_t size;
  uint64_t alignment = 1;
  std::vector<symbols::GoParameters::Scalar> scalars;
  size_t integers = 0;
  size_t floats = 0;
  bool starts_with_float = false;
  bool has_long_array = false;
  bool is_known = true;

 private:
  /// More than the registers can hold, and than Go's own list of parameters has.
  static constexpr size_t kMaxScalars = 40;
  /// Damaged DWARF can describe a type that holds itself.
  static constexpr unsigned kMaxSteps = 4096, kMaxDepth = 32;

  /// What does not `count` is in an array of no elements, and still sets the alignment.
  void add(const Type& type, uint64_t offset, bool counts, unsigned depth = 0) {
    using enum Type::Kind;
    is_known &= ++steps_ < kMaxSteps && depth < kMaxDepth && type.size <= INT32_MAX;
    if (!is_known) return;
    if (type.kind == kRecord) {
      for (const Field& field : type.fields())
        add(*field.type, offset + field.bit_offset / 8, counts, depth + 1);
    } else if (type.kind == kArray) {
      const TypeRef element = type.target();
      const uint64_t length = element->size == 0 ? 0 : type.size / element->size;
      has_long_array |= counts && length > 1;
      add(*element, offset, counts && length > 0, depth + 1);
      for (uint64_t i = 1; counts && i < length && is_known && scalars.size() < kMaxScalars; ++i)
        add(*element, offset + i * element->size, true, depth + 1);
    } else if (type.kind == kCounted) {
      add_scalar({offset, kGoWord}, false, counts);
      add_scalar({offset + kGoWord, kGoWord}, false, counts);
    } else {
      is_known = (type.kind == kInteger || type.kind == kPointer || type.kind == kFloat) &&
                 type.size >= 1 && type.size <= kGoWord;
      add_scalar({offset, type.size}, type.kind == kFloat, counts);
    }
  }

  void add_scalar(symbols::GoParameters::Scalar scalar, bool is_float, bool counts) {
    alignment = std::max(alignment, scalar.size);
    if (!counts) return;
    if (scalars.empty()) starts_with_float = is_float;
    ++(is_float ? floats : integers);
    if (scalars.size() < kMaxScalars) scalars.push_back(scalar);
  }

  unsigned steps_ = 0;
};

/// Gives a value the next bytes of the caller's memory.
void set_aside(const GoParts& parts, GoPlace& place, uint64_t& used) {
  place.offset = aligned(used, parts.alignment);
  place.scalars = parts.scalars;
  for (auto& scalar : place.scalars) scalar.offset += place.offset;
  used = place.offset + parts.size;
}

/// A value is wholly in registers or wholly on the stack. A later one may get the registers that an
/// earlier one did not fit in.
std::vector<GoPlace> assign_places(int machine, const std::vector<GoParts>& values,
                                   uint64_t& used) {
  const auto registers = go_integer_registers(machine);
  size_t floats_left = machine == EM_X86_64 ? 15 : 16;
  size_t next = 0;
  std::vector<GoPlace> places;
  for (const GoParts& parts : values) {
    GoPlace& place = places.emplace_back();
    place.starts_with_float = parts.starts_with_float;
    place.on_stack = parts.size == 0 || parts.has_long_array || parts.floats > floats_left ||
                     parts.integers > registers.size() - next;
    if (place.on_stack) {
      set_aside(parts, place, used);
      continue;
    }
    floats_left -= parts.floats;
    for (size_t i = 0; i < parts.integers; ++i) place.registers.push_back(registers[next++]);
  }
  used = aligned(used, kGoWord);
  return places;
}

}  // namespace

std::vector<unsigned> go_integer_registers(int machine) {
  // rax, rbx, rcx, rdi, rsi, and r8 to r11.
  if (machine == EM_X86_64) return {0, 3, 2, 5, 4, 8, 9, 10, 11};
  std::vector<unsigned> registers(16);
  std::iota(registers.begin(), registers.end(), 0);
  return registers;
}

std::optional<GoLayout> lay_out_go_call(int machine, const std::vector<TypeRef>& arguments,
                                        const std::vector<TypeRef>& results) {
  bool is_known = true;
  const auto take_apart = [&](const std::vector<TypeRef>& types) {
    std::vector<GoParts> all;
    for (const TypeRef& type : types) is_known &= all.emplace_back(*type).is_known;
    return all;
  };
  const auto in = take_apart(arguments), out = take_apart(results);
  if (!is_known) return std::nullopt;
  GoLayout layout;
  layout.arguments = assign_places(machine, in, layout.size);
  layout.results = assign_places(machine, out, layout.size);
  for (size_t i = 0; i < in.size(); ++i) {
    if (!layout.arguments[i].on_stack) set_aside(in[i], layout.arguments[i], layout.size);
  }
  layout.size = aligned(layout.size, kGoWord);
  return layout;
}

TypeRef spread_over_words(const TypeRef& type) {
  if (type->kind != Type::Kind::kRecord && type->kind != Type::Kind::kArray) return type;
  Type spread = *type;
  spread.size = GoParts(*type).integers * kGoWord;
  if (type->kind == Type::Kind::kArray) {
    // An array of no elements has no first one to read.
    if (type->size == 0) return std::make_shared<Type>(Type{.name = type->name});
    spread.target = [type] { return spread_over_words(type->target()); };
    return std::make_shared<Type>(std::move(spread));
  }
  spread.fields = [type] {
    auto fields = type->fields();
    uint64_t words = 0;
    for (Field& field : fields) {
      field.bit_offset = words * kGoWord * 8;
      words += GoParts(*field.type).integers;
      field.type = spread_over_words(field.type);
    }
    return fields;
  };
  return std::make_shared<Type>(std::move(spread));
}

}  // namespace readlat::trace
