#include "trace/values/dwarf_types.h"

#include <dwarf.h>

#include <algorithm>

#include "base/escape.h"

namespace readlat::trace {
namespace {

/// A damaged file can make a type refer to itself.
constexpr int kMaxTypeDepth = 24;

Type describe_dwarf(Dwarf_Die entry, int depth);

Type type_in(Dwarf_Die entry, int depth) {
  Dwarf_Attribute attribute;
  Dwarf_Die type;
  if (dwarf_attr_integrate(&entry, DW_AT_type, &attribute) == nullptr)
    return {.kind = Type::Kind::kVoid, .name = "void"};
  if (depth == 0 || dwarf_formref_die(&attribute, &type) == nullptr)
    return {.name = "a damaged type"};
  // With -fdebug-types-section, the entry only stands for one in another unit.
  if (dwarf_attr(&type, DW_AT_signature, &attribute) != nullptr)
    dwarf_formref_die(&attribute, &type);
  return describe_dwarf(type, depth - 1);
}

bool is_record_tag(int tag) {
  return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

std::optional<Dwarf_Die> find_below(Dwarf_Die parent, const std::function<bool(Dwarf_Die)>& wanted,
                                    int depth = kMaxTypeDepth) {
  for (Dwarf_Die child : dwarf_children(parent)) {
    if (wanted(child)) return child;
    if (dwarf_tag(&child) != DW_TAG_namespace || depth == 0) continue;
    if (const auto found = find_below(child, wanted, depth - 1)) return found;
  }
  return std::nullopt;
}

/// The definition of a type, in whichever unit has it. It is nothing if two differ in size: they
/// are then different types of one name.
std::optional<Dwarf_Die> find_definition(Dwarf* dwarf, const std::string& name,
                                         const std::function<bool(int tag)>& is_of_kind) {
  const auto wanted = [&](Dwarf_Die entry) {
    if (!is_of_kind(dwarf_tag(&entry))) return false;
    const char* own = dwarf_diename(&entry);
    return own != nullptr && own == name && dwarf_hasattr(&entry, DW_AT_declaration) == 0;
  };
  std::optional<Dwarf_Die> first;
  // dwz moves what several files share to another.
  for (Dwarf* file : {dwarf, dwarf_getalt(dwarf)}) {
    Dwarf_CU* unit = nullptr;
    Dwarf_Die top;
    while (file != nullptr &&
           dwarf_get_units(file, unit, &unit, nullptr, nullptr, &top, nullptr) == 0) {
      auto found = find_below(top, wanted);
      if (found && first && dwarf_bytesize(&*found) != dwarf_bytesize(&*first)) return std::nullopt;
      if (found && !first) first = found;
    }
  }
  return first;
}

std::optional<Field> dwarf_field(Dwarf_Die member) {
  const int tag = dwarf_tag(&member);
  if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) ||
      dwarf_hasattr(&member, DW_AT_declaration) != 0)
    return std::nullopt;
  const auto bytes = dwarf_number(member, DW_AT_data_member_location);
  // The place of a virtual base is an expression.
  if (!bytes && dwarf_hasattr(&member, DW_AT_data_member_location) != 0) return std::nullopt;
  Field field{
      .name = dwarf_name(member),
      .type = dwarf_type_of(member),
      .bit_offset = dwarf_number(member, DW_AT_data_bit_offset).value_or(bytes.value_or(0) * 8),
      .bits = static_cast<unsigned>(dwarf_number(member, DW_AT_bit_size).value_or(0))};
  // The old way counts from the top of the word that holds the bits.
  if (const auto from_top = dwarf_number(member, DW_AT_bit_offset)) {
    const uint64_t size = dwarf_number(member, DW_AT_byte_size).value_or(field.type->size);
    field.bit_offset += size * 8 - *from_top - field.bits;
  }
  return field;
}

std::vector<Field> dwarf_fields(Dwarf_Die record) {
  if (dwarf_hasattr(&record, DW_AT_declaration) != 0) {
    const auto whole =
        find_definition(dwarf_cu_getdwarf(record.cu), dwarf_name(record), is_record_tag);
    if (!whole) return {};
    record = *whole;
  }
  std::vector<Field> fields;
  for (const Dwarf_Die& member : dwarf_children(record)) {
    if (auto field = dwarf_field(member)) fields.push_back(*std::move(field));
  }
  return fields;
}

/// A class with constructors or bases may be passed by a hidden pointer, and only clang says so.
bool is_passed_plainly(Dwarf_Die record) {
  const auto is_overaligned = [](Dwarf_Die entry) {
    return dwarf_number(entry, DW_AT_alignment) > 8U;
  };
  if (is_overaligned(record) || std::ranges::any_of(dwarf_children(record), is_overaligned))
    return false;
  if (const auto convention = dwarf_number(record, DW_AT_calling_convention))
    return convention == DW_CC_pass_by_value;
  return dwarf_hasattr(&record, DW_AT_declaration) == 0 &&
         std::ranges::none_of(dwarf_children(record), [](Dwarf_Die child) {
           return dwarf_tag(&child) == DW_TAG_subprogram || dwarf_tag(&child) == DW_TAG_inheritance;
         });
}

Type dwarf_enum_type(Dwarf_Die entry, Type type, int depth) {
  type.kind = Type::Kind::kInteger;
  type.name = "enum " + type.name;
  type.is_signed = type_in(entry, depth).is_signed;
  for (Dwarf_Die child : dwarf_children(entry)) {
    if (const auto value = dwarf_number(child, DW_AT_const_value))
      type.enumerators.push_back({dwarf_name(child), static_cast<int64_t>(*value)});
  }
  return type;
}

Type dwarf_base_type(Dwarf_Die entry, Type type) {
  const uint64_t encoding = dwarf_number(entry, DW_AT_encoding).value_or(0);
  type.is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
  type.is_char = type.name == "char" && type.size == 1;
  if (encoding == DW_ATE_float) type.kind = Type::Kind::kFloat;
  if (type.is_signed || encoding == DW_ATE_unsigned || encoding == DW_ATE_unsigned_char ||
      encoding == DW_ATE_boolean || encoding == DW_ATE_UTF)
    type.kind = Type::Kind::kInteger;
  return type;
}

Type describe_as_c(Dwarf_Die entry, int depth) {
  const int tag = dwarf_tag(&entry);
  Type type{.name = dwarf_name(entry), .size = dwarf_number(entry, DW_AT_byte_size).value_or(0)};
  if (type.name.empty()) type.name = tag == DW_TAG_subroutine_type ? "a function" : "{...}";
  if (tag == DW_TAG_base_type) return dwarf_base_type(entry, type);
  if (tag == DW_TAG_enumeration_type) return dwarf_enum_type(entry, type, depth);
  if (is_record_tag(tag)) {
    type.kind = Type::Kind::kRecord;
    type.name.insert(0, tag == DW_TAG_union_type   ? "union "
                        : tag == DW_TAG_class_type ? ""
                                                   : "struct ");
    type.is_plain = is_passed_plainly(entry);
    type.fields = [entry] { return dwarf_fields(entry); };
    return type;
  }
  if (dwarf_hasattr(&entry, DW_AT_GNU_vector) != 0) return {.name = "a vector", .size = type.size};
  Type inner = type_in(entry, depth);
  const bool is_reference = tag == DW_TAG_reference_type || tag == DW_TAG_rvalue_reference_type;
  if (tag == DW_TAG_pointer_type || is_reference || tag == DW_TAG_array_type) {
    const bool is_array = tag == DW_TAG_array_type;
    Dwarf_Word size = 8;
    if (is_array && dwarf_aggregate_size(&entry, &size) != 0) size = 0;
    auto target = std::make_shared<const Type>(std::move(inner));
    return {.kind = is_array ? Type::Kind::kArray : Type::Kind::kPointer,
            .name = is_array || is_reference ? target->name + (is_array ? "[]" : " &")
                                             : pointer_name(target->name),
            .size = size,
            .target = [target] { return target; }};
  }
  if (tag == DW_TAG_typedef) inner.name = type.name;
  if (tag == DW_TAG_const_type && inner.kind != Type::Kind::kPointer && !inner.is_const) {
    inner.name = "const " + inner.name;
    inner.is_const = true;
  }
  const bool is_alias = tag == DW_TAG_typedef || tag == DW_TAG_const_type ||
                        tag == DW_TAG_volatile_type || tag == DW_TAG_restrict_type ||
                        tag == DW_TAG_atomic_type;
  return is_alias ? inner : type;
}

Type complex_type(Type type) {
  const auto half =
      std::make_shared<const Type>(Type{.kind = Type::Kind::kFloat,
                                        .name = type.size == 8 ? "float32" : "float64",
                                        .size = type.size / 2});
  type.kind = Type::Kind::kRecord;
  type.fields = [half] {
    return std::vector<Field>{{"real", half}, {"imag", half, half->size * 8}};
  };
  return type;
}

/// Go describes its types in C's terms, but under their own names.
Type describe_as_go(Dwarf_Die entry, int depth) {
  constexpr unsigned kGoKindAttribute = 0x2900, kGoString = 24;
  const int tag = dwarf_tag(&entry);
  const std::string name = dwarf_name(entry);
  // A type parameter is a typedef that goes by its number.
  if (name.starts_with(".param")) return type_in(entry, depth);
  Type type = describe_as_c(entry, depth);
  type.name = name;
  if (tag == DW_TAG_structure_type && dwarf_number(entry, kGoKindAttribute) == kGoString)
    return {.kind = Type::Kind::kCounted, .name = type.name, .size = type.size};
  if (tag == DW_TAG_base_type && dwarf_number(entry, DW_AT_encoding) == DW_ATE_complex_float)
    return complex_type(type);
  if (tag == DW_TAG_subroutine_type) {
    const auto code = [] { return std::make_shared<const Type>(Type{.name = "a function"}); };
    return {.kind = Type::Kind::kPointer, .name = type.name, .size = 8, .target = code};
  }
  return type;
}

Type describe_dwarf(Dwarf_Die entry, int depth) {
  Dwarf_Die unit;
  const bool is_go = dwarf_srclang(dwarf_diecu(&entry, &unit, nullptr, nullptr)) == DW_LANG_Go;
  return is_go ? describe_as_go(entry, depth) : describe_as_c(entry, depth);
}

}  // namespace

