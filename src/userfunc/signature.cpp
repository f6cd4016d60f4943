#include "userfunc/signature.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <span>
#include <vector>

#include "base/strings.h"

namespace readlat::userfunc {
namespace {

using Tokens = std::vector<std::string_view>;

bool is_word_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '$' ||
         (c & 0x80) != 0;
}

bool is_word(std::string_view token) {
  return !token.empty() && is_word_character(token[0]);
}

/// The length of the first of `starts` with which the text starts, or 0.
size_t start_of(std::string_view text, std::initializer_list<std::string_view> starts) {
  const auto* found = std::ranges::find_if(starts, [&](auto one) { return text.starts_with(one); });
  return found != starts.end() ? found->size() : 0;
}

/// The length of what the compiler adds to a name and nobody writes, if the text starts with it.
size_t noise_at(std::string_view text) {
  if (text.starts_with("[abi:")) return text.find(']') + 1;
  return start_of(text, {" ", "\t", "\n", ";", "(anonymous namespace)::", "{anonymous}::",
                         "__cxx11::", "__1::", "__ndk1::", "_V2::"});
}

Tokens tokens_of(std::string_view text) {
  Tokens tokens;
  while (!text.empty()) {
    size_t size = noise_at(text);
    if (size == 0) {
      size = static_cast<size_t>(std::ranges::find_if_not(text, is_word_character) - text.begin());
      if (size == 0 && !tokens.empty() && tokens.back() == "operator") {
        size =
            start_of(text, {"<=>", "<<=", ">>=", "->*", "<<", ">>", "<=", ">=", "==", "!=", "||",
                            "++",  "--",  "+=",  "-=",  "*=", "/=", "%=", "^=", "&=", "|=", "->"});
      }
      if (size == 0) size = std::max<size_t>(start_of(text, {"::", "&&", "..."}), 1);
      tokens.push_back(text.substr(0, size));
    }
    text.remove_prefix(size);
  }
  return tokens;
}

bool is_builtin(std::string_view word) {
  return is_one_of(word, "signed unsigned short long int char double __int128");
}

/// "unsigned long" for "long unsigned int".
std::string builtin_type(const Tokens& words) {
  const auto count = [&](std::string_view word) { return std::ranges::count(words, word); };
  std::string type = count("unsigned") > 0 ? "unsigned " : "";
  if (count("char") > 0) return count("signed") > 0 ? "signed char" : type + "char";
  if (count("double") > 0) return count("long") > 0 ? "long double" : "double";
  if (count("long") > 0) return type + (count("long") > 1 ? "long long" : "long");
  if (count("short") > 0) return type + "short";
  return type + (count("__int128") > 0 ? "__int128" : "int");
}

/// What the typedefs of the C and C++ libraries stand for on 64-bit Linux.
std::string without_typedef(const std::string& type) {
  static const std::map<std::string_view, std::string_view> kTypes{
      {"size_t", "unsigned long"},
      {"ssize_t", "long"},
      {"ptrdiff_t", "long"},
      {"intptr_t", "long"},
      {"uintptr_t", "unsigned long"},
      {"intmax_t", "long"},
      {"uintmax_t", "unsigned long"},
      {"int8_t", "signed char"},
      {"uint8_t", "unsigned char"},
      {"int16_t", "short"},
      {"uint16_t", "unsigned short"},
      {"int32_t", "int"},
      {"uint32_t", "unsigned int"},
      {"int64_t", "long"},
      {"uint64_t", "unsigned long"},
      {"off_t", "long"},
      {"time_t", "long"},
      {"pid_t", "int"},
      {"FILE", "_IO_FILE"},
      {"nullptr_t", "decltype(nullptr)"}};
  const auto found = kTypes.find(std::string_view(type).substr(start_of(type, {"std::"})));
  return found != kTypes.end() ? std::string(found->second) : type;
}

/// `name` with its arguments, but not those that the standard library supplies by default.
std::string instance_of(const std::string& name, std::vector<std::string> arguments) {
  const auto is_default = [](const std::string& argument) {
    return start_of(argument, {"std::allocator<", "std::char_traits<", "std::default_delete<",
                               "std::less<", "std::hash<", "std::equal_to<"}) > 0 ||
           argument == "18446744073709551615";  // A span's dynamic extent.
  };
  while (name.starts_with("std::") && arguments.size() > 1 && is_default(arguments.back())) {
    arguments.pop_back();
  }
  const size_t prefix = start_of(name, {"std::basic_"});
  if (prefix > 0 && arguments.size() == 1 && is_one_of(arguments[0], "char wchar_t")) {
    return (arguments[0] == "char" ? "std::" : "std::w") + name.substr(prefix);
  }
  return name + "<" + join(arguments, ",") + ">";
}

class Reader {
 public:
  explicit Reader(std::span<const std::string_view> tokens) : rest_(tokens) {}

