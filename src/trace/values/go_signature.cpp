#include "trace/values/go_signature.h"

#include <dwarf.h>

#include <algorithm>
#include <bit>

#include "base/strings.h"
#include "symbols/elf_file.h"
#include "trace/values/dwarf_types.h"
#include "trace/values/go_convention.h"
#include "userfunc/go_names.h"

namespace readlat::trace {
namespace {

using GoReceiverKind = userfunc::GoReceiver::Kind;
using GoScalars = std::vector<symbols::GoParameters::Scalar>;

constexpr const char* kGoDictionary = ".dict";

struct GoParameter {
  std::string name;
  TypeRef type;
  /// The register in which DWARF has it start, at the function's entry.
  std::optional<unsigned> first_register;
  /// DWARF leaves it out, so `type` has only its size and shape.
  bool is_guessed = false;
  /// Its place rests on a guess alone.
  bool is_unsure = false;
};
using GoParameterList = std::vector<GoParameter>;

unsigned go_word_of(int machine, unsigned dwarf_register) {
  return machine == EM_X86_64 ? word_of_dwarf_register(dwarf_register).value() : dwarf_register;
}

/// Go 1.20 moved the dictionary behind the receiver.
size_t dictionary_index(const symbols::GoTable& table, userfunc::GoReceiver receiver) {
  return table.is_before_1_20() || receiver.kind == GoReceiverKind::kNone ? 0 : 1;
}

std::optional<unsigned> first_register_of(Dwarf_Die parameter, uint64_t address) {
  Dwarf_Attribute attribute;
  Dwarf_Op* operations = nullptr;
  size_t count = 0;
  if (dwarf_attr(&parameter, DW_AT_location, &attribute) == nullptr ||
      dwarf_getlocation_addr(&attribute, address, &operations, &count, 1) <= 0 || count == 0 ||
      operations->atom < DW_OP_reg0 || operations->atom > DW_OP_reg31) {
    return std::nullopt;
  }
  return operations->atom - DW_OP_reg0;
}

/// Integers of these sizes, which need not be the true type.
TypeRef guessed_go_type(const GoScalars& scalars) {
  std::vector<Field> fields;
  uint64_t size = 0, alignment = 1;
  for (const auto& scalar : scalars) {
    const uint64_t offset = scalar.offset - scalars.front().offset;
    fields.push_back(
        {.type = std::make_shared<Type>(Type{.kind = Type::Kind::kInteger, .size = scalar.size}),
         .bit_offset = offset * 8});
    size = offset + scalar.size;
    alignment = std::max(alignment, scalar.size);
  }
  return std::make_shared<Type>(Type{.kind = Type::Kind::kRecord,
                                     .size = (size + alignment - 1) / alignment * alignment,
                                     .fields = [fields] { return fields; }});
}

std::vector<TypeRef> types_of(const GoParameterList& parameters) {
  std::vector<TypeRef> types;
  std::ranges::transform(parameters, std::back_inserter(types), &GoParameter::type);
  return types;
}

/// DWARF has the names and the types, but older releases leave out the parameters that have no
/// name. So a list is believed only if it gives the layout that the function table has.
class GoSignatureReader {
 public:
  GoSignatureReader(const userfunc::Body& body, Dwarf_Die entry)
      : machine_(body.elf->image().machine()),
        table_(*body.elf->go_table()),
        function_(*table_.at(body.address)),
        receiver_(userfunc::receiver_of(function_)),
        known_(table_.parameters(function_)),
        unlisted_(function_.name.find('[') != function_.name.npos ? 1 : 0) {
    for (const Dwarf_Die& child : dwarf_children(entry)) add_declared(child);
    const size_t index = std::min(dictionary_index(table_, receiver_), declared_.size());
    if (receiver_.has_dictionary &&
        std::ranges::count(declared_, kGoDictionary, &GoParameter::name) == 0) {
      declared_.insert(declared_.begin() + static_cast<ptrdiff_t>(index),
                       {kGoDictionary, guessed_go_type({{0, 8}})});
    }
  }

