#include <fmt/core.h>

#include "base/strings.h"
#include "commands.h"
#include "common_options.h"
#include "render/text/table.h"
#include "run/output.h"
#include "trace/signatures.h"
#include "trace/values/bind.h"

namespace readlat::cli {
namespace {

using trace::Signature;

constexpr const char* kListArgsFooter =
    R"(TARGET is a kernel function, a system call, FILE:SYMBOL, or a point of a span. With an EXPR, it
lists the fields that this leads to.

Examples:
  readlat list args vfs_read
  readlat list args vfs_read args.file
  readlat list args openat
  readlat list args ./app:dispatch)";

std::string declaration(const std::string& type, const std::string& name) {
  return type + (type.ends_with('*') || name.empty() ? "" : " ") + name;
}

std::string prototype_of(const Signature& signature) {
  if (!signature.untyped_because.empty())
    return fmt::format("{}, with no names or types: {}", signature.name, signature.untyped_because);
  std::vector<std::string> parameters;
  parameters.reserve(signature.arguments.size());
  for (const auto& each : signature.arguments)
    parameters.push_back(declaration(each.type->name, each.name));
  return fmt::format("{}({})", declaration(signature.result.type->name, signature.name),
                     join(parameters, ", "));
}

/// How an expression is shown, or why it cannot be used.
std::string use_of(const std::string& text, const Signature& signature) {
  using enum trace::ValueFormat::Kind;
  const auto expression = trace::parse_expression("", text);
  try {
    const auto type = trace::type_of(expression, signature);
    if (type->fields) return "has fields";
    const auto value = trace::bind_expression(expression, signature);
    if (value.format.kind == kString)
      return !type->target || type->target()->is_const || text.starts_with("ret")
                 ? "a string"
                 : "a string, as it is at the entry";
    if (value.format.kind == kHex)
      return type->target && type->target()->fields ? "in hex; has fields" : "in hex";
    if (value.is_untyped) return "a number; a cast gives its width";
    return value.format.names.empty()
               ? "a number"
               : fmt::format("a name, such as {}", value.format.names.front().name);
  } catch (const Error& error) {
    const std::string_view cause = error.what();
    const auto line = cause.substr(0, cause.find('\n'));
    return fmt::format("cannot be used{}", line.substr(line.rfind(": ")));
  }
}

std::string arguments_text(const Signature& signature) {
  render::Table table(
      {{"", render::kLeft}, {"", render::kLeft}, {"", render::kLeft}, {"", render::kLeft}});
  const auto add = [&](const std::string& text, const trace::Argument& argument) {
    table.add({"  " + text, argument.name.empty() ? "" : "args." + argument.name,
               signature.untyped_because.empty() ? argument.type->name : "",
               use_of(text, signature)});
  };
  for (size_t i = 0; i < signature.arguments.size(); ++i)
    add(fmt::format("arg{}", i), signature.arguments[i]);
  if (signature.result.type->kind != trace::Type::Kind::kVoid) add("ret", signature.result);
  table.drop_empty_columns();
  return prototype_of(signature) + '\n' + table.text();
}

std::string fields_text(const Signature& signature, const std::string& text) {
  const auto type = trace::type_of(trace::parse_expression("list args", text), signature);
  const bool is_pointer = type->kind == trace::Type::Kind::kPointer && type->target;
  const auto fields = trace::named_fields(is_pointer ? *type->target() : *type);
  if (fields.empty())
    return fmt::format("{} has the type {}, with no known fields\n", text, type->name);
  const bool needs_parentheses = text.starts_with('(') || text.starts_with('*');
  render::Table table({{"", render::kLeft}, {"", render::kLeft}, {"", render::kLeft}});
  for (const auto& field : fields) {
    const auto longer =
        (needs_parentheses ? '(' + text + ')' : text) + (is_pointer ? "->" : ".") + field.name;
    table.add({"  " + longer, field.type->name, use_of(longer, signature)});
  }
  return fmt::format("{}, in {}", declaration(type->name, text), signature.name) + '\n' +
         table.text();
}

}  // namespace

int list_args_command(const Arguments& arguments, const Inherited& /*inherited*/) {
  Parser parser("readlat list args [OPTIONS] TARGET [EXPR]",
                "Shows what --by, --where and --show can read from a target's calls.",
                kListArgsFooter);
  trace::Request request;
  Arguments words;
  add_lookup_options(parser, request.tasks);
  add_symbol_options(parser);
  add_load_options(parser, request.load.btf_path, request.load.verbose);
  parser.rest(words);
  if (!parser.parse(arguments)) return 0;
  if (words.empty() || words.size() > 2)
    throw usage_error("list args takes one TARGET", "Put options first, and an EXPR in quotes.");

  std::vector<std::string> parts;
  std::optional<Error> first_error;
  trace::for_each_signature(request, words[0], [&](const char* kind, const Signature& signature) {
    try {
      const auto part = fmt::format(
          "{}: {}", kind,
          words.size() == 1 ? arguments_text(signature) : fields_text(signature, words[1]));
      if (std::ranges::count(parts, part) == 0) parts.push_back(part);
    } catch (const Error& error) {
      if (!first_error) first_error = error;
    }
  });
  if (parts.empty()) throw Error(first_error.value());
  Output().write(join(parts, "\n"));
  return 0;
}

}  // namespace readlat::cli