  std::optional<Signature> signature() {
    Signature result;
    bool has_return_type = false;
    // Whatever precedes the last name before the parameters is the return type.
    while (true) {
      const bool starts_name = is_word(peek()) || is_one_of(peek(), ":: ~");
      if (starts_name && !(peek() == "decltype" && peek(1) == "(")) {
        read_name(result);
        if (rest_.empty() || peek() == "(") break;
      } else if (take("decltype") && take("(")) {
        list(")");
      } else if (!is_one_of(next(), "* & &&")) {
        return std::nullopt;
      }
      has_return_type = true;
    }
    if (!take("(")) return has_return_type ? std::nullopt : std::optional(result);
    result.parameters = parameters();
    while (is_one_of(peek(), "const volatile & &&")) result.qualifiers += next();
    const bool ends = rest_.empty() || is_one_of(peek(), "noexcept override final -");
    return ends ? std::optional(result) : std::nullopt;
  }

 private:
  static constexpr int kDeepest = 100;

  std::string_view peek(size_t ahead = 0) const { return ahead < rest_.size() ? rest_[ahead] : ""; }

  std::string_view next() {
    const auto token = peek();
    rest_ = rest_.subspan(rest_.empty() ? 0 : 1);
    return token;
  }

  bool take(std::string_view token) { return peek() == token && !next().empty(); }

  /// The number of tokens in the brackets that open here, and the brackets.
  size_t group_size() const {
    size_t size = 0;
    for (int depth = 0; size < rest_.size() && (size == 0 || depth > 0); ++size) {
      depth += int{is_one_of(rest_[size], "( {")} - int{is_one_of(rest_[size], ") }")};
    }
    return size;
  }

  std::string verbatim(size_t count) {
    std::string text;
    while (count-- > 0) text += next();
    return text;
  }

  std::string operator_name() {
    if (peek() == "(" || peek() == "[") return verbatim(2);
    if (peek() == "\"") return verbatim(3);
    if (!is_word(peek())) return verbatim(1);
    if (is_one_of(peek(), "new delete")) return verbatim(peek(1) == "[" ? 3 : 1);
    std::string type = specifiers();
    while (is_one_of(peek(), "* & && const")) type += next();
    return " " + type;
  }

  /// A function that encloses a local class or a lambda: its parameters and qualifiers.
  void read_enclosing(std::string& name) {
    if (peek() != "(") return;
    const size_t end = group_size();
    if (peek(end) != "::" && (peek(end) != "const" || peek(end + 1) != "::")) return;
    next();
    name += "(" + parameters() + ")";
    take("const");
  }

  void read_name(Signature& result) {
    result = {};
    take("::");
    do {
      if (peek() == "*") break;  // A pointer to a member.
      std::string part = verbatim(peek() == "{" ? group_size() : 1);
      if (part == "~") part += next();
      if (part == "operator") part += operator_name();
      result.bare_name += (result.bare_name.empty() ? "" : "::") + part;
      result.name += (result.name.empty() ? "" : "::") + part;
      result.template_name = result.name;
      if (take("<")) result.name = instance_of(result.name, list(">"));
      read_enclosing(result.name);
    } while (take("::"));
  }

