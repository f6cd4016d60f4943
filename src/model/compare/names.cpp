#include "model/compare/names.h"

#include <algorithm>

#include "base/strings.h"
#include "model/explain/tree_frames.h"

namespace readlat::model {
namespace {

constexpr size_t kNowhere = std::string::npos;

/// Removes each `open`, 16 hexadecimal digits and `close`.
void erase_hashes(std::string& name, std::string_view open, std::string_view close) {
  constexpr size_t kDigits = 16;
  for (size_t at = name.find(open); at != kNowhere; at = name.find(open, at)) {
    const auto rest = std::string_view(name).substr(at + open.size());
    if (rest.size() >= kDigits && to_unsigned(rest.substr(0, kDigits), 16) &&
        rest.substr(kDigits).starts_with(close)) {
      name.erase(at, open.size() + kDigits + close.size());
    } else {
      ++at;
    }
  }
}

/// Rust's hashes: in a path, in a mangled name, and after a crate's name.
std::string without_hashes(std::string name) {
  erase_hashes(name, "::h", "");
  erase_hashes(name, "17h", "E");
  erase_hashes(name, "[", "]");
  return name;
}

/// The position of the first colon that is not half of a "::".
size_t single_colon(const std::string& text) {
  size_t at = text.find(':');
  while (at != kNowhere && text.compare(at, 2, "::") == 0) at = text.find(':', at + 2);
  return at;
}

/// "FILE:SYMBOL", or a kernel function. It is empty for an address, which another build uses for
/// other code.
std::string function_stem(const std::string& spec, const Stem& file_stem) {
  const size_t colon = single_colon(spec);
  const auto symbol = spec.substr(colon + 1);
  if (symbol.starts_with("0x")) return "";
  // A part of a function is not timed from the function's start.
  const char* part = symbol.find(".part.") == kNowhere ? "" : ".part";
  return (colon == kNowhere ? "" : file_stem(spec.substr(0, colon)) + ':') +
         without_copy_suffix(without_hashes(symbol)) + part;
}

std::string point_stem(const std::string& point, const Stem& file_stem) {
  const size_t colon = point.find(':');
  if (colon == kNowhere) return point;
  const auto prefix = point.substr(0, colon);
  const auto rest = point.substr(colon + 1);
  if (is_one_of(prefix, "usdt U")) {
    return "usdt " + file_stem(rest.substr(0, rest.find(':'))) + ':' +
           rest.substr(rest.rfind(':') + 1);
  }
  const auto function = function_stem(rest, file_stem);
  return function.empty() ? "" : prefix + ' ' + function;
}

/// The comma between a span's points. Others are within brackets.
size_t span_comma(const std::string& name) {
  int depth = 0;
  for (size_t at = 0; at < name.size(); ++at) {
    if (std::string_view("(<[").find(name[at]) != kNowhere) ++depth;
    if (std::string_view(")>]").find(name[at]) != kNowhere && depth > 0) --depth;
    if (name[at] == ',' && depth == 0) return at;
  }
  return kNowhere;
}

std::string target_stem(const std::string& name, const Stem& file_stem) {
  const size_t comma = span_comma(name);
  if (comma == kNowhere) return function_stem(name, file_stem);
  const auto start = point_stem(name.substr(0, comma), file_stem);
  const auto end = point_stem(name.substr(comma + 1), file_stem);
  return start.empty() || end.empty() ? "" : start + ',' + end;
}

/// From the one that keeps most of a path to the one that keeps least.
std::vector<Stem> file_stems() {
  return {without_numbers, file_name_of,
          [](const std::string& path) { return without_numbers(file_name_of(path)); }};
}

/// As "app.orig" and "app-new" do to "app".
bool adds_suffix(const std::string& path, const std::string& base_path) {
  const auto name = without_numbers(file_name_of(path));
  const auto base = without_numbers(file_name_of(base_path));
  return name.starts_with(base) && name.find_first_of(".-_", base.size()) == base.size();
}

/// Whether most functions of the file that has fewer are in the other too.
bool share_functions(Sides<Names> functions) {
  for (Names& side : functions) {
    std::erase_if(side, [](const std::string& name) {
      return name.starts_with('[') || name.ends_with("@plt") || is_one_of(name, "main _start");
    });
  }
  const auto shared = std::ranges::count_if(
      functions[kBefore], [&](const auto& name) { return functions[kAfter].contains(name); });
  return 2 * shared > std::min(std::ssize(functions[kBefore]), std::ssize(functions[kAfter]));
}

}  // namespace

const std::string& renamed(const Renames& renames, const std::string& name) {
  const auto found = renames.find(name);
  return found == renames.end() ? name : found->second;
}

Renames pair_names(Sides<Names> names, const std::vector<Stem>& stems) {
  std::erase_if(names[kBefore], [&](const auto& name) { return names[kAfter].erase(name) > 0; });
  Renames renames;
  for (const Stem& stem_of : stems) {
    std::map<std::string, Sides<std::vector<std::string>>> alike;
    for (const size_t side : kSides) {
      for (const auto& name : names[side]) alike[stem_of(name)][side].push_back(name);
    }
    for (const auto& [stem, found] : alike) {
      if (stem.empty() || found[kBefore].size() != 1 || found[kAfter].size() != 1) continue;
      renames[found[kBefore][0]] = found[kAfter][0];
      for (const size_t side : kSides) names[side].erase(found[side][0]);
    }
  }
  return renames;
}

Renames pair_targets(const Sides<Names>& names) {
  auto stems = file_stems();
  stems.emplace_back([](const std::string& /*path*/) { return ""; });
  for (Stem& stem : stems)
    stem = [file_stem = stem](const std::string& name) { return target_stem(name, file_stem); };
  return pair_names(names, stems);
}

Renames pair_files(const Sides<FunctionsByFile>& files) {
  Sides<Names> paths;
  Sides<std::vector<std::string>> programs;
  for (const size_t side : kSides) {
    for (const auto& [path, functions] : files[side]) {
      paths[side].insert(path);
      if (is_program_file(path)) programs[side].push_back(path);
    }
  }
  Renames renames = pair_names(paths, file_stems());
  if (programs[kBefore].size() != 1 || programs[kAfter].size() != 1) return renames;
  const std::string& before = programs[kBefore][0];
  const std::string& after = programs[kAfter][0];
  if (before != after && (adds_suffix(before, after) || adds_suffix(after, before) ||
                          share_functions({files[kBefore].at(before), files[kAfter].at(after)})))
    renames.emplace(before, after);
  return renames;
}

bool is_program_file(const std::string& path) {
  return !path.empty() && !path.starts_with('[') && file_name_of(path).find(".so") == kNowhere;
}

std::string comm_of(const std::string& path) {
  constexpr size_t kCommLength = 15;
  return file_name_of(path).substr(0, kCommLength);
}

std::string file_name_of(const std::string& path) {
  return path.substr(path.rfind('/') + 1);
}

std::string without_numbers(const std::string& name) {
  std::string text = name;
  erase_hashes(text, "-", "");  // Cargo ends the names of tests and benchmarks with one.
  std::string stem;
  for (const char letter : text) {
    if (letter < '0' || letter > '9') {
      stem += letter;
      continue;
    }
    if (stem.ends_with("-v") || stem.ends_with("_v")) stem.pop_back();
    if (stem.ends_with('-') || stem.ends_with('_') || stem.ends_with('.')) stem.pop_back();
  }
  return stem;
}

std::string stable_frame(const std::string& frame) {
  return name_in_tree(without_hashes(frame));
}

}  // namespace readlat::model
