#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "trace/values/expression.h"

/// One description of a type, whether it comes from BTF, from DWARF or from a cast.
namespace readlat::trace {

struct Type;
using TypeRef = std::shared_ptr<const Type>;

struct Enumerator {
  std::string name;
  int64_t value = 0;

  bool operator==(const Enumerator&) const = default;
};
using Enumerators = std::vector<Enumerator>;

struct Field {
  /// Empty for a base class, or a member whose own fields count as the record's.
  std::string name;
  TypeRef type;
  uint64_t bit_offset = 0;
  /// 0 unless it is a bit field.
  unsigned bits = 0;
};

/// Its functions work only while the BTF or the DWARF that it came from is open.
struct Type {
  /// kWord is a register of which nothing is known. kCounted is a string as Go has it: a word with
  /// the address of its bytes, and then one with their number. kOther is whatever cannot be read.
  enum class Kind { kWord, kVoid, kInteger, kFloat, kPointer, kArray, kRecord, kCounted, kOther };

  Kind kind = Kind::kOther;
  /// As C writes it.
  std::string name;
  uint64_t size = 0;
  bool is_signed = false;
  /// Plain `char`, whose pointers and arrays are strings.
  bool is_char = false;
  bool is_const = false;
  /// For a record: it is passed as C passes a struct.
  bool is_plain = false;
  Enumerators enumerators;
  /// What a pointer points to, or an array holds.
  std::function<TypeRef()> target;
  std::function<std::vector<Field>()> fields;
};

/// Gives a type by a name such as "struct file" or "pid_t", or null.
using FindType = std::function<TypeRef(const std::string& name)>;

TypeRef untyped_word();

/// "char *" from "char", and "char **" from that.
std::string pointer_name(const std::string& target);

/// C's own types and bpftrace's, such as int32, need no `find`. A pointer to a type that is not
/// found is a pointer all the same. Null for any other type that is not found.
TypeRef resolve_type(const TypeName& name, const FindType& find);

/// A record's fields, with those of its nameless members in their place.
std::vector<Field> named_fields(const Type& record);

}  // namespace readlat::trace
