#include "trace/spec/request.h"

#include <fmt/core.h>

#include "base/escape.h"
#include "base/strings.h"
#include "model/merge.h"
#include "trace/values/expression.h"

namespace readlat::trace {

void Request::add_key(std::string_view text) {
  const auto names = key_names();
  const auto word = to_lower(trim(text));
  if (const auto named = std::ranges::find(names, word); named != names.end()) {
    const auto part = static_cast<Key>(named - names.begin());
    if (std::ranges::count(by, part) == 0) by.push_back(part);
    return;
  }
  const bool is_word = word.find_first_not_of("abcdefghijklmnopqrstuvwxyz_") == std::string::npos;
  if (is_word && !is_one_of(word, "args ret retval")) {
    throw usage_error(fmt::format("'{}' is not known", text),
                      fmt::format("Use {}; or an expression such as arg0 or args.NAME.",
                                  join_words(names, "or")));
  }
  const auto is_same = [text](const std::string& other) { return model::is_same_key(other, text); };
  if (std::ranges::any_of(expressions, is_same)) return;
  if (expressions.size() == kMaxExpressionKeys)
    throw usage_error(fmt::format("the limit is {} expressions", kMaxExpressionKeys));
  by.push_back(static_cast<Key>(BY_EXPRESSION1 + expressions.size()));
  expressions.emplace_back(trim(text));
}

std::string Request::title_of(Key part) const {
  if (part < BY_EXPRESSION1) return kKeys[part].name;
  return escape_controls(expressions.at(part - BY_EXPRESSION1));
}

}  // namespace readlat::trace
