#include "trace/values/bind.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/strings.h"

namespace readlat::trace {
namespace {

using Kind = Type::Kind;

uint64_t low_bits(uint64_t count) {
  return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1;
}

bool is_number(const Type& type) {
  return type.kind == Kind::kWord || type.kind == Kind::kPointer ||
         (type.kind == Kind::kInteger && type.size >= 1 && type.size <= 8);
}

/// "Did you mean b? It has a, b and c."
std::string offer(std::string_view wanted, std::vector<std::string> names,
                  const std::string& more) {
  constexpr size_t kMaxNames = 40;
  const auto near = wanted.empty() ? "" : suggest(wanted, {names.begin(), names.end()});
  if (names.size() > kMaxNames) {
    const size_t hidden = names.size() - kMaxNames;
    names.resize(kMaxNames);
    names.push_back(fmt::format("{} more; see {}", hidden, more));
  }
  return fmt::format("{}{}It has {}.", near, near.empty() ? "" : " ",
                     names.empty() ? "none" : join_words(names));
}

class Binder {
 public:
  Binder(const Expression& expression, const Signature& signature)
      : expression_(expression), signature_(signature), place_(expression.root_place) {
    start_at(root());
    for (const Step& step : expression.steps) {
      apply(step);
      place_ = step.place;
    }
  }

  const TypeRef& type() const { return type_; }

  BoundValue finish() && {
    using enum Expression::Function;
    const auto function = expression_.function;
    const bool is_text = type_->target && type_->target()->is_char && !type_->name.ends_with('&');
    if (is_counted(function) && (function == kNone || function == kStr)) {
      make_counted_string();
    } else if (function == kStr || (function == kNone && is_text)) {
      make_string();
    } else {
      load(place_);
      make_number();
    }
    if (recipe().reads > 0) recipe().flags &= ~RECIPE_FITS_COMPAT;  // Their structs differ.
    prefer_load();
    return std::move(value_);
  }

 private:
  /// Where the value is so far. In memory, the recipe leads to an address below it.
  enum class Holder { kWord, kRegisters, kMemory };

  value_recipe& recipe() { return value_.recipe; }

  void prefer_load() {
    constexpr ptrdiff_t kLoadable = 6;
    const auto& words = signature_.loadable;
    const ptrdiff_t index = std::ranges::find(words, recipe().word) - words.begin();
    if (recipe().source != FROM_ARGUMENTS || (recipe().flags & RECIPE_LENGTH_IN_WORD) != 0 ||
        index >= std::min(std::ssize(words), kLoadable))
      return;
    recipe().word = static_cast<__u8>(index);
    recipe().flags |= RECIPE_LOADABLE;
  }

  Error no_such_argument() const {
    const auto& name = signature_.name;
    const bool by_name = expression_.root == Expression::Root::kName;
    if (!signature_.untyped_because.empty() && (by_name || signature_.arguments.empty())) {
      return expression_.error(
          place_,
          fmt::format("the arguments of {} are not known: {}", name, signature_.untyped_because),
          signature_.arguments.empty() ? "" : "Use argN, with a cast such as (int32)arg0.");
    }
    std::vector<std::string> titles;
    for (size_t i = 0; i < signature_.arguments.size(); ++i) {
      const auto& own = signature_.arguments[i].name;
      titles.push_back(by_name && !own.empty() ? own
                       : own.empty()           ? fmt::format("arg{}", i)
                                               : fmt::format("arg{} ({})", i, own));
    }
    return expression_.error(place_, name + " has no such argument",
                             offer(expression_.name, titles, "readlat list args"));
  }

  const Argument& root() const {
    const auto& all = signature_.arguments;
    if (expression_.root == Expression::Root::kResult) return signature_.result;
    const size_t index =
        expression_.root == Expression::Root::kIndex
            ? expression_.index
            : std::ranges::find(all, expression_.name, &Argument::name) - all.begin();
    if (index >= all.size()) throw no_such_argument();
    return all[index];
  }

