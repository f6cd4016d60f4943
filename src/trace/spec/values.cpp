#include "trace/spec/values.h"

#include <fmt/core.h>

#include "base/strings.h"
#include "model/merge.h"

namespace readlat::trace {
namespace {

bool shows_file(const std::string& text) {
  return trim(text) == "file";
}

/// The other keys are no values, and have options or columns of their own.
void refuse_plain_key(const std::string& option, std::string_view text, const char* remedy) {
  text = trim(text);
  const auto word = text.substr(0, text.find_first_of(" =!<>~"));
  if (is_one_of(word, kValueKeys) || std::ranges::count(key_names(), word) == 0) return;
  throw Expression{.option = option, .text = std::string(text)}.error(
      {0, word.size()}, fmt::format("{} is only for --by", word), remedy);
}

}  // namespace

std::vector<WantedValue> parse_values(const Request& request) {
  std::vector<WantedValue> values;
  for (const auto& text : request.where) {
    refuse_plain_key(
        "--where", text,
        "Choose calls with --comm, -p, -t, --cgroup, -C or --file, or like 'ret == -ENOENT'.");
    const auto condition = parse_condition(text);
    values.push_back({condition.value, condition});
  }
  for (const Key part : request.by) {
    if (kKeys[part].format != AS_VALUE) continue;
    const bool is_named = part < BY_EXPRESSION1;
    values.push_back(
        {.expression = parse_expression(
             "--by", is_named ? kKeys[part].name : request.expressions.at(part - BY_EXPRESSION1)),
         .key = part});
  }
  for (const auto& text : request.show) {
    const auto is_same = [&text](const WantedValue& other) {
      return !other.condition && model::is_same_key(other.expression.text, text);
    };
    if (shows_file(text) || std::ranges::any_of(values, is_same)) continue;
    refuse_plain_key("--show", text, "Each call shows its thread, file, size and result anyway.");
    values.push_back({parse_expression("--show", text)});
  }
  for (const auto& [expression, condition, key] : values) {
    if (expression.root == Expression::Root::kKey &&
        (!expression.steps.empty() || expression.function != Expression::Function::kNone))
      throw expression.error(expression.root_place, expression.name + " can only stand alone");
  }
  if (values.size() > MAX_VALUES) {
    throw usage_error(fmt::format("--by, --where and --show read {} values, and the limit is {}",
                                  values.size(), +MAX_VALUES));
  }
  return values;
}

std::vector<Expression> parse_span_ids(const Request& request) {
  using enum Expression::Function;
  if (request.span_ids.size() > 2) {
    throw usage_error("--span-id has more than two expressions",
                      "Give one for both ends, or one for the start and one for the end.");
  }
  std::vector<Expression> ids;
  for (const auto& text : request.span_ids) {
    const auto& id = ids.emplace_back(parse_expression("--span-id", text));
    if (id.root == Expression::Root::kKey)
      throw id.error(id.root_place, "an id is read from an argument or a result");
    if (id.function != kNone && id.function != kStr)
      throw id.error(id.function_place, "this only changes how a value is shown", "Leave it out.");
  }
  return ids;
}

bool wants_path_arguments(const Request& request) {
  // A path says nothing of a file's type or its file system.
  if (!request.files.types.empty() || !request.files.systems.empty()) return false;
  return request.keyed_by(BY_FILE) || !request.files.globs.empty() ||
         std::ranges::any_of(request.show, shows_file);
}

}  // namespace readlat::trace
