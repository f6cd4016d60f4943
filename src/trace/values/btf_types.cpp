#include "trace/values/btf_types.h"

#include <bpf/btf.h>

#include <span>

namespace readlat::trace {
namespace {

TypeRef from_btf(const btf* types, uint32_t id);

std::string btf_name(const btf* types, const btf_type* type, const char* keyword) {
  const std::string name = btf__name_by_offset(types, type->name_off);
  return keyword + (name.empty() ? "{...}" : name);
}

Type btf_enum_type(const btf* types, const btf_type* type) {
  Type result{.kind = Type::Kind::kInteger,
              .name = btf_name(types, type, "enum "),
              .size = type->size,
              .is_signed = btf_kflag(type)};
  for (int i = 0; i < btf_vlen(type); ++i) {
    if (btf_is_enum64(type)) {
      const auto& each = btf_enum64(type)[i];
      result.enumerators.push_back({btf__name_by_offset(types, each.name_off),
                                    static_cast<int64_t>(btf_enum64_value(&each))});
      continue;
    }
    const auto& each = btf_enum(type)[i];
    result.enumerators.push_back({btf__name_by_offset(types, each.name_off), each.val});
    // Before Linux 6.0, BTF does not say whether an enum is signed.
    result.is_signed |= each.val < 0;
  }
  return result;
}

Type btf_record_type(const btf* types, const btf_type* type) {
  return {.kind = Type::Kind::kRecord,
          .name = btf_name(types, type, btf_is_union(type) ? "union " : "struct "),
          .size = type->size,
          .is_plain = true,
          .fields = [types, type] {
            std::vector<Field> fields;
            for (int i = 0; i < btf_vlen(type); ++i) {
              const btf_member& member = btf_members(type)[i];
              fields.push_back({btf__name_by_offset(types, member.name_off),
                                from_btf(types, member.type), btf_member_bit_offset(type, i),
                                btf_member_bitfield_size(type, i)});
            }
            return fields;
          }};
}

Type describe_btf(const btf* types, uint32_t id) {
  using enum Type::Kind;
  const btf_type* type = btf__type_by_id(types, id);
  if (id == 0 || type == nullptr) return {.kind = kVoid, .name = "void"};
  const std::string name = btf__name_by_offset(types, type->name_off);
  if (btf_is_any_enum(type)) return btf_enum_type(types, type);
  if (btf_is_composite(type)) return btf_record_type(types, type);
  if (btf_is_float(type)) return {.kind = kFloat, .name = name, .size = type->size};
  if (btf_is_int(type)) {
    return {.kind = kInteger,
            .name = name,
            .size = type->size,
            .is_signed = (btf_int_encoding(type) & BTF_INT_SIGNED) != 0,
            .is_char = name == "char"};
  }
  if (btf_is_ptr(type) || btf_is_array(type)) {
    auto target = from_btf(types, btf_is_ptr(type) ? type->type : btf_array(type)->type);
    return {.kind = btf_is_ptr(type) ? kPointer : kArray,
            .name = btf_is_ptr(type) ? pointer_name(target->name) : target->name + "[]",
            .size = btf_is_ptr(type) ? 8 : target->size * btf_array(type)->nelems,
            .target = [target] { return target; }};
  }
  if (btf_is_func_proto(type)) return {.name = "a function"};
  if (!btf_is_typedef(type) && !btf_is_mod(type)) return {.name = btf_name(types, type, "struct ")};
  Type inner = describe_btf(types, type->type);
  if (btf_is_typedef(type)) inner.name = name;
  if (btf_kind(type) == BTF_KIND_CONST && inner.kind != kPointer && !inner.is_const) {
    inner.name = "const " + inner.name;
    inner.is_const = true;
  }
  return inner;
}

TypeRef from_btf(const btf* types, uint32_t id) {
  return std::make_shared<Type>(describe_btf(types, id));
}

}  // namespace

Signature btf_signature(const btf* types, uint32_t id) {
  const btf_type* prototype = btf__type_by_id(types, id);
  while (!btf_is_func_proto(prototype)) prototype = btf__type_by_id(types, prototype->type);
  Signature signature{.result = {.type = from_btf(types, prototype->type)},
                      .in_kernel = true,
                      .find_type = btf_finder(types)};
  for (const auto& parameter : std::span(btf_params(prototype), btf_vlen(prototype))) {
    // The dots of a variadic function have no type.
    if (parameter.type == 0) break;
    signature.arguments.push_back(
        {btf__name_by_offset(types, parameter.name_off), from_btf(types, parameter.type)});
  }
  return signature;
}

FindType btf_finder(const btf* types) {
  return [types](const std::string& name) -> TypeRef {
    const auto keyword = name.substr(0, name.find(' '));
    const auto own = name.substr(name.find(' ') + 1);
    const uint32_t kind = keyword == "struct"  ? BTF_KIND_STRUCT
                          : keyword == "union" ? BTF_KIND_UNION
                          : keyword == "enum"  ? BTF_KIND_ENUM
                                               : BTF_KIND_TYPEDEF;
    const int id = btf__find_by_name_kind(types, own.c_str(), kind);
    return id > 0 ? from_btf(types, id) : nullptr;
  };
}

}  // namespace readlat::trace
