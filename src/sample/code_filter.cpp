#include "sample/code_filter.h"

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>

#include "base/strings.h"
#include "symbols/demangle.h"

namespace readlat::sample {
namespace {

/// Brackets and stars are also parts of names: "operator[]", "[vdso]".
bool matches(const std::string& pattern, const std::string& name) {
  return pattern == name || glob_matches(pattern, name);
}

bool alias_matches(const std::string& pattern, const Place& place) {
  if (!place.module || place.module->file() == nullptr) return false;
  const auto& table = place.module->file()->symbols();
  return std::ranges::any_of(table.aliases(*place.module->symbol(place.position)),
                             [&](auto& alias) { return symbol_matches(pattern, alias.name); });
}

/// perf takes lists with commas, and C++ names hold commas; so both readings count.
std::vector<std::string> with_pieces(const std::vector<std::string>& lists) {
  std::vector<std::string> patterns = lists;
  for (const auto& list : lists) {
    if (list.find(',') == std::string::npos) continue;
    for (const auto piece : split(list, ',')) patterns.emplace_back(trim(piece));
  }
  return patterns;
}

}  // namespace

bool symbol_matches(const std::string& pattern, std::string_view symbol) {
  const std::string_view stem = symbols::bare_symbol(symbol);
  return matches(pattern, std::string(symbol)) || matches(pattern, symbols::function_name(stem)) ||
         matches(pattern, symbols::function_name(symbol)) || pattern == symbols::demangle(stem);
}

bool file_matches(const std::string& pattern, const std::string& path) {
  if (path == "[kernel.kallsyms]" && (pattern == "kernel" || pattern == "[kernel]")) return true;
  if (path.starts_with('[') && path == "[" + pattern + "]") return true;
  const std::string name = path.substr(path.rfind('/') + 1);
  return matches(pattern, path) || matches(pattern, name) ||
         matches(pattern, name.substr(0, name.find(".so")));
}

CodeFilter::CodeFilter(const std::vector<std::string>& symbols,
                       const std::vector<std::string>& files)
    : symbols_(with_pieces(symbols)), files_(with_pieces(files)) {
  for (auto& file : files_) {
    // The kernel gives paths with their links followed.
    std::array<char, PATH_MAX> real{};
    if (file.find('/') != std::string::npos && realpath(file.c_str(), real.data()) != nullptr) {
      file = real.data();
    }
  }
}

bool CodeFilter::keeps(const Place& place, Frames& frames) {
  if (symbols_.empty() && files_.empty()) return true;
  const auto function = frames.function_at(place);
  const auto [verdict, added] = verdicts_.try_emplace(
      {frames.number_of(place), function ? function->symbol.data() : nullptr});
  if (!added) return verdict->second;
  const auto names_symbol = [&](const std::string& pattern) {
    return function && (symbol_matches(pattern, function->symbol) || alias_matches(pattern, place));
  };
  const auto names_file = [&](const std::string& pattern) {
    return file_matches(pattern, frames.file_at(place));
  };
  return verdict->second = (symbols_.empty() || std::ranges::any_of(symbols_, names_symbol)) &&
                           (files_.empty() || std::ranges::any_of(files_, names_file));
}

std::string CodeFilter::explain_silence(const Frames& frames) const {
  if (verdicts_.empty() || std::ranges::any_of(verdicts_, [](auto& v) { return v.second; })) {
    return {};
  }
  std::vector<std::string_view> seen;
  for (const auto& [key, verdict] : verdicts_) {
    const std::string_view file = frames[key.first].file;
    seen.push_back(symbols_.empty() ? file.substr(file.rfind('/') + 1)
                                    : std::string_view(frames[key.first].function));
  }
  std::ranges::sort(seen);
  seen.erase(std::ranges::unique(seen).begin(), seen.end());
  const std::string cause = symbols_.empty()
                                ? "no sample was in a file that --dso names. "
                                : "no sample was in the chosen code; --sym goes by the innermost "
                                  "function, and an inlined one has no symbol. ";
  return std::string(trim(cause + suggest((symbols_.empty() ? files_ : symbols_).front(), seen)));
}

}  // namespace readlat::sample
