#include "base/pattern.h"

#include <fmt/core.h>

#include <array>

#include "base/error.h"
#include "base/strings.h"

namespace readlat {

Pattern::Pattern(std::string text, bool regex)
    : text_(std::move(text)), family_(regex || is_glob(text_)) {
  if (text_.empty()) throw usage_error("a target's name is empty");
  if (!regex) return;
  auto compiled = std::make_unique<regex_t>();
  if (const int code = regcomp(compiled.get(), text_.c_str(), REG_EXTENDED | REG_NOSUB)) {
    std::array<char, 128> reason{};
    regerror(code, compiled.get(), reason.data(), reason.size());
    throw usage_error(fmt::format("'{}' is not a regular expression: {}", text_, reason.data()),
                      "Without -r, a pattern is a glob such as 'vfs_*'.");
  }
  regex_.reset(compiled.release(), [](regex_t* expression) {
    regfree(expression);
    delete expression;
  });
}

bool Pattern::matches(std::string_view name) const {
  if (regex_) return regexec(regex_.get(), std::string(name).c_str(), 0, nullptr, 0) == 0;
  if (!family_) return name == text_;
  // Most of a kernel's names fail on the plain start of the glob.
  const auto start = std::string_view(text_).substr(0, text_.find_first_of("*?[\\"));
  return name.starts_with(start) && glob_matches(text_, std::string(name));
}

size_t glob_token_length(std::string_view glob) {
  if (glob.front() == '\\') return std::min<size_t>(2, glob.size());
  if (glob.front() != '[') return 1;
  size_t at = glob.starts_with("[!") || glob.starts_with("[^") ? 2 : 1;
  for (bool first = true; at < glob.size(); ++at, first = false) {
    if (glob[at] == ']' && !first) return at + 1;
    if (glob[at] == '\\') {
      ++at;
    } else if (glob.substr(at).starts_with("[:")) {
      at = std::min(glob.find(":]", at), glob.size()) + 1;
    }
  }
  return 1;
}

}  // namespace readlat
