#include "userfunc/match.h"

#include <algorithm>
#include <cctype>
#include <functional>
#include <set>

#include "base/escape.h"
#include "base/pattern.h"
#include "base/strings.h"
#include "symbols/demangle.h"
#include "userfunc/rust_path.h"
#include "userfunc/signature.h"

namespace readlat::userfunc {
namespace {

using symbols::Mangling;

constexpr size_t kNowhere = std::string_view::npos;

/// Without each stretch from `open` to `close`.
std::string erased(std::string text, std::string_view open, std::string_view close) {
  for (size_t at = 0; (at = text.find(open, at)) != kNowhere;) {
    const size_t end = text.find(close, at);
    text.erase(at, end == kNowhere ? end : end + close.size() - at);
  }
  return text;
}

/// Drops what the compiler adds to a name and nobody writes.
std::string plain(std::string name) {
  return erased(erased(std::move(name), "[abi:", "]"), "(anonymous namespace)", "::");
}

/// Undoes what nm adds: " [clone .isra.0]" becomes ".isra.0", and "@@GLIBC_2.2.5" goes.
std::string without_nm_marks(std::string name) {
  constexpr std::string_view kClone = "[clone ";
  for (size_t at = 0; (at = name.find(kClone)) != kNowhere && name.find(']', at) != kNowhere;) {
    name.erase(name.find(']', at), 1);
    name = std::string(trim(name.substr(0, at))).append(name, at + kClone.size());
  }
  return std::string(trim(std::string_view(name).substr(0, name.find('@'))));
}

enum class Fit { kNone, kClose, kExact };

/// A name that the user gave, in the forms in which it is held against symbols.
class Wanted {
 public:
  explicit Wanted(const std::string& text) : text_(without_nm_marks(text)) {
    stem_ = parse_symbol(text_).stem;
    signature_ = parse_signature(stem_);
    rust_path_ = rust_source_path(signature_ && signature_->parameters ? signature_->name : stem_);
    // A mangled name holds each plain word as it is, unless the word is of the standard library.
    const std::string_view bare = signature_ ? std::string_view(signature_->bare_name) : stem_;
    const auto word = bare.substr(bare.find_last_of(":~ ") + 1);
    const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
    if (std::ranges::all_of(word, is_plain) && !bare.starts_with("std::") &&
        bare.find("operator") == kNowhere) {
      word_ = word;
    }
  }

  Fit fit(std::string_view symbol) const {
    if (symbol == text_) return Fit::kExact;
    if (symbol.find(word_) == kNowhere) return Fit::kNone;
    const auto [stem, variant] = parse_symbol(symbol);
    const auto suffix = std::string_view(text_).substr(stem_.size());
    if (suffix.empty() ? variant == Variant::kCold : suffix != symbol.substr(stem.size())) {
      return Fit::kNone;
    }
    if (stem == stem_) return Fit::kExact;
    switch (symbols::mangling_of(stem)) {
      case Mangling::kRust:
        return fit_rust(written_name(stem));
      case Mangling::kCxx:
        return fit_cxx(stem);
      default:  // The symbol of a C function does not tell its parameters.
        return signature_ && signature_->name == stem ? Fit::kClose : Fit::kNone;
    }
  }

 private:
  Fit fit_rust(const std::string& path) const {
    if (rust_path_matches(rust_path_, path)) return Fit::kExact;
    return rust_path_matches(rust_path_, without_rust_trait(path)) ? Fit::kClose : Fit::kNone;
  }

  Fit fit_cxx(std::string_view stem) const {
    const auto full = symbols::demangle(stem);
    if (full == stem_ || written_name(stem) == stem_) return Fit::kExact;
    const auto actual = signature_ ? parse_signature(full) : std::nullopt;
    if (!actual) return Fit::kNone;
    const auto& [name, template_name, bare_name, parameters, qualifiers] = *signature_;
    const bool named =
        name == actual->name || name == actual->template_name || name == actual->bare_name;
    if (!named && (bare_name != actual->bare_name || !same_types(name, actual->name))) {
      return Fit::kNone;
    }
    if (!parameters) return named ? Fit::kExact : Fit::kClose;
    if (!same_types(*parameters, actual->parameters.value_or(""))) return Fit::kNone;
    if (!qualifiers.empty() && qualifiers != actual->qualifiers) return Fit::kNone;
    return named && parameters == actual->parameters && qualifiers == actual->qualifiers
               ? Fit::kExact
               : Fit::kClose;
  }

