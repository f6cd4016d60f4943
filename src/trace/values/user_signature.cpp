#include "trace/values/user_signature.h"

#include <dwarf.h>

#include <algorithm>
#include <span>

#include "base/escape.h"
#include "symbols/elf_file.h"
#include "trace/values/dwarf_types.h"
#include "trace/values/go_signature.h"

namespace readlat::trace {
namespace {

constexpr const char* kCompilersCopy = "the compiler has changed how this function is called";

std::optional<Dwarf_Die> function_at(Dwarf_Die unit, uint64_t address) {
  struct Search {
    uint64_t address;
    std::optional<Dwarf_Die> found;
  } search{address};
  const auto visit = [](Dwarf_Die* entry, void* context) -> int {
    auto& state = *static_cast<Search*>(context);
    Dwarf_Addr base = 0, start = 0, end = 0;
    // The first range holds the entry.
    if (dwarf_ranges(entry, 0, &base, &start, &end) <= 0 || start != state.address)
      return DWARF_CB_OK;
    state.found = *entry;
    return DWARF_CB_ABORT;
  };
  dwarf_getfuncs(&unit, visit, &search, 0);
  return search.found;
}

/// The entry that a copy of a function, or of a parameter, was made from.
Dwarf_Die origin_of(Dwarf_Die entry) {
  constexpr int kMaxCopies = 8;
  Dwarf_Attribute attribute;
  for (int i = 0; i < kMaxCopies; ++i) {
    if (dwarf_formref_die(dwarf_attr(&entry, DW_AT_abstract_origin, &attribute), &entry) == nullptr)
      break;
  }
  return entry;
}

std::vector<Dwarf_Die> parameters_of(Dwarf_Die function) {
  std::vector<Dwarf_Die> parameters;
  for (Dwarf_Die child : dwarf_children(function)) {
    if (dwarf_tag(&child) == DW_TAG_formal_parameter) parameters.push_back(child);
    if (dwarf_tag(&child) == DW_TAG_GNU_formal_parameter_pack)
      std::ranges::copy(dwarf_children(child), std::back_inserter(parameters));
  }
  return parameters;
}

/// Assembly, and code that was compiled with -g1, have entries that read as `void f(void)`.
bool describes_types(Dwarf_Die function) {
  Dwarf_Die origin = origin_of(function);
  Dwarf_Die unit;
  if (dwarf_diecu(&origin, &unit, nullptr, nullptr) == nullptr ||
      dwarf_srclang(&unit) == DW_LANG_Mips_Assembler)
    return false;
  return !parameters_of(origin).empty() || dwarf_hasattr_integrate(&origin, DW_AT_type) != 0 ||
         dwarf_hasattr_integrate(&origin, DW_AT_prototyped) != 0 ||
         std::ranges::any_of(dwarf_children(unit),
                             [](Dwarf_Die each) { return dwarf_tag(&each) == DW_TAG_base_type; });
}

/// What DWARF says of a parameter at a function's first instruction.
struct Location {
  /// If it is in registers.
  std::vector<unsigned> words;
  /// It has a place at some time, so the caller has passed it.
  bool exists = false;
};

Location locate_parameter(Dwarf_Die parameter, uint64_t address) {
  Dwarf_Attribute attribute;
  if (dwarf_attr(&parameter, DW_AT_location, &attribute) == nullptr) return {};
  Location location{.exists = true};
  Dwarf_Op* operations = nullptr;
  size_t count = 0;
  if (dwarf_getlocation_addr(&attribute, address, &operations, &count, 1) <= 0) return location;
  const std::span all(operations, count);
  for (const Dwarf_Op& each : all) {
    const bool is_register = each.atom >= DW_OP_reg0 && each.atom <= DW_OP_reg31;
    const auto word = is_register ? word_of_dwarf_register(each.atom - DW_OP_reg0) : std::nullopt;
    if (word) {
      location.words.push_back(*word);
      continue;
    }
    const bool follows_register = &each != all.data() && (&each - 1)->atom != DW_OP_piece;
    if (each.atom != DW_OP_piece || !follows_register || (each.number != 8 && &each != &all.back()))
      return {.exists = true};
  }
  return location;
}

/// Other languages pass whatever is not a number or a pointer in ways of their own.
bool follows_c_convention(Dwarf_Die function, const Signature& signature) {
  Dwarf_Die origin = origin_of(function);
  Dwarf_Die unit;
  const int language = dwarf_srclang(dwarf_diecu(&origin, &unit, nullptr, nullptr));
  const auto is_record = [](const Argument& each) {
    return each.type->kind == Type::Kind::kRecord;
  };
  return (language != DW_LANG_Rust && language != DW_LANG_Swift && language != DW_LANG_D) ||
         (!is_record(signature.result) && std::ranges::none_of(signature.arguments, is_record));
}

/// DWARF's own word on the registers holds for a compiler's copy too. Code that is not optimised
/// names only the place to which a parameter is moved later, and there the convention has to do,
/// unless `unconventional` says why not.
void place_argument(const Location& location, const char* unconventional, Argument& argument) {
  const auto is_for_arguments = [](unsigned word) {
    return std::ranges::count(argument_words(), word) > 0;
  };
  if (!location.words.empty() && location.words.size() == (argument.type->size + 7) / 8 &&
      std::ranges::all_of(location.words, is_for_arguments)) {
    argument = {.name = argument.name, .type = argument.type, .words = location.words};
  } else if (!location.exists) {
    argument.obstacle = "the compiler has dropped it, or made it a constant";
  } else if (unconventional != nullptr && argument.obstacle.empty()) {
    argument.obstacle = unconventional;
  }
}

/// clang changes a static function without renaming it. Before version 15 it leaves no mark of that
/// but a parameter that has no place.
bool is_unchanged(Dwarf_Die function, const std::vector<Location>& locations) {
  if (dwarf_number(function, DW_AT_calling_convention).value_or(DW_CC_normal) != DW_CC_normal)
    return false;
  return dwarf_hasattr_integrate(&function, DW_AT_external) != 0 ||
         std::ranges::all_of(locations, &Location::exists);
}

/// LLVM does that when it optimises, and leaves no mark. gcc renames the function.
bool may_omit_result(Dwarf_Die function) {
  Dwarf_Die unit;
  Dwarf_Attribute attribute;
  const char* producer = dwarf_formstring(
      dwarf_attr(dwarf_diecu(&function, &unit, nullptr, nullptr), DW_AT_producer, &attribute));
  const bool is_optimised = dwarf_hasattr(&function, DW_AT_call_all_calls) != 0 ||
                            dwarf_hasattr(&function, DW_AT_GNU_all_call_sites) != 0;
  return is_optimised && dwarf_hasattr_integrate(&function, DW_AT_external) == 0 &&
         producer != nullptr && std::string_view(producer).find("clang") != std::string_view::npos;
}

Signature typed_signature(Dwarf_Die function, const userfunc::Body& body) {
  Signature signature{.result = {.type = dwarf_type_of(function)}};
  const auto own = parameters_of(function);
  const auto copy_of = [&own](const Dwarf_Die& declared) {
    return std::ranges::find(own, declared.addr, [](Dwarf_Die one) { return origin_of(one).addr; });
  };
  auto declared = parameters_of(origin_of(function));
  // Only some forms of a constructor take the parameters that gcc adds for virtual bases.
  std::erase_if(declared, [&](Dwarf_Die each) {
    return dwarf_hasattr(&each, DW_AT_artificial) != 0 && dwarf_name(each).starts_with("__") &&
           copy_of(each) == own.end();
  });
  signature.arguments.reserve(declared.size());
  for (const Dwarf_Die& each : declared)
    signature.arguments.push_back({dwarf_name(each), dwarf_type_of(each)});
  place_by_convention(signature, body.pushed);
  std::vector<Location> locations;
  for (const Dwarf_Die& each : declared) {
    const auto copy = copy_of(each);
    locations.push_back(copy == own.end() ? Location() : locate_parameter(*copy, body.address));
  }
  const bool is_original = body.is_original && is_unchanged(function, locations);
  if (!is_original) signature.result.obstacle = kCompilersCopy;
  if (may_omit_result(function))
    signature.result.doubt =
        "its compiler can leave out a private function's result if no caller needs it, or if it "
        "never varies";
  const char* unconventional = !is_original ? kCompilersCopy
                               : follows_c_convention(function, signature)
                                   ? nullptr
                                   : "its language passes arguments in a way of its own";
  for (size_t i = 0; i < locations.size(); ++i)
    place_argument(locations[i], unconventional, signature.arguments[i]);
  return signature;
}

}  // namespace

Signature user_signature(const std::string& name, const userfunc::Body& body, bool needed) {
  symbols::DebugInfo* info = body.elf ? body.elf->type_info(needed) : nullptr;
  const auto offset = info == nullptr ? std::nullopt : info->unit_at(body.address);
  Dwarf_Die unit;
  const auto function = offset && dwarf_offdie(info->dwarf(), *offset, &unit) != nullptr
                            ? function_at(unit, body.address)
                            : std::nullopt;
  const auto untyped_because =
      escape_name(body.file->path) +
      (info == nullptr ? " has no debug information" : " has no debug information for it");
  Signature signature;
  if (body.go) {
    signature =
        function ? go_signature(body, *function) : untyped_go_signature(body, untyped_because);
    signature.name = name;
  } else if (function && describes_types(*function)) {
    signature = typed_signature(*function, body);
    signature.name = name;
  } else {
    signature = untyped_signature(name, argument_words(), untyped_because);
    signature.loadable = argument_words();
    if (!body.is_original) obstruct(signature, kCompilersCopy);
  }
  if (info != nullptr) signature.find_type = dwarf_finder(info->dwarf());
  return signature;
}

}  // namespace readlat::trace