  /// A type up to its first `*` or `&`, with const after it.
  std::string specifiers() {
    Tokens builtins;
    std::string type;
    bool is_const = false, is_volatile = false;
    while (is_word(peek()) || peek() == "::") {
      if (is_one_of(peek(), "const volatile struct class enum union typename")) {
        is_const |= peek() == "const";
        is_volatile |= next() == "volatile";
      } else if (is_builtin(peek())) {
        builtins.push_back(next());
      } else if (!type.empty() || !builtins.empty()) {
        break;
      } else if (std::isdigit(static_cast<unsigned char>(peek()[0])) != 0) {
        type = next();
        type.erase(type.find_last_not_of("uUlL") + 1);
      } else {
        Signature named;
        read_name(named);
        type = without_typedef(named.name);
      }
    }
    if (!builtins.empty()) type = builtin_type(builtins);
    return type + (is_const ? " const" : "") + (is_volatile ? " volatile" : "");
  }

  void skip_default() {
    for (int depth = 0; !rest_.empty() && (depth > 0 || !is_one_of(peek(), ", )")); next()) {
      depth += int{is_one_of(peek(), "( { <")} - int{is_one_of(peek(), ") } >")};
    }
  }

  /// One parameter or template argument, without any name that it declares.
  std::string item(std::string_view close) {
    std::string type = specifiers();
    while (!rest_.empty() && peek() != "," && peek() != close) {
      if (take("(")) {
        type += "(" + parameters() + ")";
      } else if (take("=")) {
        skip_default();
      } else if (peek() == "[" && close == ")" && type.find_first_of("([") == type.npos &&
                 !type.ends_with("(*)")) {
        while (!rest_.empty() && next() != "]") continue;
        type += "*";
      } else if (is_one_of(peek(), "const volatile")) {
        type.append(" ").append(next());
      } else if (is_word(peek()) && !type.ends_with('[') && !type.ends_with('-')) {
        const bool is_class = peek(1) == "::" || peek(1) == "<";
        Signature named;
        is_class ? read_name(named) : void(next());
        type += named.name;
      } else {
        type += next();
      }
    }
    return type;
  }

  std::vector<std::string> list(std::string_view close) {
    std::vector<std::string> items;
    if (++depth_ > kDeepest) rest_ = {};
    while (!rest_.empty() && !take(close)) {
      items.push_back(item(close));
      take(",");
    }
    --depth_;
    return items;
  }

  std::string parameters() {
    auto types = list(")");
    for (auto& type : types) {
      // A const on the parameter itself is no part of the function's type.
      for (const std::string_view qualifier : {" volatile", " const"}) {
        if (type.ends_with(qualifier)) type.resize(type.size() - qualifier.size());
      }
    }
    return types.size() == 1 && types[0] == "void" ? "" : join(types, ",");
  }

  std::span<const std::string_view> rest_;
  int depth_ = 0;
};

/// Takes a qualified name off the front of `text`, or else one character.
std::string_view take_piece(std::string_view& text) {
  const auto* end =
      std::ranges::find_if_not(text, [](char c) { return is_word_character(c) || c == ':'; });
  const auto piece = text.substr(0, std::max<size_t>(end - text.begin(), 1));
  text.remove_prefix(piece.size());
  return piece;
}

}  // namespace

std::optional<Signature> parse_signature(std::string_view text) {
  // The compiler's helpers are no calls of the function after which they are named.
  text = trim(text);
  const size_t helper = start_of(
      text, {"non-virtual thunk to ", "virtual thunk to ", "covariant return thunk to ",
             "transaction clone for ", "TLS init function for ", "TLS wrapper function for "});
  const Tokens tokens = tokens_of(text.substr(helper));
  auto result = Reader(tokens).signature();
  if (!result) return result;
  for (auto* name : {&result->name, &result->template_name, &result->bare_name}) {
    name->insert(0, text.substr(0, helper));
  }
  return result;
}

bool same_types(std::string_view wanted, std::string_view actual) {
  while (!wanted.empty() && !actual.empty()) {
    const auto short_form = take_piece(wanted), long_form = take_piece(actual);
    if (long_form != short_form && !long_form.ends_with("::" + std::string(short_form))) {
      return false;
    }
  }
  return wanted.empty() && actual.empty();
}

}  // namespace readlat::userfunc