  void start_at(const Argument& argument) {
    const bool is_result = &argument == &signature_.result;
    type_ = argument.type;
    auto obstacle = argument.obstacle;
    if (type_->kind == Kind::kFloat) obstacle = "probes cannot see floating-point registers";
    if (type_->kind == Kind::kVoid && obstacle.empty()) obstacle = "it is void";
    if (is_result && obstacle.empty() && !is_number(*type_))
      obstacle = "its type is " + type_->name;
    if (!obstacle.empty()) {
      throw expression_.error(
          place_,
          fmt::format("{} of {} cannot be read: {}", is_result ? "the result" : "this argument",
                      signature_.name, obstacle),
          "readlat list args TARGET shows what can be used.");
    }
    value_.doubt = argument.doubt;
    recipe().source = is_result && !signature_.result_word ? FROM_RESULT : FROM_ARGUMENTS;
    recipe().flags = (signature_.in_kernel ? RECIPE_IN_KERNEL : 0) |
                     (argument.fits_compat ? RECIPE_FITS_COMPAT : 0);
    words_ = is_result ? std::vector{signature_.result_word.value_or(0)} : argument.words;
    holder_ = argument.stack_offset ? Holder::kMemory : Holder::kRegisters;
    if (argument.stack_offset) recipe().word = static_cast<__u8>(words_.at(0));
    bit_offset_ = static_cast<uint64_t>(argument.stack_offset.value_or(0)) * 8 + argument.first_bit;
    if (argument.operand) start_with_operand(*argument.operand);
  }

  void start_with_operand(const Operand& operand) {
    recipe().flags |= RECIPE_OPERAND | (operand.has_base ? 0 : RECIPE_NO_BASE) |
                      (operand.index ? RECIPE_INDEXED : 0);
    recipe().constant = operand.constant;
    recipe().second_word = static_cast<__u8>(operand.index.value_or(0));
    recipe().index_shift = static_cast<__u8>(operand.shift);
  }

  void narrow(Stretch place, uint64_t first, uint64_t bits, bool is_signed) {
    if (bits == 64) return;
    if (first == 0 && !is_signed) return mask(low_bits(bits));
    if (const auto count = recipe().narrowing_count; count > 0) {
      // The last narrowing can do this one's work if it leaves these bits as they were.
      narrowing& last = recipe().narrowings[count - 1];
      if ((last.mask & low_bits(bits)) == low_bits(bits) && 64 - last.right >= bits) {
        first = last.right - last.left;
        --recipe().narrowing_count;
      }
    }
    if (recipe().narrowing_count == NARROWINGS)
      throw expression_.error(place, "there are too many casts and masks");
    recipe().narrowings[recipe().narrowing_count++] = {is_signed ? ~uint64_t{0} : low_bits(bits),
                                                       static_cast<__u32>(64 - first - bits),
                                                       static_cast<__u32>(64 - bits)};
  }

  void mask(uint64_t bits) {
    if (recipe().narrowing_count == 0) recipe().narrowings[recipe().narrowing_count++] = {bits};
    recipe().narrowings[recipe().narrowing_count - 1].mask &= bits;
  }

  int32_t byte_offset(Stretch place) const {
    if (bit_offset_ / 8 > INT32_MAX) throw expression_.error(place, "this field is too far away");
    return static_cast<int32_t>(bit_offset_ / 8);
  }

  /// Brings the value into the word.
  void load(Stretch place) {
    if (!is_number(*type_)) throw not_a_number(place);
    const uint64_t bits = bit_field_ > 0 ? bit_field_ : type_->size * 8;
    const uint64_t first = bit_offset_ % (holder_ == Holder::kMemory ? 8 : 64);
    if (holder_ == Holder::kWord) return;
    if (first + bits > 64 || (holder_ == Holder::kRegisters && bit_offset_ / 64 >= words_.size()))
      throw expression_.error(place, "this field is split between two words");
    if (holder_ == Holder::kRegisters) {
      recipe().word = static_cast<__u8>(words_[bit_offset_ / 64]);
      if (type_->is_signed) recipe().flags |= RECIPE_SIGNED;
    } else if (recipe().reads == MAX_READS) {
      throw expression_.error(
          place, fmt::format("this takes more reads of memory than the limit of {}", +MAX_READS));
    } else {
      recipe().offsets[recipe().reads++] = byte_offset(place);
      recipe().last_read_size = static_cast<__u8>((first + bits + 7) / 8);
    }
    narrow(place, first, bits, type_->is_signed);
    holder_ = Holder::kWord;
    bit_offset_ = bit_field_ = 0;
  }

