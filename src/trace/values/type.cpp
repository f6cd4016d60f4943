#include "trace/values/type.h"

#include <algorithm>
#include <array>

#include "base/strings.h"

namespace readlat::trace {
namespace {

/// "int32", "uint8_t", "u16" and "__s64".
std::optional<Type> fixed_width_type(std::string_view name) {
  if (name.starts_with("__")) name.remove_prefix(2);
  if (name.ends_with("_t")) name.remove_suffix(2);
  for (const std::string_view start : {"int", "uint", "s", "u"}) {
    const auto bits = name.substr(std::min(start.size(), name.size()));
    if (!name.starts_with(start) || !is_one_of(bits, "8 16 32 64")) continue;
    return Type{.kind = Type::Kind::kInteger,
                .size = *to_unsigned(bits) / 8,
                .is_signed = !start.starts_with('u')};
  }
  return std::nullopt;
}

std::optional<Type> built_in_type(const std::string& name) {
  if (name == "void") return Type{.kind = Type::Kind::kVoid};
  if (name == "bool") return Type{.kind = Type::Kind::kInteger, .size = 1};
  if (is_one_of(name, "size_t ssize_t"))
    return Type{.kind = Type::Kind::kInteger, .size = 8, .is_signed = name == "ssize_t"};
  Type type{.kind = Type::Kind::kInteger, .size = 4, .is_signed = true, .is_char = name == "char"};
  for (const auto word : split(name, ' ')) {
    if (!is_one_of(word, "signed unsigned char short int long")) return fixed_width_type(name);
    if (word == "unsigned") type.is_signed = false;
    if (word == "char") type.size = 1;
    if (word == "short") type.size = 2;
    if (word == "long") type.size = 8;
  }
  return type;
}

void add_fields(const Type& record, uint64_t bit_offset, int depth, std::vector<Field>& all) {
  constexpr size_t kMaxFields = 65536;
  if (record.kind != Type::Kind::kRecord || depth == 0) return;
  auto fields = record.fields();
  // A class's own field hides that of its base.
  std::stable_partition(fields.begin(), fields.end(),
                        [](const Field& field) { return !field.name.empty(); });
  for (Field& field : fields) {
    if (all.size() == kMaxFields) return;
    field.bit_offset += bit_offset;
    if (field.name.empty()) {
      add_fields(*field.type, field.bit_offset, depth - 1, all);
    } else {
      all.push_back(std::move(field));
    }
  }
}

}  // namespace

TypeRef untyped_word() {
  return std::make_shared<Type>(Type{
      .kind = Type::Kind::kWord, .name = "64 bits of no known type", .size = 8, .is_signed = true});
}

std::string pointer_name(const std::string& target) {
  return target + (target.ends_with('*') ? "*" : " *");
}

TypeRef resolve_type(const TypeName& name, const FindType& find) {
  auto base = built_in_type(name.base);
  if (const auto found = base || !find ? nullptr : find(name.base)) base = *found;
  if (!base && name.pointers == 0) return nullptr;
  Type type = base.value_or(Type{});
  type.is_const |= name.is_const;
  type.name = (name.is_const ? "const " : "") + name.base;
  for (unsigned level = 0; level < name.pointers; ++level) {
    auto target = std::make_shared<const Type>(type);
    type = {.kind = Type::Kind::kPointer,
            .name = pointer_name(target->name),
            .size = 8,
            .target = [target] { return target; }};
  }
  return std::make_shared<Type>(std::move(type));
}

std::vector<Field> named_fields(const Type& record) {
  constexpr int kMaxDepth = 12;
  std::vector<Field> all;
  add_fields(record, 0, kMaxDepth, all);
  return all;
}

}  // namespace readlat::trace
