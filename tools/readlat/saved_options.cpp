#include "saved_options.h"

#include <sys/stat.h>

#include <algorithm>

#include "base/console.h"
#include "base/error.h"
#include "base/strings.h"

namespace readlat::cli {

void add_row_options(Parser& parser, saved::Grouping& by, size_t& top) {
  parser.option("--by", "KEY,...",
                "a row for each value of these keys; use any keys that the runs were recorded "
                "with, and host. --by none joins all rows (default: the keys that the runs share)",
                [&by](const std::string& list) {
                  if (!by) by.emplace();
                  for (const auto word : split_list(list)) {
                    // The names in an expression keep their case.
                    const bool is_expression = word.find_first_of(".>(&") != std::string_view::npos;
                    const auto key = is_expression ? std::string(trim(word)) : to_lower(trim(word));
                    if (key.empty()) throw usage_error("a key is empty");
                    if (key != "none" && std::ranges::count(*by, key) == 0) by->push_back(key);
                  }
                });
  parser.option("--top", "N", "how many rows the text shows (default 10)",
                [&top](const std::string& text) { top = parse_number(text, 1, saved::kMaxRows); });
}

std::optional<Arguments> parse_files(Parser& parser, const Arguments& arguments) {
  // The parser would take "-" for an option. No argument can hold this byte.
  const std::string stdin_word(1, '\0');
  const auto dashes = std::ranges::find(arguments, "--");
  Arguments rest(arguments.begin(), dashes);
  for (size_t i = 0; i < rest.size(); ++i) {
    const bool output = i > 0 && (rest[i - 1] == "-o" || rest[i - 1] == "--output");
    if (rest[i] == "-" && !output) rest[i] = stdin_word;
  }
  Arguments files;
  parser.rest(rest);
  while (!rest.empty()) {
    if (!parser.parse_quietly(Arguments(rest))) return std::nullopt;
    const auto option =
        std::ranges::find_if(rest, [](auto& word) { return word.starts_with('-'); });
    files.insert(files.end(), rest.begin(), option);
    rest.erase(rest.begin(), option);
  }
  std::ranges::for_each(parser.remarks(), notice);
  std::ranges::replace(files, stdin_word, std::string("-"));
  if (dashes != arguments.end()) files.insert(files.end(), dashes + 1, arguments.end());
  return files;
}

void protect_inputs(const OutputOptions& output, const Arguments& files) {
  struct stat written{};
  if (stat(output.path.c_str(), &written) != 0 || !S_ISREG(written.st_mode)) return;
  for (const auto& file : files) {
    struct stat input{};
    const int result = file == "-" ? fstat(STDIN_FILENO, &input) : stat(file.c_str(), &input);
    if (result == 0 && input.st_dev == written.st_dev && input.st_ino == written.st_ino) {
      throw usage_error("-o would overwrite the saved run " + output.path, "Give -o another name.");
    }
  }
}

}  // namespace readlat::cli