  Signature read() const {
    Signature signature{.result = result()};
    const auto parameters = true_parameters();
    const auto layout = parameters ? lay_out(*parameters) : std::nullopt;
    const GoParameterList& all = parameters ? *parameters : declared_;
    for (size_t i = 0; i < all.size(); ++i) {
      if (all[i].name == kGoDictionary) continue;
      // Newer releases call a parameter with no name ~p0.
      Argument argument{all[i].name.starts_with('~') ? "" : all[i].name, all[i].type};
      if (all[i].is_guessed) {
        argument = {.type = std::make_shared<Type>(Type{.name = "_"}),
                    .obstacle = "it has no name, so Go's debug information leaves it out"};
      } else if (!layout || all[i].is_unsure) {
        argument.obstacle = "Go's debug information leaves out parameters, which may move it";
      } else {
        place(layout->arguments[i], argument);
        if (may_follow_float(all, *layout, i))
          argument.doubt = "its number is one too low if a parameter with no name is a float";
      }
      signature.arguments.push_back(std::move(argument));
    }
    return signature;
  }

 private:
  void add_declared(Dwarf_Die entry) {
    if (dwarf_tag(&entry) != DW_TAG_formal_parameter) return;
    Dwarf_Attribute attribute;
    bool is_result = false;
    dwarf_formflag(dwarf_attr_integrate(&entry, DW_AT_variable_parameter, &attribute), &is_result);
    auto& list = is_result ? results_ : declared_;
    // Some releases list a result twice.
    const std::string name = dwarf_name(entry);
    if (name != "_" && std::ranges::count(list, name, &GoParameter::name) != 0) return;
    list.push_back({name, dwarf_type_of(entry), first_register_of(entry, function_.address)});
  }

  std::optional<GoLayout> lay_out(const GoParameterList& parameters) const {
    return lay_out_go_call(machine_, types_of(parameters), types_of(results_));
  }

  bool fits_table(const GoLayout& layout) const {
    if (!known_ || layout.size != function_.arguments_size) return false;
    GoScalars ours, theirs;
    for (size_t i = unlisted_; i < layout.arguments.size(); ++i)
      std::ranges::copy(layout.arguments[i].scalars, std::back_inserter(ours));
    for (const auto& one : known_->scalars) std::ranges::copy(one, std::back_inserter(theirs));
    if (!known_->complete) ours.resize(std::min(ours.size(), theirs.size()));
    return ours == theirs;
  }

  static bool fits_registers(const GoParameterList& parameters, const GoLayout& layout) {
    for (size_t i = 0; i < parameters.size(); ++i) {
      const GoPlace& place = layout.arguments[i];
      if (!parameters[i].first_register || place.starts_with_float) continue;
      if (place.registers.empty() || place.registers[0] != parameters[i].first_register)
        return false;
    }
    return true;
  }

  /// The declared parameters, with a guess at each place of the table's list that is in `omitted`.
  GoParameterList with_guesses(unsigned omitted) const {
    GoParameterList all = declared_;
    for (size_t i = 0; i < known_->scalars.size(); ++i) {
      if ((omitted >> i & 1) == 0) continue;
      all.insert(all.begin() + static_cast<ptrdiff_t>(unlisted_ + i),
                 {.type = guessed_go_type(known_->scalars[i]), .is_guessed = true});
    }
    return all;
  }

  /// Nothing unless just one list fits all that is known.
  std::optional<GoParameterList> true_parameters() const {
    constexpr size_t kLongestList = 10;
    const size_t count = known_ ? known_->scalars.size() : 0;
    const bool is_short = known_ && known_->complete && count <= kLongestList && count > 0 &&
                          declared_.size() >= unlisted_ && declared_.size() < unlisted_ + count;
    if (!is_short) {
      const auto layout = lay_out(declared_);
      return layout && fits_table(*layout) ? std::optional(declared_) : std::nullopt;
    }
    std::optional<GoParameterList> found;
    for (unsigned omitted = 0; omitted < 1U << count; ++omitted) {
      if (std::popcount(omitted) + declared_.size() != unlisted_ + count) continue;
      auto candidate = with_guesses(omitted);
      const auto layout = lay_out(candidate);
      if (!layout || !fits_table(*layout) || !fits_registers(candidate, *layout)) continue;
      if (found) return std::nullopt;
      found = std::move(candidate);
    }
    if (found) mark_unsure(*found);
    return found;
  }