  Error not_a_number(Stretch place) const {
    const auto cause =
        fmt::format("this has the type {}, and so no one value to read", type_->name);
    if (type_->kind == Kind::kRecord)
      return expression_.error(place, cause,
                               "Name a field. " + offer("", field_names(), kListFields));
    return expression_.error(place, cause,
                             type_->kind == Kind::kArray ? "*X is an array's first element." : "");
  }

  void dereference(Stretch place) {
    if (type_->kind == Kind::kWord) {
      throw expression_.error(place,
                              fmt::format("the types of {} are not known: {}", signature_.name,
                                          signature_.untyped_because),
                              "Add a cast, as in ((struct NAME *)arg0)->FIELD or *(int32 *)arg0.");
    }
    if (!type_->target)
      throw expression_.error(place_, "this has the type " + type_->name + ", which is no pointer");
    if (type_->kind == Kind::kPointer) {
      load(place_);
      if (recipe().narrowing_count > 0)
        throw expression_.error(place, "a pointer cannot be followed after a mask or a narrowing");
      holder_ = Holder::kMemory;
    }
    type_ = type_->target();
  }

  std::vector<std::string> field_names() const {
    std::vector<std::string> names;
    for (const Field& field : named_fields(*type_)) names.push_back(field.name);
    return names;
  }

  /// As in bpftrace and gdb, a dot and an arrow both work on a pointer.
  void select(const Step& step) {
    if (type_->kind != Kind::kRecord) dereference(step.place);
    const auto fields = named_fields(*type_);
    if (fields.empty()) {
      throw expression_.error(step.place, fmt::format("no field of {} is known", type_->name),
                              "A cast can give another type, as in ((struct NAME *)arg0)->FIELD.");
    }
    const auto field = std::ranges::find(fields, step.field, &Field::name);
    if (field == fields.end()) {
      throw expression_.error(step.place, type_->name + " has no such field",
                              offer(step.field, field_names(), kListFields));
    }
    type_ = field->type;
    bit_offset_ += field->bit_offset;
    bit_field_ = field->bits;
  }

  void cast(const Step& step) {
    const auto type = resolve_type(step.type, signature_.find_type);
    if (!type || !is_number(*type)) {
      throw expression_.error(
          step.place, type ? "a cast is to an integer or a pointer" : "this type is not known",
          "Use one such as int32, uint64, char * or struct NAME *.");
    }
    if (type_->kind == Kind::kArray && type->kind == Kind::kPointer) {
      type_ = std::make_shared<Type>(
          Type{.kind = Kind::kArray, .name = type->name, .target = type->target});
      return;
    }
    load(place_);
    narrow(step.place, 0, type->size * 8, type->is_signed);
    type_ = type;
  }

  void apply(const Step& step) {
    if (step.kind == Step::Kind::kDereference) return dereference(step.place);
    if (step.kind == Step::Kind::kCast) return cast(step);
    if (step.kind != Step::Kind::kMask) return select(step);
    load(place_);
    mask(step.mask);
    // What is left of an enum or a `char *` is a number.
    const bool is_pointer = type_->kind == Kind::kPointer;
    type_ = std::make_shared<Type>(Type{.kind = is_pointer ? Kind::kPointer : Kind::kInteger,
                                        .name = type_->name,
                                        .size = 8,
                                        .is_signed = type_->is_signed && step.mask >> 63 != 0});
  }

  /// A slice of bytes begins as a string does.
  bool is_counted(Expression::Function function) const {
    if (type_->kind == Kind::kCounted) return true;
    return function == Expression::Function::kStr && signature_.has_counted_strings &&
           (type_->name == "[]uint8" ||
            (type_->kind == Kind::kWord && holder_ == Holder::kRegisters));
  }