TypeRef dwarf_type_of(Dwarf_Die entry) {
  return std::make_shared<Type>(type_in(entry, kMaxTypeDepth));
}

FindType dwarf_finder(Dwarf* dwarf) {
  return [dwarf](const std::string& name) -> TypeRef {
    // C++ needs no keyword.
    const bool has_keyword = name.find(' ') != std::string::npos;
    const auto found = find_definition(dwarf, name.substr(name.find(' ') + 1), [&](int tag) {
      if (tag == DW_TAG_enumeration_type) return !has_keyword || name.starts_with("enum ");
      return is_record_tag(tag) || (tag == DW_TAG_typedef && !has_keyword);
    });
    return found ? std::make_shared<Type>(describe_dwarf(*found, kMaxTypeDepth)) : nullptr;
  };
}

std::vector<Dwarf_Die> dwarf_children(Dwarf_Die parent) {
  std::vector<Dwarf_Die> children;
  Dwarf_Die child;
  for (int end = dwarf_child(&parent, &child); end == 0; end = dwarf_siblingof(&child, &child))
    children.push_back(child);
  return children;
}

std::string dwarf_name(Dwarf_Die entry) {
  const char* name = dwarf_diename(&entry);
  return name == nullptr ? "" : escape_name(name);
}

std::optional<uint64_t> dwarf_number(Dwarf_Die entry, unsigned attribute) {
  Dwarf_Attribute found;
  Dwarf_Word number = 0;
  if (dwarf_formudata(dwarf_attr_integrate(&entry, attribute, &found), &number) != 0)
    return std::nullopt;
  return number;
}

}  // namespace readlat::trace