  std::string text_;
  std::string stem_;
  std::optional<Signature> signature_;
  std::string rust_path_;
  std::string word_;
};

Matches find_family(const symbols::SymbolTable& table,
                    const std::function<bool(const std::string&)>& accepts) {
  Matches matches{.family = true};
  for (const auto& one : table.functions()) {
    const auto [stem, variant] = parse_symbol(one.name);
    if (variant == Variant::kCold || stem.starts_with("__pfx_")) continue;
    auto name = written_name(stem);
    // Stacks show a Rust name as the demangler spells it.
    const bool is_rust = symbols::mangling_of(stem) == Mangling::kRust;
    if (!accepts(name) && !(is_rust && accepts(symbols::demangle(stem)))) continue;
    // In its function's row it would count a call twice.
    if (variant == Variant::kPart) name += one.name.substr(stem.size());
    matches.rows[name].push_back(&one);
  }
  return matches;
}

std::optional<Spec> split_at_colon(std::string_view text) {
  int brackets = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    brackets += int{text[i] == '['} - int{text[i] == ']' && brackets > 0};
    if (text[i] != ':' || brackets > 0) continue;
    if (!text.substr(i).starts_with("::")) {
      return Spec{std::string(text.substr(0, i)), std::string(text.substr(i + 1))};
    }
    ++i;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Spec> split_spec(std::string_view text) {
  auto spec = split_at_colon(text);
  const std::set<std::string> prefixes{"uprobe", "u", "uretprobe", "ur"};
  auto inner = spec && prefixes.contains(spec->file) ? split_at_colon(spec->symbol) : std::nullopt;
  if (!inner) return spec;
  auto& symbol = inner->symbol;
  if (symbol.starts_with("cpp:") && !symbol.starts_with("cpp::")) symbol.erase(0, 4);
  for (auto* part : {&inner->file, &symbol}) {
    if (part->size() > 1 && part->starts_with('"') && part->ends_with('"')) {
      *part = part->substr(1, part->size() - 2);
    }
  }
  return inner;
}

std::string written_name(std::string_view symbol) {
  const auto stem = parse_symbol(symbol).stem;
  switch (symbols::mangling_of(stem)) {
    case Mangling::kRust:
      return rust_source_path(symbols::function_name(stem));
    case Mangling::kCxx:
      return plain(symbols::function_name(stem));
    default:
      return std::string(stem);
  }
}

std::string identity_of(std::string_view symbol) {
  const auto stem = parse_symbol(symbol).stem;
  return symbols::mangling_of(stem) == Mangling::kCxx ? symbols::demangle(stem) : std::string(stem);
}

std::vector<const symbols::Symbol*> find_named(const symbols::SymbolTable& table,
                                               const std::string& name) {
  const Wanted wanted(name);
  std::vector<const symbols::Symbol*> exact, close;
  for (const auto& one : table.functions()) {
    const Fit fit = wanted.fit(one.name);
    if (fit != Fit::kNone) (fit == Fit::kExact ? exact : close).push_back(&one);
  }
  return exact.empty() ? close : exact;
}

Matches match(const symbols::SymbolTable& table, const std::string& symbol, Syntax syntax) {
  if (syntax == Syntax::kRegex) {
    const Pattern expression(symbol, true);
    return find_family(table, [&](const auto& name) { return expression.matches(name); });
  }
  if (syntax == Syntax::kListing) {
    return find_family(table, [&](const auto& name) { return list_pattern_matches(symbol, name); });
  }
  // A name comes first, because operator* and f(char*) look like globs.
  if (auto found = find_named(table, symbol); !found.empty()) {
    return {.rows = {{symbol, std::move(found)}}};
  }
  if (!is_glob(symbol)) return {};
  return find_family(table, [&](const auto& name) { return glob_matches(symbol, name); });
}

std::string suggest_function(const symbols::SymbolTable& table, const std::string& symbol) {
  const auto signature = parse_signature(symbol);
  const bool with_parameters = signature && signature->parameters;
  const auto wanted = signature ? signature->bare_name : symbol;
  std::set<std::string> names;
  std::vector<std::string> same;
  for (const auto* one : find_named(table, wanted)) {
    const auto stem = parse_symbol(one->name).stem;
    const bool is_cxx = symbols::mangling_of(stem) == Mangling::kCxx;
    auto name = with_parameters && is_cxx ? plain(symbols::demangle(stem)) : written_name(stem);
    if (std::ranges::count(same, name) == 0) same.push_back(std::move(name));
  }
  for (const auto& one : table.functions()) {
    auto name = written_name(one.name);
    const bool qualified = name.ends_with("::" + wanted);
    if (names.insert(name).second && qualified) same.push_back(std::move(name));
  }
  constexpr size_t kMaxSuggestions = 4;
  same.resize(std::min(same.size(), kMaxSuggestions));
  return escape_name(same.empty() ? suggest(wanted, {names.begin(), names.end()})
                                  : "Did you mean " + join_words(same, "or") + "?");
}

}  // namespace readlat::userfunc