  void make_counted_string() {
    if (type_->kind == Kind::kWord && expression_.root == Expression::Root::kIndex &&
        expression_.index + 1 < signature_.arguments.size())
      words_.push_back(signature_.arguments[expression_.index + 1].words.at(0));
    const size_t first = bit_offset_ / 64;
    if (holder_ == Holder::kMemory) {
      recipe().offsets[MAX_READS] = byte_offset(place_);
      recipe().flags |= RECIPE_LENGTH_IN_MEMORY;
    } else if (first + 1 < words_.size()) {
      recipe().word = static_cast<__u8>(words_[first]);
      recipe().second_word = static_cast<__u8>(words_[first + 1]);
      recipe().flags |= RECIPE_LENGTH_IN_WORD;
    } else {
      throw expression_.error(place_, "the length of this string is not at hand");
    }
    recipe().form = FORM_STRING;
    recipe().string.max_length =
        static_cast<__u16>(expression_.max_length.value_or(MAX_STRING + 1));
    value_.format.kind = ValueFormat::Kind::kString;
  }

  void make_string() {
    uint64_t length = expression_.max_length.value_or(MAX_STRING + 1);
    if (type_->kind == Kind::kArray && holder_ == Holder::kMemory) {
      recipe().offsets[MAX_READS] = byte_offset(place_);
      recipe().flags &= ~RECIPE_FITS_COMPAT;
      if (type_->size > 0) length = std::min(length, type_->size);
    } else {
      if (is_number(*type_) && type_->size < 8)
        throw expression_.error(
            place_, "this has the type " + type_->name + ", which cannot hold an address");
      load(place_);
    }
    recipe().form = FORM_STRING;
    recipe().string.max_length = static_cast<__u16>(length);
    if (recipe().source == FROM_ARGUMENTS && type_->target && type_->target()->is_const)
      recipe().flags |= RECIPE_CONSTANT;
    recipe().flags &= ~RECIPE_SIGNED;
    value_.format.kind = ValueFormat::Kind::kString;
  }

  void make_number() {
    using enum Expression::Function;
    const auto function = expression_.function;
    ValueFormat& format = value_.format;
    value_.bits = static_cast<unsigned>(type_->size * 8);
    if (function == kLog2) {
      recipe().form = FORM_LOG2;
      recipe().flags &= ~RECIPE_SIGNED;
      if (type_->is_signed) recipe().flags |= RECIPE_SIGNED;
      format.kind = ValueFormat::Kind::kLog2;
    } else if (function == kSym) {
      if (!signature_.in_kernel) recipe().form = FORM_SYMBOL;
      format.kind =
          signature_.in_kernel ? ValueFormat::Kind::kKernelSymbol : ValueFormat::Kind::kSymbol;
    } else if (function == kHex || type_->kind == Kind::kPointer) {
      narrow(place_, 0, value_.bits, false);
      format.kind = ValueFormat::Kind::kHex;
    } else {
      format = {.is_signed = type_->is_signed, .names = type_->enumerators};
      for (auto& [name, number] : format.names) {
        if (!format.is_signed) number &= static_cast<int64_t>(low_bits(value_.bits));
      }
    }
    value_.is_untyped = type_->kind == Kind::kWord && function != kSym;
  }

  static constexpr const char* kListFields = "readlat list args TARGET EXPRESSION";

  const Expression& expression_;
  const Signature& signature_;
  BoundValue value_;
  /// The part of the text that gave `type_`.
  Stretch place_;
  TypeRef type_;
  Holder holder_ = Holder::kWord;
  std::vector<unsigned> words_;
  uint64_t bit_offset_ = 0;
  unsigned bit_field_ = 0;
};

}  // namespace

BoundValue bind_expression(const Expression& expression, const Signature& signature) {
  return Binder(expression, signature).finish();
}

TypeRef type_of(const Expression& expression, const Signature& signature) {
  return Binder(expression, signature).type();
}

}  // namespace readlat::trace
