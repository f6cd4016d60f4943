#include <algorithm>

#include "base/console.h"
#include "base/strings.h"
#include "commands.h"
#include "common_options.h"
#include "kernel/features.h"
#include "kernel/probes.h"
#include "kernel/types.h"
#include "run/output.h"
#include "trace/names/kernel_functions.h"
#include "trace/names/kernel_modules.h"
#include "trace/names/syscall_names.h"
#include "trace/names/syscall_table.h"
#include "trace/spec/target_names.h"
#include "trace/spec/user_query.h"
#include "userfunc/resolve.h"

namespace readlat::cli {
namespace {

constexpr const char* kListFooter =
    R"(KIND is funcs, syscalls, tracepoints, usdt (a program's static probes), events, or args (the
arguments of a target). The last three each have their own --help. PATTERN is a glob, or part of a
name. FILE:PATTERN lists the functions of a program or a library.

Examples:
  readlat list funcs 'vfs_*'
  readlat list funcs 'libc:str*'
  readlat list syscalls read
  readlat list events cache
  readlat list usdt -p 1234
  readlat list args vfs_read)";

using Names = std::vector<std::string>;

/// A glob or a regular expression as it is; any other text is part of a name.
Pattern pattern_for(const std::string& text, bool regex) {
  return {regex || is_glob(text) ? text : "*" + text + "*", regex && text != "*"};
}

Names matching(Names names, const Pattern& pattern) {
  std::erase_if(names, [&](const std::string& name) { return !pattern.matches(name); });
  return names;
}

Names kernel_functions(const trace::KernelName& wanted, bool regex) {
  const auto table = symbols::KernelSymbols::load();
  if (table.all().empty()) throw Error("cannot read /proc/kallsyms", "Mount /proc.");
  const auto names = trace::kernel_function_names(table, trace::find_module(table, wanted));
  if (!kernel::has_kprobes())
    notice("this kernel has no kprobes; readlat doctor shows what can be traced here");
  return matching({names.begin(), names.end()}, pattern_for(wanted.function, regex));
}

Names tracepoints(const std::string& text, bool regex) {
  if (const auto obstacle = kernel::btf_obstacle({})) throw Error(*obstacle);
  Names names = kernel::Types({}).tracepoints();
  std::ranges::sort(names);
  const auto name = regex ? text : text.substr(text.find_last_of(":/") + 1);
  return matching(std::move(names), pattern_for(name, regex));
}

Names syscalls(const std::string& text, bool regex) {
  Names all;
  for (const auto& [name, numbers] : trace::syscall_table()) {
    if (numbers[ABI_NATIVE] && !trace::is_unnamed_syscall(name)) all.push_back(name);
  }
  for (const auto& reading : trace::syscall_readings(text)) {
    if (auto names = matching(all, pattern_for(reading, regex)); !names.empty()) return names;
    if (const auto call = trace::native_syscall(reading)) return {*call};
  }
  return {};
}

Names functions(const std::string& text, bool regex, const TaskFilter& tasks) {
  if (!userfunc::is_user_spec(text)) return kernel_functions(trace::KernelName::parse(text), regex);
  // What follows a colon may be only the start of a name, which sorting takes as a glob.
  const bool is_part = !regex && !is_glob(text);
  Names unused;
  const auto sorted = trace::with_names_sorted(
      {.functions = {is_part ? text + '*' : text}, .regex = regex, .tasks = tasks}, unused);
  if (!sorted.syscalls.empty()) return syscalls(text, regex);
  if (sorted.functions.empty()) return {};
  if (userfunc::is_user_spec(sorted.functions.front()))
    return userfunc::list_functions(trace::user_query(sorted, text));
  auto wanted = trace::KernelName::parse(sorted.functions.front());
  if (is_part && wanted.function.size() > 1) wanted.function.pop_back();
  return kernel_functions(wanted, regex);
}

}  // namespace

int list_command(const Arguments& arguments, const Inherited& inherited) {
  if (!arguments.empty() && arguments.front() == "events") {
    return list_events_command({arguments.begin() + 1, arguments.end()}, inherited);
  }
  if (!arguments.empty() && arguments.front() == "args")
    return list_args_command({arguments.begin() + 1, arguments.end()}, inherited);
  if (!arguments.empty() && arguments.front() == "usdt")
    return list_usdt_command({arguments.begin() + 1, arguments.end()}, inherited);
  const bool has_kind = !arguments.empty() && !arguments.front().starts_with('-');
  Parser parser("readlat list KIND [OPTIONS] [PATTERN]",
                "Lists what there is to time, count or read.", kListFooter);
  bool regex = false;
  Arguments words;
  parser.flag("-r,--regexp", "read PATTERN as a regular expression", regex);
  TaskFilter tasks;
  add_lookup_options(parser, tasks);
  add_symbol_options(parser);
  parser.rest(words);
  if (!parser.parse({arguments.begin() + (has_kind ? 1 : 0), arguments.end()})) return 0;
  if (!has_kind)
    throw usage_error("list what?", "Use funcs, syscalls, tracepoints, usdt, events or args.");
  if (words.size() > 1) {
    throw usage_error("there is more than one pattern", "Put options first, and a glob in quotes.");
  }

  const size_t kind = parse_choice(arguments.front(), {"funcs", "syscalls", "tracepoints"});
  const std::string text = words.empty() ? "*" : words.front();
  const Names names = kind == 0   ? functions(text, regex, tasks)
                      : kind == 1 ? syscalls(text, regex)
                                  : tracepoints(text, regex);
  const std::string lines = names.empty() ? "" : join(names, "\n") + '\n';
  if (lines.empty())
    throw Error("nothing matches '" + text + "'", "Try a shorter part of the name.");
  Output().write(lines);
  return 0;
}

}  // namespace readlat::cli
