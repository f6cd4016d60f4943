#include "userfunc/advice.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/escape.h"
#include "base/shell_word.h"
#include "base/strings.h"
#include "symbols/debuginfod.h"

namespace readlat::userfunc {
namespace {

/// The FILE that has the function for the query's programs, or else for the target itself.
std::optional<std::string> provider_for(const Located& target, const std::string& name,
                                        const Providers& providers) {
  if (auto provider = providers.find(name)) return provider;
  auto environment = Environment::own();
  environment.root = target.elf->root();
  const auto program = program_at(target.elf->path(), environment);
  const auto* file = program ? first_with(*program, name) : nullptr;
  if (file == nullptr) return std::nullopt;
  const auto library = short_name(file->path());
  const auto installed = Loader(Environment::own(), nullptr).find_installed(library);
  const bool is_installed = std::ranges::any_of(installed, [&](const auto& path) {
    return is_same_file(symbols::open_regular_file(path).get(), file->image().fd());
  });
  return is_installed ? library : file->root() + file->path();
}

std::string stripped_remedy() {
  return fmt::format(
      "The file is stripped: install its debug file, {}or put the function's address, such as "
      "0x1139, in place of its name.",
      symbols::debuginfod_is_enabled() ? "" : "fetch it with --debuginfod, ");
}

}  // namespace

std::string quoted_spec(const std::string& file, const std::string& symbol) {
  return shell_word(file + ":" + symbol);
}

std::string list_command(const Query& query, const Spec& spec, const Located& target,
                         const std::string& pattern) {
  std::string command = "readlat list funcs ";
  if (query.regex && pattern != "*") command += "-r ";
  if (!query.containers.empty()) {
    command += query.container_options + ' ';
  } else if (!query.pids.empty()) {
    command += fmt::format("-p {} ", (target.pids.empty() ? query.pids : target.pids).front());
  }
  // `list` takes no command, without which a short name may mean another file.
  return command + quoted_spec(query.command.empty() ? spec.file : target.elf->path(), pattern);
}

void require_native(const Located& target) {
  if (!target.elf->image().is_native())
    throw Error(fmt::format("{} is not 64-bit code for this processor", target.file->path));
}

std::string name_few(const std::set<std::string>& all) {
  return name_some({all.begin(), all.end()}, "and", 3);
}

Error only_inlined(const Spec& spec, const Located& target, const GoMatches& matches) {
  const auto& [name, hosts] = *matches.inlined.begin();
  return Error(fmt::format("cannot trace {}: in {} it exists only inlined, into {}",
                           escape_name(spec.file + ":" + name), target.file->path,
                           escape_name(name_few(hosts))),
               "Trace its caller, put //go:noinline above it, or build with -gcflags=all=-l.");
}

Error nothing_matches(const Query& query, const Spec& spec, const Located& target,
                      const Providers& providers) {
  const auto* go = target.elf->go_table();
  const bool family =
      query.regex || (go != nullptr ? is_go_glob(spec.symbol)
                                    : is_glob(spec.symbol) && !spec.symbol.ends_with(')'));
  auto cause = fmt::format("{} has no function {}'{}'", target.file->path,
                           family ? "that matches " : "", escape_controls(spec.symbol));
  if (const auto provider = family ? std::nullopt : provider_for(target, spec.symbol, providers)) {
    return Error(cause, fmt::format("It is in {}: use {}.",
                                    provider->empty() ? "the program itself" : "another file",
                                    quoted_spec(*provider, spec.symbol)));
  }
  const auto& table = target.elf->symbols();
  for (const auto& note : target.elf->take_notes()) cause += "; " + escape_name(note);
  std::vector<std::string> remedy{family          ? ""
                                  : go != nullptr ? suggest_go_function(*go, spec.symbol)
                                                  : suggest_function(table, spec.symbol)};
  const bool suggested = !remedy[0].empty();
  remedy.emplace_back(
      go != nullptr ? "A Go name starts with its import path, as in net/http.Get."
                    : "A function that was inlined, or merged into another, cannot be traced.");
  if (table.is_stripped()) remedy.push_back(stripped_remedy());
  if (!suggested) remedy.push_back("See " + list_command(query, spec, target, "*"));
  return Error(cause, std::string(trim(join(remedy, " "))));
}

}  // namespace readlat::userfunc