  /// A guess may be a float, and take no integer register. So what follows it is only as sure as
  /// DWARF's own word on its register.
  static void mark_unsure(GoParameterList& parameters) {
    bool is_shifted = false;
    for (GoParameter& one : parameters) {
      if (one.is_guessed || one.first_register) is_shifted = one.is_guessed;
      one.is_unsure = is_shifted;
    }
  }

  /// In f(a int, _ int) and f(_ float64, a int), everything that can be seen is the same.
  bool may_follow_float(const GoParameterList& all, const GoLayout& layout, size_t index) const {
    const GoScalars& own = layout.arguments[index].scalars;
    if ((index == 0 && receiver_.kind != GoReceiverKind::kNone) || own.size() != 1 ||
        own[0].size < sizeof(float)) {
      return false;
    }
    for (size_t i = index + 1; i < all.size(); ++i) {
      const GoScalars& other = layout.arguments[i].scalars;
      if (other.size() != 1 || other[0].size != own[0].size) break;
      if (all[i].is_guessed) return true;
    }
    return false;
  }

  void place(const GoPlace& where, Argument& argument) const {
    // Below them is the return address, or on arm64 the room for it.
    constexpr int32_t kFirstOnStack = 8;
    if (where.on_stack) {
      argument.words = {go_word_of(machine_, machine_ == EM_X86_64 ? 7 : 31)};
      argument.stack_offset = kFirstOnStack + static_cast<int32_t>(where.offset);
      return;
    }
    argument.type = spread_over_words(argument.type);
    for (const unsigned number : where.registers)
      argument.words.push_back(go_word_of(machine_, number));
  }

  /// The first result has the first registers, whatever the parameters are.
  Argument result() const {
    if (results_.empty())
      return {.type = std::make_shared<Type>(Type{.kind = Type::Kind::kVoid, .name = "void"})};
    Argument first{.type = results_[0].type};
    // The first word of an interface tells its dynamic type, and is 0 for nil.
    const auto fields = first.type->fields ? first.type->fields() : std::vector<Field>();
    if (fields.size() == 2 && is_one_of(fields[0].name, "tab _type") && fields[1].name == "data")
      first.type = fields[0].type;
    const auto layout = lay_out_go_call(machine_, {}, {first.type});
    if (first.type->kind == Type::Kind::kCounted) {
      first.obstacle = "it is a string, which takes two registers";
    } else if (!layout || layout->results[0].registers.empty()) {
      first.obstacle = "it is not returned in an integer register";
    } else {
      first.type = spread_over_words(first.type);
    }
    return first;
  }

  int machine_;
  const symbols::GoTable& table_;
  const symbols::GoFunction& function_;
  userfunc::GoReceiver receiver_;
  std::optional<symbols::GoParameters> known_;
  /// How many of the first parameters `known_` leaves out.
  size_t unlisted_;
  GoParameterList declared_;
  GoParameterList results_;
};

}  // namespace

Signature go_signature(const userfunc::Body& body, Dwarf_Die function) {
  return GoSignatureReader(body, function).read();
}

Signature untyped_go_signature(const userfunc::Body& body, std::string because) {
  const int machine = body.elf->image().machine();
  const auto& table = *body.elf->go_table();
  const auto receiver = userfunc::receiver_of(*table.at(body.address));
  const size_t dictionary = dictionary_index(table, receiver);
  auto words = go_integer_registers(machine);
  for (unsigned& word : words) word = go_word_of(machine, word);
  if (receiver.has_dictionary) words.erase(words.begin() + static_cast<ptrdiff_t>(dictionary));
  Signature signature = untyped_signature("", words, std::move(because));
  if (receiver.has_dictionary && dictionary > 0 && receiver.kind == GoReceiverKind::kValue) {
    for (Argument& argument : signature.arguments)
      argument.obstacle = "a hidden parameter follows the receiver, whose size is not known";
  }
  return signature;
}

}  // namespace readlat::trace
